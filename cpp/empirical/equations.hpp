// Estimating equations g(row; theta), compiled with all that their empirical likelihood needs.
#pragma once

#include "engine/program.hpp"

namespace wilks::empirical {

// The program's parameters are theta, a unit for each of its entries, and a multiplier for each equation.
// Derivatives are by theta in those units. With t = multipliers' g, row i has the weight 1 / (n (1 + t_i)).
struct Equations {
  enum Plan {
    kMoments,  // scalars: the sum, least and greatest of each g; the sums of their slopes, by column
    kDual,     // scalars: sum log(1 + t), min t, how far t has cancelled; rows: g / (1 + t)
    kProfile,  // scalars: sums of g' / (1 + t) and of the lower triangle of t'' / (1 + t); rows: as for
               // kDual, then t' / (1 + t)
    kWeights,  // rows: 1 / (1 + t)
  };

  // The graph's parameters, `size` of them, are theta.
  static Equations compile(graph::Graph graph, std::span<const graph::Id> values, int size, int columns);

  bool involves(int equation, int parameter) const { return involvement[parameter * count + equation]; }

  int count, size;  // of the equations, and of theta
  std::vector<bool> involvement;
  engine::Program program;
};

}  // namespace wilks::empirical

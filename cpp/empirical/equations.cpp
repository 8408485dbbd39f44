#include "empirical/equations.hpp"

#include "graph/derivative.hpp"

namespace wilks::empirical {

using graph::Expr;
using graph::Op;

Equations Equations::compile(graph::Graph graph, std::span<const graph::Id> values, int size, int columns) {
  const int count = static_cast<int>(values.size());
  const auto parameter = [&](int index) { return leaf(graph, Op::parameter, index); };
  const auto multiplier = [&](int j) { return parameter(2 * size + j); };
  const auto g = [&](int j) { return Expr{&graph, values[j]}; };
  const auto sum = [](Expr x) { return apply(Op::sum, x).id; };

  Expr t = constant(graph, 0), terms = t;
  for (int j = 0; j < count; ++j) {
    t = t + multiplier(j) * g(j);
    terms = terms + apply(Op::abs, multiplier(j) * g(j));
  }
  const Expr weight = 1 / (1 + t);

  engine::Outputs plans[4];
  auto& [moments, dual, profile, weights] = plans;
  for (Op op : {Op::sum, Op::min, Op::max}) {
    for (int j = 0; j < count; ++j) moments.scalars.push_back(apply(op, g(j)).id);
  }
  dual.scalars = {sum(apply(Op::log1p, t)), apply(Op::min, t).id, apply(Op::max, terms * weight).id};
  for (int j = 0; j < count; ++j) dual.rows.push_back((g(j) * weight).id);
  weights.rows = {weight.id};

  profile.rows = dual.rows;
  std::vector<bool> involvement;
  std::vector<graph::Derivative> by;
  std::vector<Expr> slopes;
  for (int k = 0; k < size; ++k) {
    by.emplace_back(parameter(k), parameter(size + k));
    Expr slope = constant(graph, 0);
    for (int j = 0; j < count; ++j) {
      const Expr own = by[k](g(j));
      involvement.push_back(
          std::ranges::binary_search(reachable(graph, values.subspan(j, 1)), parameter(k).id));
      moments.scalars.push_back(own.is(0) ? own.id : sum(own));
      profile.scalars.push_back(own.is(0) ? own.id : sum(own * weight));
      if (!own.is(0)) slope = slope + multiplier(j) * own;
    }
    slopes.push_back(slope);
    profile.rows.push_back((slope * weight).id);
  }
  for (int k = 0; k < size; ++k) {
    for (int l = k; l < size; ++l) {
      const Expr bend = by[l](slopes[k]);
      profile.scalars.push_back(bend.is(0) ? bend.id : sum(bend * weight));
    }
  }
  return {count, size, std::move(involvement), engine::Program(graph, columns, plans)};
}

}  // namespace wilks::empirical

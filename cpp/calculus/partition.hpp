// The pieces that make up a range, with their estimates, and their adaptive refinement.
#pragma once

#include "calculus/batch.hpp"

namespace wilks::calculus {

class Partition {
 public:
  // Row 0 is the mass, row 1 + k the integral of factor k.
  Partition(Integrand& integrand, int rows) : integrand_(integrand), rows_(rows) {}

  void add(const Piece& piece);
  // Panels between two distances that grow in width from the first, in either direction.
  void add_logarithmic(Ray ray, double from, double to, double first_ratio);

  // Evaluates the pieces added since the last call.
  void evaluate();
  // Whether `count` more pieces like the last one would change no row.
  bool last_is_negligible(double count);
  // Splits pieces until each is accurate, is limited by noise, or the budget is spent.
  void refine();
  // As `integrate` returns them.
  double log_mass_and_means(std::span<double> means);

 private:
  struct Entry {
    Piece piece;
    int parent;  // for one of two halves, which are adjacent entries, the entry that they replace; else -1
    bool open;   // may still be split
  };
  struct Cell {
    Estimate estimate;
    int stalls;  // successive halvings that left the error spread over both halves
  };

  Cell& cell(int entry, int row) { return cells_[entry * rows_ + row]; }
  void rescale(double log_unit);
  void sum_up();
  double relative_error(int entry);
  bool needs_split(int entry);
  void count_stalls(int first_half);
  void discard(int entry);
  void split(int entry);
  void halve(int entry);
  void approach_anchor(int entry);
  void push_remainder(int entry);

  Integrand& integrand_;
  int rows_;
  int evaluated_ = 0;
  double log_unit_ = -kInfinity;  // estimates are multiples of its exponential
  SmallVector<Entry, 64> entries_;
  SmallVector<Cell, 512> cells_;
  SmallVector<Estimate, 32> totals_;
};

}  // namespace wilks::calculus

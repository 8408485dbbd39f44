// Runs a costly jet on the rows that need it alone, packed into vectors that share a method.
#pragma once

#include <bit>
#include <cstring>

#include "kernels/isa/taylor.hpp"

namespace wilks::kernels::WILKS_ISA {

struct JetCall {
  double* const* out;
  const double* const* args;
  unsigned scalars;
  int order;
  int n;
};

// Rows are handled in chunks, and numbered within a chunk by a byte.
inline constexpr int kChunkRows = 256;

// Some of the rows of a chunk.
class RowList {
 public:
  void restart(int chunk) {
    chunk_ = chunk;
    size_ = 0;
  }

  int size() const { return size_; }
  int operator[](int k) const { return chunk_ + rows_[k]; }

  // Adds the lanes named by `bits` of the vector that starts at `row`, without a branch.
  void append(int row, unsigned bits) {
    const Lanes& lanes = kLanesByBits[bits];
    const std::uint64_t rows = std::bit_cast<std::uint64_t>(lanes.list) + (row - chunk_) * kEveryByte;
    std::memcpy(rows_ + size_, &rows, sizeof rows);
    size_ += lanes.count;
  }

  // Fills the last vector with copies of a row.
  void pad() { std::memset(rows_ + size_, rows_[size_ - 1], kPadding); }

 private:
  struct Lanes {
    std::array<std::uint8_t, kPadding> list;
    std::uint8_t count;
  };
  static constexpr std::uint64_t kEveryByte = 0x0101010101010101;
  static constexpr auto kLanesByBits = [] {
    std::array<Lanes, 1 << kLanes> table{};
    for (unsigned bits = 0; bits < table.size(); ++bits) {
      for (std::uint8_t lane = 0; lane < kLanes; ++lane) {
        if (bits >> lane & 1) table[bits].list[table[bits].count++] = lane;
      }
    }
    return table;
  }();

  int chunk_ = 0;
  int size_ = 0;
  std::uint8_t rows_[kChunkRows + kPadding];
};

// One vector of rows from a list.
class PackedRows {
 public:
  PackedRows(const JetCall& call, const RowList& list, int start) : call_(call) {
    WILKS_UNROLL
    for (int lane = 0; lane < kLanes; ++lane) rows_[lane] = list[start + lane];
  }

  Vec argument(int k) const {
    if (call_.scalars >> k & 1) return *call_.args[k];
    double lanes[kLanes];
    WILKS_UNROLL
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = call_.args[k][rows_[lane]];
    return load(lanes);
  }

  // Writes the derivatives of f in the first arguments, where f is itself a derivative of order `last` in the
  // argument after those.
  template <int V, int N>
  void write(const Taylor<V, N>& f, int last = 0) const {
    using M = Monomials<V>;
    constexpr double kFactorials[] = {1, 1, 2, 6};
    for (int k = 0; k < f.kSize && M::degree(k) + last <= call_.order; ++k) {
      const int i = M::first(k), j = M::second(k);
      double* to = call_.out[V == 1 ? jet_output(i, last) : jet_output(i, j, last)];
      if (to != nullptr) scatter(to, f.c[k] * (kFactorials[i] * kFactorials[j]));
    }
  }

 private:
  void scatter(double* to, Vec x) const {
    double lanes[kLanes];
    store(lanes, x);
    WILKS_UNROLL
    for (int lane = 0; lane < kLanes; ++lane) to[rows_[lane]] = lanes[lane];
  }

  const JetCall& call_;
  int rows_[kLanes];
};

// The outputs that a call asks for.
struct Wanted {
  double* derivatives[kJetOutputs];
  int count = 0;
  int taylor_order = 0;  // the highest total order in the first `vars` arguments

  Wanted(const JetCall& call, int arity, int vars) {
    for (int k = 0; k <= (arity > 2 ? call.order : 0); ++k) {
      for (int j = 0; j + k <= call.order; ++j) {
        for (int i = j + k == 0; i + j + k <= call.order; ++i) {
          if (call.out[jet_output(i, j, k)] == nullptr) continue;
          derivatives[count++] = call.out[jet_output(i, j, k)];
          taylor_order = std::max(taylor_order, vars == 1 ? i : i + j);
        }
      }
    }
  }
};

// A row is live if its arguments are valid and the last is finite. The others get NaN, or a limit with zero
// derivatives. A Function has
//   kArity, kVars (how many leading arguments it expands in) and kRegimes;
//   valid(arguments), limit(last argument) and regime(arguments), which is kRegimes for a row at its limit;
//   evaluate<Order>(call, regime, rows).
template <class Function>
void run_by_regime(const Function& function, const JetCall& call) {
  constexpr int kArity = Function::kArity, kRegimes = Function::kRegimes;
  constexpr std::array kEvaluate = {&Function::template evaluate<0>, &Function::template evaluate<1>,
                                    &Function::template evaluate<2>, &Function::template evaluate<3>};
  const Wanted wanted(call, kArity, Function::kVars);
  const bool single = (~call.scalars & ((1u << kArity) - 1)) == 0;
  const int n = single ? 1 : call.n;
  const auto fill = [single](double* to, int row, Vec x) {
    single ? void(*to = first_lane(x)) : store(to + row, x);
  };

  for (int chunk = 0; chunk < n; chunk += kChunkRows) {
    RowList lists[kRegimes];
    for (RowList& list : lists) list.restart(chunk);
    for (int row = chunk; row < std::min(n, chunk + kChunkRows); row += kLanes) {
      std::array<Vec, kArity> x;
      WILKS_UNROLL
      for (int k = 0; k < kArity; ++k)
        x[k] = (call.scalars >> k & 1) ? Vec(*call.args[k]) : load(call.args[k] + row);
      const Mask defined = function.valid(x) & (x.back() == x.back());
      if (call.out[0] != nullptr) fill(call.out[0], row, select(defined, function.limit(x.back()), kNaN));
      for (int k = 0; k < wanted.count; ++k) fill(wanted.derivatives[k], row, select(defined, 0.0, kNaN));

      const unsigned before_end = (1u << std::min(kLanes, n - row)) - 1;
      const unsigned live = (defined & (abs(x.back()) < kInf)).mask() & before_end;
      if (live == 0) continue;
      const Vec regimes = function.regime(x);
      WILKS_UNROLL
      for (int regime = 0; regime < kRegimes; ++regime)
        lists[regime].append(row, (regimes == Vec(regime)).mask() & live);
    }
    for (int regime = 0; regime < kRegimes; ++regime) {
      if (lists[regime].size() == 0) continue;
      lists[regime].pad();
      (function.*kEvaluate[wanted.taylor_order])(call, regime, lists[regime]);
    }
  }
}

}  // namespace wilks::kernels::WILKS_ISA

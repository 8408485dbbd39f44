#include "estimate/guesses.hpp"

#include <algorithm>
#include <random>

namespace wilks::estimate {
namespace {

constexpr double kMaxCombinations = 256;

struct Scored {
  double value;
  Vector parameters;
};

}  // namespace

std::vector<Vector> best_guesses(likelihood::RowLikelihood& likelihood,
                                 const likelihood::Specification& model, const Vector& given,
                                 std::size_t count) {
  const int size = static_cast<int>(model.parameters.size());
  std::vector<std::vector<double>> guesses(size);
  const double* next = likelihood.run(likelihood::RowModel::kGuesses).data();
  double combinations = 1;
  for (int i = 0; i < size; ++i) {
    guesses[i].assign(next, next + model.parameters[i].guesses.size());
    next += guesses[i].size();
    const int first = likelihood.first_coordinate(i), width = likelihood.first_coordinate(i + 1) - first;
    if (given.size() > 0 && !given.segment(first, width).hasNaN()) guesses[i] = {given[first]};
    combinations *= static_cast<double>(guesses[i].size());
  }

  const auto start_at = [&](const Vector& parameters) {
    Vector start(likelihood.size());
    likelihood.spread(parameters.data(), start.data());
    if (given.size() > 0) start = given.array().isNaN().select(start, given);
    return start;
  };
  Vector x;
  optimize::Evaluation at;
  const auto score = [&](const Vector& parameters) {
    likelihood.Likelihood::anchor_at(start_at(parameters), false, x);
    likelihood.evaluate(x, optimize::Order::value, at);
    return std::isfinite(at.value) && !likelihood.is_degenerate(x) ? at.value : -INFINITY;
  };

  // All combinations if they are few; else a fixed random choice, whose best are improved one parameter at a
  // time.
  const bool all = combinations <= kMaxCombinations;
  std::minstd_rand random;
  std::vector<Scored> scored;
  for (std::size_t number = 0; number < std::min(combinations, kMaxCombinations); ++number) {
    Vector parameters(size);
    for (std::size_t i = 0, digits = number; i < guesses.size(); digits /= guesses[i++].size()) {
      parameters[i] = guesses[i][(all ? digits : random() >> 8) % guesses[i].size()];
    }
    scored.push_back({score(parameters), parameters});
  }
  const auto keep_best = [&] {
    std::ranges::stable_sort(scored, std::greater{}, &Scored::value);
    const auto repeats = std::ranges::unique(scored, {}, &Scored::value);
    scored.erase(repeats.begin(), repeats.end());
    scored.resize(std::min(scored.size(), count));
  };
  keep_best();
  for (Scored& best : scored) {
    for (int i = 0; i < size && !all; ++i) {
      Vector changed = best.parameters;
      for (double guess : guesses[i]) {
        changed[i] = guess;
        if (const double value = score(changed); value > best.value) best = {value, changed};
      }
    }
  }
  keep_best();

  std::vector<Vector> starts;
  for (const Scored& best : scored) {
    if (best.value > -INFINITY || starts.empty()) starts.push_back(start_at(best.parameters));
  }
  return starts;
}

}  // namespace wilks::estimate

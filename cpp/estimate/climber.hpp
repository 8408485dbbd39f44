// Climbs a row likelihood from starts, whatever kinds of parameters it has, and keeps the results.
#pragma once

#include "estimate/ascent.hpp"
#include "likelihood/row_likelihood.hpp"

namespace wilks::estimate {

// Keeps its storage between fits.
class Climber {
 public:
  Climber(likelihood::RowLikelihood& likelihood, const likelihood::Specification& model);

  // Forgets the results.
  void begin(const Procedure& procedure, double good_enough, bool keep_history);

  // From a rough start: a curve is first brought close, and finite sets are tried in every combination.
  void climb_from(const Vector& origin, bool from_maximum = false);

  // One ascent.
  const Estimate& climb(const Vector& start, bool from_maximum = false);

  // If the best result is lost, tries whether the formula has a kink that nobody declared.
  void look_for_kinks();

  Estimate& add_result();
  std::span<Estimate> results() { return {results_.data(), found_}; }
  bool has_maximum() { return std::ranges::any_of(results(), &Estimate::is_maximum); }
  Estimate& best();  // of at least one

 private:
  void hold_settled(bool from_maximum);
  void climb_over_kinks(std::vector<int> kinked, Estimate& result);
  void round_to_whole_numbers(Estimate& result);

  likelihood::RowLikelihood& likelihood_;
  const likelihood::Specification& model_;
  const bool has_choices_;
  Ascent ascent_;
  AscentOptions options_;
  std::vector<Estimate> results_;  // the first `found_` belong to this fit
  std::size_t found_ = 0;
};

}  // namespace wilks::estimate

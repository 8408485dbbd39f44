// The sheets of a fit's parameter space.
#pragma once

#include <deque>
#include <map>

#include "estimate/fitter.hpp"
#include "inference/tether.hpp"

namespace wilks::inference {

// Keeps its storage between fits.
class Atlas {
 public:
  // Lists the sheets, each limit before the model that tends to it. Limits below `floor` are left out.
  void survey(estimate::Subject& subject, const estimate::Estimate& estimate,
              const estimate::Procedure& procedure, double floor);

  int size() const { return size_; }
  Sheet& operator[](int k) { return sheets_[k]; }

  // Whether the top of a sheet that reaches above the floor could not be found.
  bool has_gap() const { return has_gap_; }

  // Makes `slice` the part of a sheet in which some coordinates are settled as in `start`. False if it has no
  // verified top; its value is then the highest that was seen.
  bool slice(const Sheet& sheet, const std::vector<int>& coordinates, const Vector& start, Sheet& slice);

 private:
  Sheet& add(likelihood::Likelihood& likelihood);
  int survey_rows(estimate::Fitter& fitter, const estimate::Estimate& estimate, std::size_t depth);
  void survey_other(estimate::Subject& subject, const estimate::Estimate& estimate);
  void add_choices(int index);
  estimate::Fitter& fitter_of(const std::shared_ptr<estimate::Estimator>& estimator);

  struct Limit {
    std::shared_ptr<estimate::Estimator> estimator;
    std::unique_ptr<estimate::Fitter> fitter;
  };

  std::deque<Sheet> sheets_;  // the first `size_` belong to this fit
  int size_ = 0;
  bool has_gap_ = false;
  double floor_ = 0;
  estimate::FitOptions options_;
  std::vector<int> chain_;
  std::map<std::vector<int>, Limit> limits_;
  Tether tether_;
};

}  // namespace wilks::inference

// From a rough ellipse to a verdict, for the normal and the t.
#pragma once

#include "multivariate/elliptical.hpp"
#include "multivariate/factor.hpp"
#include "multivariate/fit.hpp"

namespace wilks::multivariate {

struct EllipticalRequest {
  const Sample& sample;
  const Slot &df, &centre, &scatter;
  const Procedure& procedure;

  Layout layout() const { return {sample.dimension(), !df.is_fixed, !centre.is_fixed, !scatter.is_fixed}; }

  // The ellipse with the fixed values in it, or with the starts too.
  Ellipse fill(Ellipse ellipse, bool with_starts = false) const;

  // An ellipse along the axes. A column without spread gets any.
  Ellipse upright(double its_df, const Vector& its_centre, const Vector& deviations) const;

  Dependence dependence(const Matrix& factor, double most_inflation = kSingular) const;

  // The verdict on a sample of so many rows whose columns depend on each other.
  Result singular(const Dependence& found, std::int64_t rows) const;
};

// Steps of the EM algorithm, which are cheap and safe far from the maximum, until one gains little for each
// observation. Returns the columns that have collapsed, if any.
Dependence approach(const Elliptical& likelihood, const EllipticalRequest& request, double small_gain,
                    Ellipse& ellipse);

// One search in the likelihood's frame.
Result climb_from(Elliptical& likelihood, const Ellipse& start, const Procedure& procedure);

// Searches in the frame, from the user's start or one that suits the method.
Result climb(Elliptical& likelihood, const EllipticalRequest& request, const Ellipse& frame);

// Both take the slots of a t, and place the sample's origin.
Result fit_normal(Sample& sample, const std::vector<Slot>& slots, const Procedure& procedure);
Result fit_student(Sample& sample, const std::vector<Slot>& slots, const Procedure& procedure);

}  // namespace wilks::multivariate

// Each search chooses its own frame. A subject restates all their parameters in one: that of its first
// maximum.
#include "multivariate/elliptical_search.hpp"
#include "multivariate/normal.hpp"
#include "multivariate/student.hpp"
#include "multivariate/subject.hpp"

namespace wilks::multivariate {
namespace {

// The slots are those of a t. A normal distribution has its df fixed at infinity.
class EllipticalSubject final : public SampleSubject {
 public:
  using SampleSubject::SampleSubject;

  void resume(const Result& result) override {
    frame_ = result.ellipse, origin_ = result.origin;
    whole_.reset(), limit_.reset();
  }

  Elliptical& likelihood(std::span<const int> limits = {}) override {
    std::unique_ptr<Elliptical>& made = limits.empty() ? whole_ : limit_;
    if (made) return *made;
    if (origin_.size() == 0) throw std::logic_error("no maximum has given the parameters a frame");
    sample_.origin = origin_;
    Ellipse frame = frame_;
    if (is_normal() || !limits.empty()) {
      made = std::make_unique<NormalLikelihood>(sample_, layout_at(limits), patterns_of(sample_));
      frame.df = INFINITY;
    } else {
      made = std::make_unique<StudentLikelihood>(sample_, layout_at(limits), scatter_of(sample_).weight);
      if (!slots_[0].is_fixed) made->bound_df(slots_[0].least, slots_[0].most);
    }
    made->set_frame(frame);
    return *made;
  }

  Vector locate(const std::vector<Slot>& point) override {
    Elliptical& whole = likelihood();
    return whole.locate(ellipse_of(point, origin_));
  }

 private:
  bool is_normal() const { return slots_[0].is_fixed_at(INFINITY); }

  Layout layout_at(std::span<const int> limits) const {
    Layout layout{sample_.dimension(), !slots_[0].is_fixed, !slots_[1].is_fixed, !slots_[2].is_fixed};
    layout.df &= limits.empty();
    return layout;
  }

  Result fit(const std::vector<Slot>& slots, const Procedure& procedure) override {
    const auto fit_family = is_normal() ? fit_normal : fit_student;
    Sample sample = sample_;  // each search places the origin anew
    Result result = fit_family(sample, slots, procedure);
    if (!result.is_maximum()) return result;
    result.origin = sample.origin;
    const Layout layout = layout_at(result.limits);
    if (origin_.size() == 0) {
      resume(result);
      result.parameters =
          layout.parameters(frame_.df, Vector::Zero(layout.d), Matrix::Identity(layout.d, layout.d));
    } else {
      result.ellipse.centre += sample.origin - origin_;
      result.parameters = multivariate::locate(layout, frame_, result.ellipse);
      result.ellipse = frame_, result.origin = origin_;
    }
    return result;
  }

  std::vector<Slot> slots_at(const Vector& parameters) override {
    const Ellipse at = likelihood().ellipse_at(parameters);
    const Vector values[] = {Vector::Constant(1, at.df), origin_ + at.centre,
                             (at.factor * at.factor.transpose()).reshaped()};
    std::vector<Slot> slots = slots_;
    for (int k = 0; k < 3; ++k) {
      if (!slots[k].is_fixed) slots[k].value = values[k];
    }
    return slots;
  }

  Ellipse frame_;
  Vector origin_;
  std::unique_ptr<Elliptical> whole_, limit_;
};

}  // namespace

std::unique_ptr<SampleSubject> normal_subject(Sample sample, std::vector<Slot> slots) {
  slots.insert(slots.begin(), {Vector::Constant(1, INFINITY), true});
  return student_subject(std::move(sample), std::move(slots));
}

std::unique_ptr<SampleSubject> student_subject(Sample sample, std::vector<Slot> slots) {
  return std::make_unique<EllipticalSubject>(std::move(sample), std::move(slots));
}

}  // namespace wilks::multivariate

#include "multivariate/factor.hpp"
#include "multivariate/natural.hpp"
#include "multivariate/normal.hpp"
#include "multivariate/student.hpp"

namespace wilks::multivariate {
namespace {

class NaturalElliptical final : public Natural {
 public:
  NaturalElliptical(const Sample& sample, std::unique_ptr<Elliptical> family)
      : sample_(sample), family_(std::move(family)), layout_(family_->layout()) {}

  Evaluation evaluate(const Point& point, Order order) const override {
    const Ellipse at = ellipse_of(point, sample_.origin);
    Evaluation out;
    if (order == Order::hessian) require_room();
    family_->evaluate_locally(at, order, out);
    if (order == Order::hessian) {
      if (layout_.df) out.hessian(0, 0) -= out.gradient[0];
      out.hessian = converted_symmetric(at, out.hessian);
    }
    if (order >= Order::gradient) out.gradient = converted(at, out.gradient);
    return out;
  }

  Matrix expected_information(const Point& point) const override {
    const Ellipse at = ellipse_of(point, sample_.origin);
    require_room();
    return converted_symmetric(at, family_->expected_information(at));
  }

  Matrix scores(const Point& point) const override {
    const Ellipse at = ellipse_of(point, sample_.origin);
    const Matrix whitener = invert_lower(at.factor);
    const auto write = [&](const RowBlock& block, int n, const Panel& out) {
      family_->score_rows(at, whitener, block, n, out);
    };
    return converted(at, collect_rows(sample_, layout_.size(), write));
  }

 private:
  void require_room() const { require_room_for_square("the Hessian", layout_.size(), 5); }

  // Turns each column from a local derivative into a natural one. X + X' is the whitened change of the
  // matrix.
  Matrix converted(const Ellipse& at, Matrix local) const {
    const int d = layout_.d;
    const Matrix whitener = invert_lower(at.factor), upper = whitener.transpose();
    if (layout_.df) local.row(0) /= at.df;
    if (layout_.centre)
      local.middleRows(layout_.centre_at(), d) = upper * local.middleRows(layout_.centre_at(), d);
    Matrix square(d, d), half(d, d);
    for (Eigen::Index k = 0; layout_.factor && k < local.cols(); ++k) {
      const auto entries = [&](int j) { return local.col(k).segment(layout_.entry(j, j), d - j); };
      for (int j = 0; j < d; ++j)
        square.col(j).tail(d - j) = entries(j), square.row(j).tail(d - j) = entries(j);
      half.noalias() = upper * square;
      square.noalias() = half * whitener;
      square.diagonal() /= 2;
      for (int j = 0; j < d; ++j) entries(j) = square.col(j).tail(d - j);
    }
    return local;
  }

  Matrix converted_symmetric(const Ellipse& at, const Matrix& lower) const {
    return converted(at, converted(at, lower.selfadjointView<Eigen::Lower>()).transpose())
        .selfadjointView<Eigen::Lower>();
  }

  const Sample& sample_;
  std::unique_ptr<Elliptical> family_;
  const Layout& layout_;
};

}  // namespace

std::unique_ptr<Natural> natural_normal(Sample& sample, const std::vector<Slot>& slots) {
  place_origin(sample, kFewValues);
  std::vector<Pattern> patterns = patterns_of(sample);
  if (patterns.empty()) return nullptr;
  const Layout layout{sample.dimension(), false, !slots[0].is_fixed, !slots[1].is_fixed};
  return std::make_unique<NaturalElliptical>(
      sample, std::make_unique<NormalLikelihood>(sample, layout, std::move(patterns)));
}

std::unique_ptr<Natural> natural_student(Sample& sample, const std::vector<Slot>& slots) {
  if (slots[0].is_fixed_at(INFINITY)) return natural_normal(sample, {slots[1], slots[2]});
  place_origin(sample, kManyValues);
  const Scatter scatter = scatter_of(sample);
  if (!scatter.is_usable()) return nullptr;
  const Layout layout{sample.dimension(), !slots[0].is_fixed, !slots[1].is_fixed, !slots[2].is_fixed};
  return std::make_unique<NaturalElliptical>(
      sample, std::make_unique<StudentLikelihood>(sample, layout, scatter.weight));
}

}  // namespace wilks::multivariate

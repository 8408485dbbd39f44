#include "optimize/elimination.hpp"

#include <algorithm>
#include <numeric>

namespace wilks::optimize {
namespace {

constexpr int kLeastEliminated = 32;

}  // namespace

// Takes concave coordinates that do not meet each other, first those that meet the fewest.
void Elimination::choose(const Matrix& hessian) {
  const int size = static_cast<int>(hessian.rows());
  std::vector<std::pair<Eigen::Index, int>> candidates;
  for (int i = 0; i < size; ++i) {
    const Eigen::Index met = size - std::count(hessian.col(i).data(), hessian.col(i).data() + size, 0.0);
    if (hessian(i, i) < 0 && met <= size - kLeastEliminated) candidates.emplace_back(met, i);
  }
  std::ranges::sort(candidates);
  Vector contact = Vector::Zero(size);
  std::vector<bool> is_chosen(size);
  for (const auto& [met, i] : candidates) {
    if (contact[i] != 0) continue;
    is_chosen[i] = true;
    contact += hessian.col(i).cwiseAbs();
  }
  if (std::ranges::count(is_chosen, true) < kLeastEliminated) return;
  is_chosen[candidates[0].second] = false;  // so that a system always remains
  for (int i = 0; i < size; ++i) (is_chosen[i] ? eliminated_ : kept_).push_back(i);
}

void Elimination::reduce(const Matrix& hessian, Matrix& remainder) {
  eliminated_.clear(), kept_.clear(), diagonal_.resize(0);
  if (hessian.rows() > kLeastEliminated) choose(hessian);
  if (is_empty()) return void(remainder = -hessian);
  diagonal_ = -hessian.diagonal()(eliminated_);
  const Matrix border = hessian(eliminated_, kept_);
  coupling_ = border.array().colwise() / diagonal_.array();
  remainder = -hessian(kept_, kept_);
  remainder.noalias() -= border.transpose() * coupling_;
}

Vector Elimination::condense(const Vector& whole) const {
  return whole(kept_) + coupling_.transpose() * Vector(whole(eliminated_));
}

void Elimination::complete(const Vector& solved, Vector& whole) const {
  const Vector rest = whole(eliminated_).cwiseQuotient(diagonal_) + coupling_ * solved;
  whole(eliminated_) = rest;
  whole(kept_) = solved;
}

void Elimination::complete_inverse(const Matrix& inverse, Matrix& whole) const {
  Matrix moves(eliminated_.size() + kept_.size(), kept_.size());
  moves(eliminated_, Eigen::indexing::all) = coupling_;
  moves(kept_, Eigen::indexing::all) = Matrix::Identity(inverse.rows(), inverse.cols());
  whole.noalias() = Matrix(moves * inverse) * moves.transpose();
  for (int k = 0; k < diagonal_.size(); ++k) whole(eliminated_[k], eliminated_[k]) += 1 / diagonal_[k];
}

}  // namespace wilks::optimize

// A multivariate family on a sample.
#pragma once

#include <memory>
#include <optional>

#include "estimate/subject.hpp"
#include "multivariate/fit.hpp"

namespace wilks::multivariate {

// Of a model that has no free parameter.
class FixedLikelihood final : public likelihood::Likelihood {
 public:
  FixedLikelihood(double value, double observations) : value_(value), observations_(observations) {}

  double observations() const override { return observations_; }
  void evaluate(const Vector&, optimize::Order, optimize::Evaluation& at) override { at = {value_, {}, {}}; }
  void information(const Vector&, optimize::Information, Matrix& out) override { out.resize(0, 0); }

 private:
  double value_, observations_;
};

class SampleSubject : public estimate::Subject {
 public:
  // The slots are in the family's order.
  SampleSubject(Sample sample, std::vector<Slot> slots)
      : sample_(std::move(sample)), slots_(std::move(slots)) {}
  SampleSubject(const SampleSubject&) = delete;

  // A start is taken whole or not at all. A closed form leaves its correlation to Result::form_correlation.
  Result& search(const Vector& start, const Procedure& procedure) final {
    const bool has_start = start.size() > 0 && start.allFinite();
    return result_ = fit(has_start ? slots_at(start) : slots_, procedure);
  }

  // Gives parameters the meaning that they have in a maximum that another subject found.
  virtual void resume(const Result&) {}

  // The parameters of the whole model, from a value for each slot that is free.
  virtual Vector locate(const std::vector<Slot>& point) = 0;

  const Sample& sample() const { return sample_; }
  const std::vector<Slot>& slots() const { return slots_; }

 protected:
  virtual Result fit(const std::vector<Slot>& slots, const Procedure& procedure) = 0;

  // With the parameters as the starts of those that are free.
  virtual std::vector<Slot> slots_at(const Vector& parameters) = 0;

  Sample sample_;
  const std::vector<Slot> slots_;

 private:
  Result result_;
};

std::unique_ptr<SampleSubject> normal_subject(Sample sample, std::vector<Slot> slots);
std::unique_ptr<SampleSubject> student_subject(Sample sample, std::vector<Slot> slots);
std::unique_ptr<SampleSubject> dirichlet_subject(Sample sample, std::vector<Slot> slots);
std::unique_ptr<SampleSubject> multinomial_subject(Sample sample, std::vector<Slot> slots);

// A family with its slots, for samples that are yet to come.
struct Model {
  decltype(normal_subject)* subject = nullptr;
  std::vector<int> ranks;  // whether each slot is a number, a vector or a matrix
  std::vector<Slot> slots;
  bool marginalize = false;

  std::unique_ptr<SampleSubject> on(engine::Table table, int threads) const {
    table.omit_missing |= marginalize;
    return subject({std::move(table), marginalize, threads}, slots);
  }
};

}  // namespace wilks::multivariate

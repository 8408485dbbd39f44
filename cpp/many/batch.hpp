// One model on many groups of rows, whatever the kind of model.
//
// Each kind derives a Batch and a Worker as row_batch.hpp does, and
// reads its columns through the Layout. Scheduling, results and intervals then come from here.
#pragma once

#include <functional>

#include "estimate/subject.hpp"
#include "many/layout.hpp"

namespace wilks::many {

using estimate::Estimate;
using estimate::Status;
using optimize::Vector;

// Fits one group after another on one thread. A result must not depend on the groups before it.
class Worker {
 public:
  virtual ~Worker() = default;

  // Like all that follows, valid until the next fit.
  virtual const Estimate& fit(std::int64_t group, int threads) = 0;

  // The model on the group's rows, if the fit found a maximum.
  virtual estimate::Subject& subject() = 0;
  virtual const estimate::Procedure& procedure() const = 0;

  // Where one of the group's estimates stands among the batch's, of which it may lack some.
  virtual int place_of(int estimate) const { return estimate; }

  // Writes Batch::hidden_count values for a fit that converged.
  virtual void write_hidden(const Estimate&, double*, std::int64_t /*stride*/) {}
};

class Batch {
 public:
  Batch(Layout its_layout, int its_size, estimate::Procedure its_procedure)
      : layout(std::move(its_layout)), size(its_size), procedure(std::move(its_procedure)) {}
  virtual ~Batch() = default;

  virtual std::unique_ptr<Worker> worker() const = 0;

  const Layout layout;
  const int size;  // of the estimates
  const estimate::Procedure procedure;
  int hidden_count = 0;  // values that a warm start needs, if the estimates do not give the parameters
};

// Receives a group's estimate on the thread that found it. No two running calls share a seat.
using Visit = std::function<void(std::int64_t group, Worker& worker, const Estimate& estimate, int seat)>;

// Fits every group, or those that are wanted. One whose fit or visit throws is visited as `failed`.
void for_each_fit(const Batch& batch, int threads, const Visit& visit,
                  const std::function<bool(std::int64_t group)>& is_wanted = nullptr);

// Arrays whose last dimension is the groups.
struct Results {
  double *estimates, *errors, *hidden, *loglik, *observations;
  std::uint8_t* status;
};

// A group without a maximum gets NaN.
void fit_all(const Batch& batch, int threads, const Results& out);

}  // namespace wilks::many

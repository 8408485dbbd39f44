// The client's side: each loop over rows becomes a question to all partitions.
#pragma once

#include "design/remote.hpp"
#include "multivariate/remote.hpp"
#include "partitioned/protocol.hpp"

namespace wilks::partitioned {

class Client : public design::Remote, public multivariate::Remote {
 public:
  void add_up(const engine::Trip& trip, engine::Summable* sums) final;
  void fill(const engine::Trip& trip, engine::Window& window) final;
  std::vector<double> neighbours(int responses, double centre, std::size_t count) final;
  design::Extent measure(const design::Design& design) final;
  double add_moments(const design::Design& design, std::int64_t stride, design::Products& products) final;
  design::Vector count_entries(const design::Design& design) final;
  design::Vector largest_entries(const design::Design& design) final;
  bool sum_to_one(int first, int last) final;
  std::vector<double> fetch(std::int64_t rows, std::int64_t picks) final;
  multivariate::Scatter scatter_of(const multivariate::Sample& sample, const design::Matrix* whitener) final;
  std::vector<multivariate::Pattern> group_by_pattern(const multivariate::Sample& sample) final;

 protected:
  struct Round {
    const std::string& question;
    std::string recipe = {};     // of the program, if the question is about one
    bool reads_designs = false;  // they may be costly to make
    bool recurs = false;         // the same question is likely to come again
  };

  // The merged answers of all partitions.
  virtual Answer ask(const Round& round) = 0;

 private:
  Answer ask_about_design(const Writer& question);
  Answer ask_about(const engine::Trip& trip, Writer& question, bool has_products);
};

}  // namespace wilks::partitioned

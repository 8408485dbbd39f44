#pragma once

#include "bindings/design.hpp"
#include "bindings/table.hpp"
#include "likelihood/row_likelihood.hpp"

namespace wilks::bindings {

// The data of a row model, with the arrays and designs that they point into.
class HeldData {
 public:
  HeldData(const likelihood::RowModel& model, const py::tuple& columns, std::vector<double> settings,
           int weights, bool omit_missing, int threads, const py::tuple& designs)
      : columns_(columns),
        held_designs_(designs),
        settings_(std::move(settings)),
        table_(as_table(columns, model.specification().columns, weights, omit_missing)),
        designs_(as_designs(designs, table_)),
        threads_(threads) {}
  HeldData(const HeldData&) = delete;

  likelihood::Data data() const { return {&table_, settings_, threads_, designs_}; }

 private:
  py::tuple columns_, held_designs_;
  std::vector<double> settings_;
  engine::Table table_;
  std::vector<const design::Design*> designs_;
  int threads_;
};

}  // namespace wilks::bindings

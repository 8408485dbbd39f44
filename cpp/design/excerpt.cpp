#include "design/excerpt.hpp"

#include "design/remote.hpp"

namespace wilks::design {
namespace {

std::int64_t fetched_width(const engine::Table& table, Excerpt::Designs designs) {
  std::int64_t width = std::ssize(table.columns);
  for (const Design* design : designs) width += design->dense_count();
  return width;
}

}  // namespace

std::int64_t Excerpt::cells_of_row(const engine::Table& table, Designs designs) {
  const std::int64_t own = std::ssize(table.columns) + 2;  // with a weight and the row's number
  return table.remote && !designs.empty() ? own + fetched_width(table, designs) : own;
}

Excerpt::Excerpt(const engine::Table& table, Designs designs, std::int64_t size, std::int64_t kept,
                 int threads)
    : designs_(designs.begin(), designs.end()) {
  if (table.remote) {
    subsample_.emplace(fetch(table, size), table.rows, size, kept, threads);
  } else {
    subsample_.emplace(table, 0, size, kept, threads);
  }
}

// Also puts designs over the fetched rows in the place of the remote ones.
engine::Table Excerpt::fetch(const engine::Table& table, std::int64_t size) {
  constexpr std::ptrdiff_t kBytes = sizeof(double);
  fetched_ = remote_of(table).fetch(table.rows, size);
  const std::int64_t width = fetched_width(table, designs_);
  engine::Table local = table;
  local.remote = nullptr;
  local.rows = std::ssize(fetched_) / width;
  const char* next = reinterpret_cast<const char*>(fetched_.data());
  for (engine::Column& column : local.columns) column = {next, width * kBytes}, next += kBytes;
  fetched_designs_.reserve(designs_.size());
  for (const Design*& design : designs_) {
    Design& copy = fetched_designs_.emplace_back(*design);
    copy.rows = local.rows;
    copy.panels = {{next, width * kBytes, kBytes, copy.dense_count(), false}};
    next += copy.dense_count() * kBytes;
    design = &copy;
  }
  return local;
}

}  // namespace wilks::design

#include "design/scans.hpp"

#include "design/remote.hpp"
#include "engine/threads.hpp"

namespace wilks::design {
namespace {

// Calls visit(block, rows) for every `stride`th block that has rows.
template <class Visit>
void scan(const Design& design, const engine::Table& table, const engine::Chunks& chunks, std::int64_t stride,
          int threads, Visit visit) {
  engine::parallel_for(chunks.count(), threads, [&](std::int64_t chunk, int) {
    engine::Block block;
    Rows rows(design);
    block.chunk = chunk;
    for (std::int64_t index = chunks.first_block(chunk); index < chunks.first_block(chunk + 1); ++index) {
      if (index % stride != 0) continue;
      block.load(table, index);
      if (block.rows() == 0) continue;
      rows.load(block);
      visit(block, rows);
    }
  });
}

double weight_of(const engine::Block& block) {
  return block.weights() ? kernels::sum(block.weights(), block.rows()) : block.rows();
}

}  // namespace

Extent measure(const Design& design, const engine::Table& table, int threads) {
  if (table.remote) return remote_of(table).measure(design);
  const engine::Chunks chunks(table, 16);
  std::vector<Extent> parts(chunks.count(), Extent(design.dense_count()));
  scan(design, table, chunks, 1, threads, [&](const engine::Block& block, const Rows& rows) {
    Extent& part = parts[block.chunk];
    part.weight += weight_of(block);
    for (int j = 0; j < design.dense_count(); ++j) {
      const double* column = rows.dense().data[j];
      part.least[j] = std::min(part.least[j], kernels::least(column, block.rows()));
      part.most[j] = std::max(part.most[j], kernels::greatest(column, block.rows()));
      part.sum[j] += block.weights() ? kernels::dot(column, block.weights(), block.rows())
                                     : kernels::sum(column, block.rows());
    }
  });
  Extent& all = parts[0];
  for (const Extent& part : std::span(parts).subspan(1)) {
    all.least = all.least.cwiseMin(part.least), all.most = all.most.cwiseMax(part.most);
    all.sum += part.sum, all.weight += part.weight;
  }
  all.one_per_row = design.sparse.one_per_row;
  return all;
}

Products products_of_moments(const Design& design) {
  const Design* const designs[] = {&design};
  const Products::Pair pairs[] = {{0}, {0, 0}};
  return {designs, pairs};
}

double add_moments(const Design& design, const engine::Table& table, std::int64_t stride, int threads,
                   Products& products) {
  if (table.remote) return remote_of(table).add_moments(design, stride, products);
  const engine::Chunks chunks(table, std::min<std::int64_t>(16, products.most_chunks()));
  const std::vector<double> ones(engine::kBlockRows, 1);
  const double* const factors[] = {ones.data(), ones.data()};
  Vector weights = Vector::Zero(chunks.count());
  scan(design, table, chunks, stride, threads, [&](const engine::Block& block, const Rows& rows) {
    products.add(block, {&rows, 1}, factors);
    weights[block.chunk] += weight_of(block);
  });
  products.add_up_chunks();
  return weights.sum();
}

Vector count_entries(const Design& design, const engine::Table& table) {
  if (table.remote) return remote_of(table).count_entries(design);
  const SparseRows& sparse = design.sparse;
  Vector entries = Vector::Zero(design.sparse_count());
  for (std::int64_t entry = sparse.starts[0]; entry < sparse.starts[design.rows]; ++entry) {
    ++entries[sparse.indices[entry]];
  }
  return entries;
}

Vector largest_entries(const Design& design, const engine::Table& table) {
  if (table.remote) return remote_of(table).largest_entries(design);
  const SparseRows& sparse = design.sparse;
  Vector largest = Vector::Zero(design.sparse_count());
  for (std::int64_t entry = sparse.starts[0]; sparse.values && entry < sparse.starts[design.rows]; ++entry) {
    const double size = std::abs(sparse.values[entry]);
    if (size > largest[sparse.indices[entry]] && size < INFINITY) largest[sparse.indices[entry]] = size;
  }
  return largest;
}

bool sum_to_one(const Design& design, const engine::Table& table, int first, int last) {
  if (table.remote) return remote_of(table).sum_to_one(first, last);
  const SparseRows& sparse = design.sparse;
  for (std::int64_t row = 0; row < design.rows; ++row) {
    int ones = 0;
    for (std::int64_t entry = sparse.starts[row]; entry < sparse.starts[row + 1]; ++entry) {
      if (sparse.indices[entry] < first || sparse.indices[entry] >= last) continue;
      if (sparse.value(entry) != 1) return false;
      ++ones;
    }
    if (ones != 1) return false;
  }
  return true;
}

}  // namespace wilks::design

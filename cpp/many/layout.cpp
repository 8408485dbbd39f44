#include "many/layout.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "engine/threads.hpp"

namespace wilks::many {
namespace {

// A copy of this many rows stays in cache through the passes of a fit.
constexpr std::int64_t kCachedRows = 1 << 16;
constexpr std::int64_t kMostPrefetched = 256;

template <int kBytes>
void copy_items(const char* data, std::ptrdiff_t stride, Stretch rows, char* out) {
  if (rows.order) {
    const std::uint32_t* order = rows.order + rows.first;
    for (std::int64_t i = 0; i < rows.count; ++i)
      std::memcpy(out + i * kBytes, data + order[i] * stride, kBytes);
  } else {
    data += rows.first * stride;
    for (std::int64_t i = 0; i < rows.count; ++i) std::memcpy(out + i * kBytes, data + i * stride, kBytes);
  }
}

// Puts the rows' values side by side, as they are.
engine::Column gather(const Field& field, const char* data, Stretch rows, char* out) {
  static constexpr decltype(&copy_items<1>) kBySize[] = {copy_items<1>, copy_items<2>, copy_items<4>,
                                                         copy_items<8>, copy_items<sizeof(long double)>};
  kBySize[std::bit_width(field.bytes - 1u)](data, field.values.stride, rows, out);
  return {out, field.bytes, field.type};
}

// Calls visit(rows, how many come before them) for short stretches, on threads if there are many.
template <class Visit>
void for_stretches(Stretch all, int threads, Visit visit) {
  const auto visit_part = [&](std::int64_t part, int) {
    const std::int64_t last = std::min(all.count, (part + 1) * kCachedRows);
    for (std::int64_t done = part * kCachedRows; done < last; done += engine::kBlockRows) {
      visit({all.first + done, std::min<std::int64_t>(engine::kBlockRows, last - done), all.order}, done);
    }
  };
  if (all.count <= kCachedRows) return visit_part(0, 0);
  engine::parallel_for((all.count + kCachedRows - 1) / kCachedRows, threads, visit_part);
}

}  // namespace

Layout::Layout(std::vector<std::int64_t> shape, std::int64_t rows)
    : shape_(std::move(shape)),
      count_(std::reduce(shape_.begin(), shape_.end(), std::int64_t{1}, std::multiplies())),
      rows_(rows) {}

Layout::Layout(std::int64_t count, const std::int64_t* starts, const std::uint32_t* order)
    : count_(count), starts_(starts), order_(order) {}

bool Layout::is_shared(const Field& field) const {
  return !starts_ && field.values.group_strides.empty() && (!field.mask || field.mask->group_strides.empty());
}

const char* Layout::origin(const Strided& strided, std::int64_t group) const {
  if (strided.group_strides.empty()) return strided.data;
  const char* data = strided.data;
  for (std::size_t k = shape_.size(); --k > 0; group /= shape_[k]) {
    data += group % shape_[k] * strided.group_strides[k];
  }
  return data + group * strided.group_strides[0];
}

void Layout::read(const Field& field, std::int64_t group, int threads, double* out) const {
  const char* const data = origin(field.values, group);
  const char* const mask = field.mask ? origin(*field.mask, group) : nullptr;
  for_stretches(stretch(group), threads, [&](Stretch rows, std::int64_t done) {
    char items[engine::kBlockRows * sizeof(long double)];
    gather(field, data, rows, items).read(0, static_cast<int>(rows.count), out + done);
    for (std::int64_t i = 0; mask && i < rows.count; ++i) {
      const std::int64_t row = rows.order ? rows.order[rows.first + i] : rows.first + i;
      if (mask[row * field.mask->stride]) out[done + i] = NAN;
    }
  });
}

engine::Column Layout::column(const Field& field, std::int64_t group, int threads,
                              std::vector<double>& buffer) const {
  const Stretch all = stretch(group);
  const char* const data = origin(field.values, group);
  // The engine keeps a single block between passes, but reads any more anew each time.
  const bool gains_from_copy = all.count > engine::kBlockRows && all.count <= kCachedRows &&
                               std::abs(field.values.stride) > field.bytes;
  if (!field.mask && !all.order && !gains_from_copy) {
    return {data + all.first * field.values.stride, field.values.stride, field.type};
  }
  const std::int64_t doubles = field.mask ? all.count : (all.count * field.bytes + 7) / 8;
  if (std::ssize(buffer) < doubles) buffer.resize(doubles);
  char* const out = reinterpret_cast<char*>(buffer.data());
  if (field.mask) {
    read(field, group, threads, buffer.data());
    return {out};
  }
  for_stretches(all, threads, [&](Stretch rows, std::int64_t done) {
    gather(field, data, rows, out + done * field.bytes);
  });
  return {out, field.bytes, field.type};
}

void Layout::prefetch(const Field& field, std::int64_t group) const {
  if (!order_ || group >= count_) return;
  const Stretch rows = stretch(group);
  for (std::int64_t i = 0; i < std::min(rows.count, kMostPrefetched); ++i) {
    __builtin_prefetch(field.values.data + order_[rows.first + i] * field.values.stride, 0, 2);
  }
}

}  // namespace wilks::many

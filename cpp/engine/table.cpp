#include "engine/table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "engine/remote.hpp"
#include "engine/threads.hpp"
#include "watch/watch.hpp"

namespace wilks::engine {
namespace {

struct Half {
  std::uint16_t bits;

  // Placed in a float's bits, subnormal numbers too are right up to the bias of the exponent.
  explicit operator double() const {
    const std::uint32_t size = bits & 0x7fffu, sign = std::uint32_t(bits ^ size) << 16;
    if (size >= 0x7c00) return std::bit_cast<float>(sign | size << 13 | 0x7f800000);
    return static_cast<double>(std::bit_cast<float>(sign | size << 13)) * 0x1p112;
  }
};

template <class T, bool kSwapped>
void convert(const char* data, std::ptrdiff_t stride, int n, double* out) {
  for (int i = 0; i < n; ++i) {
    T value;
    char* const bytes = reinterpret_cast<char*>(&value);
    std::memcpy(bytes, data + i * stride, sizeof value);
    if constexpr (kSwapped && (sizeof value == 4 || sizeof value == 8)) {
      if constexpr (sizeof value == 4)
        value = std::bit_cast<T>(__builtin_bswap32(std::bit_cast<std::uint32_t>(value)));
      if constexpr (sizeof value == 8)
        value = std::bit_cast<T>(__builtin_bswap64(std::bit_cast<std::uint64_t>(value)));
    } else if constexpr (kSwapped) {
      std::reverse(bytes, bytes + sizeof value);
    }
    out[i] = static_cast<double>(value);
  }
}

// In the order of Type.
template <bool kSwapped>
constexpr std::array kConverters = {
    convert<double, kSwapped>,        convert<float, kSwapped>,         convert<std::int8_t, kSwapped>,
    convert<std::int16_t, kSwapped>,  convert<std::int32_t, kSwapped>,  convert<std::int64_t, kSwapped>,
    convert<std::uint8_t, kSwapped>,  convert<std::uint16_t, kSwapped>, convert<std::uint32_t, kSwapped>,
    convert<std::uint64_t, kSwapped>, convert<Half, kSwapped>,          convert<long double, kSwapped>};

template <class T>
bool is_array_of(const Column& column) {
  return column.stride == sizeof(T) && reinterpret_cast<std::uintptr_t>(column.data) % alignof(T) == 0;
}

}  // namespace

void Column::read(std::int64_t first, int n, double* out) const {
  const char* start = data + first * stride;
  if (stride == 0 && n > 1) {
    read(first, 1, out);
    std::fill_n(out + 1, n - 1, out[0]);
  } else if (type == Type::f32 && is_array_of<float>(*this)) {
    kernels::wideners().f32(out, reinterpret_cast<const float*>(start), n);
  } else if (type == Type::i32 && is_array_of<std::int32_t>(*this)) {
    kernels::wideners().i32(out, reinterpret_cast<const std::int32_t*>(start), n);
  } else if (type == Type::i64 && is_array_of<std::int64_t>(*this)) {
    kernels::wideners().i64(out, reinterpret_cast<const std::int64_t*>(start), n);
  } else if (type == Type::f64 && stride == sizeof(double)) {
    std::memcpy(out, start, n * sizeof(double));
  } else if (type < Type::remote) {
    kConverters<false>[static_cast<int>(type)](start, stride, n, out);
  } else if (type == Type::remote) {
    refuse_rows();
  } else {
    kConverters<true>[static_cast<int>(in_other_byte_order(type))](start, stride, n, out);
  }
}

int Chunks::threads(int requested) const { return count_ > 1 ? thread_count(requested) : 1; }

Registers::Registers(std::size_t count) {
  if (count == 0) return;
  constexpr std::size_t kLine = 64;
  const std::size_t doubles = count * kRegisterStride;
  storage_.reset(new double[doubles + kLine / sizeof(double)]);
  void* start = storage_.get();
  std::size_t space = doubles * sizeof(double) + kLine;
  first_ = static_cast<double*>(std::align(kLine, doubles * sizeof(double), start, space));
}

void pad(double* out, int n) {
  for (int i = n; i % kernels::kPadding != 0; ++i) out[i] = out[n - 1];
}

void Block::load(const Table& table, std::int64_t index) {
  if (index == index_) return;
  if (index > 0) watch::tick();
  index_ = index;
  if (columns_.size() != table.columns.size()) {
    columns_.resize(table.columns.size());
    buffers_ = Registers(columns_.size());
  }
  rows_ = static_cast<int>(std::min<std::int64_t>(kBlockRows, table.rows - first_row()));
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    const Column& column = table.columns[k];
    if (rows_ == kBlockRows && column.type == Type::f64 && is_array_of<double>(column)) {
      columns_[k] = reinterpret_cast<const double*>(column.data) + first_row();
      // The next block arrives while this one's steps run.
      const bool has_next = first_row() + 2 * kBlockRows <= table.rows;
      for (int i = 0; has_next && i < kBlockRows; i += kernels::kPadding)
        __builtin_prefetch(columns_[k] + kBlockRows + i);
    } else {
      column.read(first_row(), rows_, buffers_[k]);
      pad(buffers_[k], rows_);
      columns_[k] = buffers_[k];
    }
  }
  origins_ = table.origins ? table.origins + first_row() : nullptr;
  if (has_skipped_rows(table)) drop_skipped_rows(table);
  weights_ = table.weights < 0 ? nullptr : columns_[table.weights];
}

// May say yes wrongly, which only costs time.
bool Block::has_skipped_rows(const Table& table) const {
  const auto has_nan = [&](const double* column) { return std::isnan(kernels::sum(column, rows_)); };
  return (table.weights >= 0 && kernels::least(columns_[table.weights], rows_) <= 0) ||
         (table.omit_missing && std::ranges::any_of(columns_, has_nan));
}

void Block::drop_skipped_rows(const Table& table) {
  bool keep[kBlockRows];
  for (int i = 0; i < rows_; ++i) keep[i] = table.weights < 0 || columns_[table.weights][i] != 0;
  for (const double* column : columns_) {
    for (int i = 0; table.omit_missing && i < rows_; ++i) keep[i] &= !std::isnan(column[i]);
  }
  int kept = 0;
  kept_.resize(kBlockRows);
  for (int i = 0; i < rows_; ++i) {
    kept_[kept] = origins_ ? origins_[i] : first_row() + i;
    kept += keep[i];
  }
  if (kept == rows_) return;
  origins_ = kept_.data();
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    kept = 0;
    for (int i = 0; i < rows_; ++i) {
      buffers_[k][kept] = columns_[k][i];
      kept += keep[i];
    }
    pad(buffers_[k], kept);
    columns_[k] = buffers_[k];
  }
  rows_ = kept;
}

}  // namespace wilks::engine

#include "many/grouping.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "engine/threads.hpp"

namespace wilks::many {
namespace {

// Keys are read a stretch at a time, so that the memory which they point to can be asked for ahead.
constexpr int kStretch = 1024, kAhead = 16;
constexpr std::int64_t kLeastRowsForThread = 1 << 15;
constexpr std::uint64_t kSign = std::uint64_t{1} << 63;

// Whole numbers in the same order as the keys.
template <class T>
void read_ordinals(const char* data, std::ptrdiff_t stride, int count, std::uint64_t* out) {
  for (int i = 0; i < count; ++i) {
    T key;
    std::memcpy(&key, data + i * stride, sizeof key);
    if constexpr (std::is_floating_point_v<T>) {
      const auto bits = std::bit_cast<std::uint64_t>(key + 0.0);  // which makes -0 into 0
      out[i] = std::isnan(key) ? -1 : bits & kSign ? ~bits : bits | kSign;
    } else {
      out[i] = static_cast<std::uint64_t>(key) ^ (std::is_signed_v<T> ? kSign : 0);
    }
  }
}

// Numbers keys in the order in which they first come.
class Numbering {
 public:
  void prefetch(std::uint64_t key) const { __builtin_prefetch(&slots_[home(key)]); }

  std::uint32_t number(std::uint64_t key, std::int64_t row) {
    Slot& slot = find(key);
    if (slot.count > 0) return slot.count - 1;
    keys.push_back(key), rows.push_back(row);
    slot = {key, static_cast<std::uint32_t>(keys.size())};
    if (2 * keys.size() > slots_.size()) grow();
    return static_cast<std::uint32_t>(keys.size() - 1);
  }

  std::vector<std::uint64_t> keys;
  std::vector<std::int64_t> rows;  // where they came

 private:
  struct Slot {
    std::uint64_t key = 0;
    std::uint32_t count = 0;  // of the keys up to this one; zero if the slot is free
  };

  std::size_t home(std::uint64_t key) const {
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
    return (key ^ key >> 29) * 0xbf58476d1ce4e5b9 >> shift_;
  }

  Slot& find(std::uint64_t key) {
    std::size_t at = home(key);
    while (slots_[at].key != key && slots_[at].count > 0) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  void grow() {
    slots_.assign(slots_.size() * 4, {});
    shift_ -= 2;
    for (std::size_t k = 0; k < keys.size(); ++k)
      find(keys[k]) = {keys[k], static_cast<std::uint32_t>(k + 1)};
  }

  std::vector<Slot> slots_{1 << 8};
  int shift_ = 64 - 8;
};

}  // namespace

// Calls visit(first row, ordinals, count) for each stretch.
template <class Visit>
void Grouping::scan(std::int64_t first, std::int64_t last, Visit visit) const {
  static constexpr decltype(&read_ordinals<double>) kByType[] = {
      read_ordinals<double>,       read_ordinals<float>,         read_ordinals<std::int8_t>,
      read_ordinals<std::int16_t>, read_ordinals<std::int32_t>,  read_ordinals<std::int64_t>,
      read_ordinals<std::uint8_t>, read_ordinals<std::uint16_t>, read_ordinals<std::uint32_t>,
      read_ordinals<std::uint64_t>};
  std::uint64_t ordinals[kStretch];
  for (; first < last; first += kStretch) {
    const int count = static_cast<int>(std::min<std::int64_t>(kStretch, last - first));
    kByType[static_cast<int>(keys_.type)](keys_.data + first * keys_.stride, keys_.stride, count, ordinals);
    visit(first, ordinals, count);
  }
}

Grouping::Grouping(const engine::Column& keys, std::int64_t rows, int threads)
    : keys_(keys),
      rows_(rows),
      threads_(static_cast<int>(
          std::clamp<std::int64_t>(rows / kLeastRowsForThread, 1, engine::thread_count(threads)))) {
  struct Range {
    std::uint64_t least = -1, most = 0;
    bool falls = false;
  };
  std::vector<Range> ranges(threads_);
  engine::parallel_for(threads_, threads_, [&](std::int64_t part, int) {
    Range range;
    const std::int64_t first = std::max<std::int64_t>(0, first_row(part, threads_) - 1);
    scan(first, first_row(part + 1, threads_), [&](std::int64_t, const std::uint64_t* ordinals, int count) {
      Range here = range;
      for (int i = 0; i < count; ++i) {
        here = {std::min(here.least, ordinals[i]), std::max(here.most, ordinals[i]),
                bool(here.falls | (ordinals[i] < here.most))};
      }
      range = here;
    });
    ranges[part] = range;
  });
  for (const Range& range : ranges) {
    least_ = std::min(least_, range.least), most_ = std::max(most_, range.most);
    is_sorted_ &= !range.falls;
  }
  if (!is_sorted_ && rows > kMostUnsortedRows) {
    throw std::length_error("by= takes up to 4,294,967,295 rows in any order; sort more by their key first");
  }
}

std::vector<std::int64_t> Grouping::find_runs() const {
  std::vector<std::int64_t> starts;
  std::uint64_t last = 0;
  scan(0, rows_, [&](std::int64_t first, const std::uint64_t* ordinals, int count) {
    for (int i = 0; i < count; last = ordinals[i++]) {
      if (ordinals[i] != last || first + i == 0) starts.push_back(first + i);
    }
  });
  starts.push_back(rows_);
  return starts;
}

std::vector<std::int64_t> Grouping::rank(std::uint32_t* codes) const {
  std::vector<Numbering> seen(threads_);
  engine::parallel_for(threads_, threads_, [&](std::int64_t part, int) {
    Numbering numbering;
    const auto number = [&](std::int64_t first, const std::uint64_t* ordinals, int count) {
      for (int i = 0; i < count; ++i) {
        if (i + kAhead < count) numbering.prefetch(ordinals[i + kAhead]);
        codes[first + i] = numbering.number(ordinals[i], first + i);
      }
    };
    scan(first_row(part, threads_), first_row(part + 1, threads_), number);
    seen[part] = std::move(numbering);
  });

  // The first part's numbering takes in the others', whose keys become numbers in it.
  Numbering& all = seen[0];
  for (Numbering& other : std::span(seen).subspan(1)) {
    for (std::size_t k = 0; k < other.keys.size(); ++k)
      other.keys[k] = all.number(other.keys[k], other.rows[k]);
  }
  std::vector<std::pair<std::uint64_t, std::uint32_t>> sorted;
  for (std::uint64_t& key : all.keys) {
    sorted.emplace_back(key, sorted.size());
    key = sorted.back().second;
  }
  std::ranges::sort(sorted, {}, [](const auto& pair) { return pair.first; });
  std::vector<std::uint32_t> ranks(sorted.size());
  std::vector<std::int64_t> examples;
  for (const auto& [key, number] : sorted) {
    ranks[number] = static_cast<std::uint32_t>(examples.size());
    examples.push_back(all.rows[number]);
  }

  engine::parallel_for(threads_, threads_, [&](std::int64_t part, int) {
    std::vector<std::uint32_t> own;
    for (std::uint64_t number : seen[part].keys) own.push_back(ranks[number]);
    const std::span rows(codes + first_row(part, threads_), codes + first_row(part + 1, threads_));
    for (std::uint32_t& code : rows) code = own[code];
  });
  return examples;
}

// A counting sort. scan_codes(first, last, visit) calls visit(first row, codes, count) for each stretch.
template <class ScanCodes>
std::vector<std::int64_t> Grouping::sort_by_code(std::size_t codes, ScanCodes scan_codes,
                                                 std::uint32_t* order) const {
  // Each part counts every code, which must not outweigh the rows.
  const int parts = static_cast<int>(std::clamp<std::int64_t>(2 * rows_ / codes, 1, threads_));
  std::vector<std::vector<std::uint32_t>> cursors(parts);
  engine::parallel_for(parts, parts, [&](std::int64_t part, int) {
    cursors[part].resize(codes);
    std::uint32_t* const counts = cursors[part].data();
    scan_codes(first_row(part, parts), first_row(part + 1, parts), [&](std::int64_t, auto* found, int count) {
      for (int i = 0; i < count; ++i) ++counts[found[i]];
    });
  });
  std::vector<std::int64_t> starts{0};
  std::uint32_t total = 0;
  for (std::size_t code = 0; code < codes; ++code) {
    for (std::vector<std::uint32_t>& own : cursors) total += std::exchange(own[code], total);
    if (total > starts.back()) starts.push_back(total);
  }
  engine::parallel_for(parts, parts, [&](std::int64_t part, int) {
    std::uint32_t* const next = cursors[part].data();
    const auto scatter = [&](std::int64_t first, auto* found, int count) {
      for (int i = 0; i < count; ++i) {
        if (i + kAhead < count) __builtin_prefetch(order + next[found[i + kAhead]], 1);
        order[next[found[i]]++] = static_cast<std::uint32_t>(first + i);
      }
    };
    scan_codes(first_row(part, parts), first_row(part + 1, parts), scatter);
  });
  return starts;
}

std::vector<std::int64_t> Grouping::arrange(std::uint32_t* order) const {
  if (is_sorted_) return find_runs();
  // Keys in a narrow range are their own codes.
  if (most_ - least_ < static_cast<std::uint64_t>(rows_)) {
    const auto scan_codes = [&](std::int64_t first, std::int64_t last, auto visit) {
      scan(first, last, [&](std::int64_t at, std::uint64_t* ordinals, int count) {
        for (int i = 0; i < count; ++i) ordinals[i] -= least_;
        visit(at, ordinals, count);
      });
    };
    return sort_by_code(most_ - least_ + 1, scan_codes, order);
  }
  const auto codes = std::make_unique_for_overwrite<std::uint32_t[]>(rows_);
  const auto scan_codes = [&](std::int64_t first, std::int64_t last, auto visit) {
    for (; first < last; first += kStretch) {
      visit(first, &codes[first], static_cast<int>(std::min<std::int64_t>(kStretch, last - first)));
    }
  };
  return sort_by_code(rank(codes.get()).size(), scan_codes, order);
}

}  // namespace wilks::many

// An append-only expression graph. Equal expressions are one node, and arguments precede their users.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/ops.hpp"

namespace wilks::graph {

using Id = std::int32_t;
inline constexpr Id kNone = -1;
inline constexpr int kMaxArity = 5;
inline constexpr int kMaxNodes = 1'000'000;  // derivatives included
inline constexpr int kMaxLevels = 4;         // binders inside binders

// What a value varies with.
inline constexpr unsigned kOnParameters = 1;
inline constexpr unsigned kOnRows = 2;
constexpr unsigned on_variable(int level) { return 4u << level; }

// What identifies a node.
struct Term {
  Op op = Op::constant;
  // A leaf's number, a binder's level, or a jet's orders of derivation (a base-4 digit for each argument).
  int index = 0;
  // A leaf is known to be above zero; a binder runs over the integers.
  bool flag = false;
  std::array<Id, kMaxArity> args = {kNone, kNone, kNone, kNone, kNone};
  double value = 0;

  int arity() const { return info(op).arity; }
  OpKind kind() const { return info(op).kind; }
  int jet_order() const { return arity() == 1 ? index : index % 4 + index / 4 % 4 + index / 16; }
  bool operator==(const Term& other) const;
};

struct Node : Term {
  unsigned varies = 0;
  bool positive = false;
  bool affine = false;  // a + b x, where x varies with the rows alone, and a and b do not vary with them

  bool on_parameters() const { return varies & kOnParameters; }
  bool on_rows() const { return varies & kOnRows; }
  bool is_scalar() const { return !(varies & ~kOnParameters); }
  bool is_data() const { return varies == kOnRows; }
};

class Graph {
 public:
  const Node& operator[](Id id) const { return nodes_[id]; }
  Id size() const { return static_cast<Id>(nodes_.size()); }

  // The node for exactly this term. Most callers want `make` of expr.hpp.
  Id intern(const Term& term);

  // Bytes that are equal for graphs that were built alike: the key of the cache of plans.
  std::string fingerprint() const;

 private:
  struct Hash {
    std::size_t operator()(const Term& term) const;
  };
  Node describe(const Term& term) const;

  std::vector<Node> nodes_;
  std::unordered_map<Term, Id, Hash> known_;
};

// The nodes that the roots reach through the edges that `follow(id, argument)` allows, arguments first.
template <class Follow>
std::vector<Id> reachable(const Graph& graph, std::span<const Id> roots, Follow follow) {
  std::unordered_set<Id> seen(roots.begin(), roots.end());
  std::vector<Id> found(seen.begin(), seen.end());
  for (std::size_t next = 0; next < found.size(); ++next) {
    const Id id = found[next];
    for (int k = 0; k < graph[id].arity(); ++k) {
      if (follow(id, k) && seen.insert(graph[id].args[k]).second) found.push_back(graph[id].args[k]);
    }
  }
  std::sort(found.begin(), found.end());
  return found;
}

inline std::vector<Id> reachable(const Graph& graph, std::span<const Id> roots) {
  return reachable(graph, roots, [](Id, int) { return true; });
}

}  // namespace wilks::graph

#include "graph/graph.hpp"

#include <bit>
#include <stdexcept>

#include "watch/watch.hpp"

namespace wilks::graph {
namespace {

std::uint64_t head_bits(const Term& term) {
  return std::uint64_t(term.index) << 16 | std::uint64_t(term.flag) << 8 | std::uint64_t(term.op);
}

unsigned variation(const Graph& graph, const Term& term) {
  if (term.op == Op::parameter) return kOnParameters;
  if (term.op == Op::column) return kOnRows;
  if (term.op == Op::predictor) return kOnRows | kOnParameters;
  if (term.op == Op::variable) return on_variable(term.index);
  unsigned varies = 0;
  for (int k = 0; k < term.arity(); ++k) {
    const bool bound = term.kind() == OpKind::binder && k >= first_body_argument(term.op);
    varies |= graph[term.args[k]].varies & ~(bound ? on_variable(term.index) : 0);
  }
  return term.kind() == OpKind::reduction ? varies & ~kOnRows : varies;
}

bool is_positive(const Graph& graph, const Term& term) {
  const auto positive = [&](int k) { return graph[term.args[k]].positive; };
  switch (term.op) {
    case Op::constant:
      return term.value > 0;
    case Op::exp:
    case Op::expit:
    case Op::ndtr:
    case Op::softplus:
    case Op::cosh:
      return true;
    case Op::add:
    case Op::multiply:
    case Op::divide:
      return positive(0) && positive(1);
    case Op::sqrt:
    case Op::sum:
      return positive(0);
    default:
      return term.kind() == OpKind::leaf && term.flag;
  }
}

bool is_affine(const Graph& graph, const Term& term) {
  const auto affine_with_scalar = [&](int k) {
    return graph[term.args[k]].affine && graph[term.args[1 - k]].is_scalar();
  };
  switch (term.op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
      return affine_with_scalar(0) || affine_with_scalar(1);
    case Op::divide:
      return affine_with_scalar(0);
    case Op::negative:
      return graph[term.args[0]].affine;
    default:
      return false;
  }
}

}  // namespace

bool Term::operator==(const Term& other) const {
  return head_bits(*this) == head_bits(other) && args == other.args &&
         std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(other.value);
}

std::size_t Graph::Hash::operator()(const Term& term) const {
  constexpr std::uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  std::uint64_t hash = head_bits(term) * kMultiplier ^ std::bit_cast<std::uint64_t>(term.value);
  for (Id arg : term.args) hash = (std::rotl(hash, 23) ^ std::uint32_t(arg)) * kMultiplier;
  return hash;
}

Node Graph::describe(const Term& term) const {
  Node node{term, variation(*this, term), is_positive(*this, term)};
  node.affine = node.is_data() || is_affine(*this, term);
  return node;
}

Id Graph::intern(const Term& term) {
  watch::tick();
  if (const auto found = known_.find(term); found != known_.end()) return found->second;
  if (size() == kMaxNodes) {
    throw std::length_error("the model is too large: with its derivatives it has over " +
                            std::to_string(kMaxNodes) + " operations");
  }
  if ((term.op == Op::variable || term.kind() == OpKind::binder) && term.index >= kMaxLevels) {
    throw std::length_error("the model nests more than " + std::to_string(kMaxLevels) +
                            " integrals and quantiles; give its families their log-CDF and quantile");
  }
  nodes_.push_back(describe(term));
  return known_[term] = size() - 1;
}

std::string Graph::fingerprint() const {
  std::string bytes;
  const auto append = [&](const auto& field) {
    bytes.append(reinterpret_cast<const char*>(&field), sizeof field);
  };
  for (const Node& node : nodes_) {
    append(head_bits(node));
    append(node.args);
    append(node.value);
  }
  return bytes;
}

}  // namespace wilks::graph

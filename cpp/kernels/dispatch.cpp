// Chooses the instruction set and looks kernels up in its table.
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/kernels.hpp"
#include "kernels/table.hpp"

namespace wilks::kernels {
namespace {

struct InstructionSet {
  const char* name;
  Table (*table)();
};

// Best first. The compiler's checks include the operating system's support for the wide registers.
std::vector<InstructionSet> supported_sets() {
  std::vector<InstructionSet> sets;
#ifdef WILKS_X86
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512cd")) {
      sets.push_back({"avx512", avx512::table});
    }
    sets.push_back({"avx2", avx2::table});
  }
#endif
  sets.push_back({"baseline", baseline::table});
  return sets;
}

InstructionSet choose_set() {
  const std::vector<InstructionSet> sets = supported_sets();
  const char* forced = std::getenv("WILKS_ISA");
  if (forced == nullptr || *forced == '\0') return sets.front();
  std::string choices;
  for (const InstructionSet& set : sets) {
    if (std::string_view(set.name) == forced) return set;
    choices += (choices.empty() ? "" : ", ") + std::string(set.name);
  }
  throw std::invalid_argument("WILKS_ISA=" + std::string(forced) +
                              " is not an instruction set of this processor; unset it or choose from " +
                              choices);
}

const InstructionSet& active_set() {
  static const InstructionSet set = choose_set();
  return set;
}

const Table& active_table() {
  static const Table table = active_set().table();
  return table;
}

template <class Kernel>
const Kernel* find_in(std::span<const Kernel> kernels, std::string_view name) {
  for (const Kernel& kernel : kernels) {
    if (name == kernel.name) return &kernel;
  }
  return nullptr;
}

[[noreturn]] void fail_unknown(const std::string& kind, std::string_view name) {
  throw std::invalid_argument("there is no " + kind + " kernel named '" + std::string(name) + "'");
}

}  // namespace

const MapKernel& find_map(std::string_view name) {
  for (std::span<const MapKernel> group : active_table().maps) {
    if (const MapKernel* kernel = find_in(group, name)) return *kernel;
  }
  fail_unknown("map", name);
}

Jet find_jet(std::string_view name) {
  if (const JetKernel* kernel = find_in(active_table().jets, name)) return kernel->run;
  fail_unknown("jet", name);
}

Reduce find_reduce(std::string_view name) {
  if (const ReduceKernel* kernel = find_in(active_table().reductions, name)) return kernel->run;
  fail_unknown("reduction", name);
}

double sum(const double* a, int n) {
  static const Reduce kernel = find_reduce("sum");
  return kernel(a, nullptr, nullptr, n);
}

double dot(const double* a, const double* b, int n) {
  static const Reduce kernel = find_reduce("dot");
  return kernel(a, b, nullptr, n);
}

double least(const double* a, int n) {
  static const Reduce kernel = find_reduce("min");
  return kernel(a, nullptr, nullptr, n);
}

double greatest(const double* a, int n) {
  static const Reduce kernel = find_reduce("max");
  return kernel(a, nullptr, nullptr, n);
}

const MatrixKernels& matrix_kernels() { return active_table().matrices; }

const Wideners& wideners() { return active_table().wideners; }

const char* instruction_set() { return active_set().name; }

}  // namespace wilks::kernels

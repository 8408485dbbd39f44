// The table of this build.
#include "kernels/table.hpp"

#include "kernels/isa/groups.hpp"

namespace wilks::kernels::WILKS_ISA {

// A new jet is declared here and gets a line in kJets.
using JetFunction = std::remove_pointer_t<Jet>;
JetFunction log1p_ratio_jet;

constexpr JetKernel kJets[] = {
    {"log1p_ratio", log1p_ratio_jet},
};

Table table() { return {{arithmetic_maps(), function_maps()}, kJets, reductions(), widen_rows}; }

}  // namespace wilks::kernels::WILKS_ISA

// The table of this build.
#include "kernels/table.hpp"

#include "kernels/isa/groups.hpp"

namespace wilks::kernels::WILKS_ISA {

// A new jet is declared here and gets a line in kJets.
using JetFunction = std::remove_pointer_t<Jet>;
JetFunction gammaln_jet;
JetFunction stirling_error_jet;
JetFunction log1p_ratio_jet;
JetFunction expm1_ratio_jet;
JetFunction log_ndtr_jet;
JetFunction log_ndtr_scaled_jet;
JetFunction log_i0e_jet;
JetFunction log_gamma_lower_jet;
JetFunction log_gamma_upper_jet;
JetFunction log_beta_lower_jet;
JetFunction log_zeta_jet;

constexpr JetKernel kJets[] = {
    {"gammaln", gammaln_jet},
    {"stirling_error", stirling_error_jet},
    {"log1p_ratio", log1p_ratio_jet},
    {"expm1_ratio", expm1_ratio_jet},
    {"log_ndtr", log_ndtr_jet},
    {"log_ndtr_scaled", log_ndtr_scaled_jet},
    {"log_i0e", log_i0e_jet},
    {"log_gamma_lower", log_gamma_lower_jet},
    {"log_gamma_upper", log_gamma_upper_jet},
    {"log_beta_lower", log_beta_lower_jet},
    {"log_zeta", log_zeta_jet},
};

Table table() { return {{arithmetic_maps(), function_maps()}, kJets, reductions(), wideners(), matrices()}; }

}  // namespace wilks::kernels::WILKS_ISA

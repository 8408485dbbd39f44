#include "engine/frame.hpp"

#include <algorithm>

#include "watch/watch.hpp"

namespace wilks::engine {

using Kind = Step::Kind;

Frame::Frame(const Program& program, double* scalars)
    : program_(program),
      scalars_(scalars),
      registers_(program.registers),
      arrays_(program.columns + program.registers),
      states_(program.calls.size()) {
  for (int k = 0; k < program.registers; ++k) arrays_[program.columns + k] = registers_[k];
}

void Frame::call(int index, int n) {
  const CallSite& site = program_.calls[index];
  call_args_.clear(), call_outs_.clear();
  for (Operand arg : site.args) call_args_.push_back(at(arg));
  for (Operand out : site.outs) call_outs_.push_back(at(out));
  site.call->run(states_[index], call_outs_.data(), call_args_.data(), n);
}

void Frame::run_scalars(const std::vector<Step>& steps) {
  double* const s = scalars_;
  for (const Step& step : steps) {
    const int out = ~step.out, a = ~step.args[0], b = ~step.args[1];
    switch (step.kind) {
      case Kind::add:
        s[out] = s[a] + s[b];
        break;
      case Kind::subtract:
        s[out] = s[a] - s[b];
        break;
      case Kind::multiply:
        s[out] = s[a] * s[b];
        break;
      case Kind::divide:
        s[out] = s[a] / s[b];
        break;
      case Kind::negative:
        s[out] = -s[a];
        break;
      case Kind::call:
        call(step.out, 1);
        break;
      default:
        step.map(s + out, s + a, s + b, s + ~step.args[2], 1);
    }
  }
}

const double* const* Frame::run_rows(const Pass& pass, int n, const double* weights, double* totals) {
  watch::tick();
  for (const Step& step : pass.steps) {
    const double *a = at(step.args[0]), *b = at(step.args[1]), *c = at(step.args[2]);
    switch (step.kind) {
      case Kind::sum:
        totals[step.out] += weights       ? step.reduce_weighted(weights, a, b, n)
                            : step.reduce ? step.reduce(a, b, c, n)
                                          : n;
        break;
      case Kind::min:
        totals[step.out] = std::min(totals[step.out], step.reduce(a, b, c, n));
        break;
      case Kind::max:
        totals[step.out] = std::max(totals[step.out], step.reduce(a, b, c, n));
        break;
      case Kind::call:
        call(step.out, n);
        break;
      case Kind::fill:
        std::fill_n(at(step.out), n, *a);
        break;
      default:
        step.map(at(step.out), a, b, c, n);
    }
  }
  outputs_.clear();
  for (Operand output : pass.outputs) outputs_.push_back(at(output));
  return outputs_.data();
}

}  // namespace wilks::engine

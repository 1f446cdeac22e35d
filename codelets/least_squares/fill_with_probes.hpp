#pragma once

#include "codelets/costs.hpp"
#include "kernels/least_squares/least_squares.hpp"

namespace eigentile::codelets {

/// The starting vectors of a power method.
template <class T>
struct FillWithProbes {
  static Cost cost(Out<T> probes) { return pass_cost(probes); }

  static void run(const auto& context, Out<T> probes) { kernels::fill_with_probes<T>(context, probes); }
};

}  // namespace eigentile::codelets

#pragma once

#include "codelets/costs.hpp"
#include "kernels/least_squares/least_squares.hpp"

namespace eigentile::codelets {

/// Multiplies by the pseudo-inverse of as many singular values as the rank, without those up to `cutoff`
/// times the largest.
template <class T>
struct DivideByValues {
  static Cost cost(In<double>, In<kernels::RankDecision>, double, InOut<T> c) { return pass_cost(c, 2); }

  static void run(const auto& context, In<double> values, In<kernels::RankDecision> decision, double cutoff,
                  InOut<T> c) {
    kernels::divide_by_values(context, values, decision, cutoff, c);
  }
};

}  // namespace eigentile::codelets

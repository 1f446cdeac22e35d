#pragma once

#include "codelets/costs.hpp"
#include "kernels/least_squares/least_squares.hpp"

namespace eigentile::codelets {

/// Copies the real parts of a square block's diagonal.
template <class T>
struct CopyDiagonal {
  static Cost cost(In<T>, Out<double> diagonal) { return pass_cost(diagonal, 2); }

  static void run(const auto& context, In<T> a, Out<double> diagonal) {
    kernels::copy<T, double>(context, kernels::diagonal_of<T>(a), diagonal);
  }
};

/// Finds the rank of a least-squares problem, and chooses its method.
struct DecideRank {
  static Cost cost(kernels::RankRule, In<double> values, In<double>, In<double>, In<double>, In<double>,
                   In<double>, Out<kernels::RankDecision>, Out<Index>) {
    return pass_cost(values);
  }

  static void run(const auto& context, kernels::RankRule rule, In<double> values,
                  In<double> normalized_values, In<double> diagonal, In<double> largest, In<double> norms,
                  In<double> magnitudes, Out<kernels::RankDecision> decision, Out<Index> rank) {
    kernels::decide_rank(context, rule, {values, normalized_values, diagonal, largest, {norms, magnitudes}},
                         decision, rank);
  }
};

}  // namespace eigentile::codelets

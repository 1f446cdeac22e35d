#pragma once

#include "codelets/costs.hpp"
#include "kernels/least_squares/least_squares.hpp"

namespace eigentile::codelets {

/// Where that is the method, takes the solution by substitution in place of that through the SVD. It is
/// scaled by the magnitudes of the right-hand sides over those of the matrix's columns, which may both be
/// empty.
template <class T>
struct PreferSubstitution {
  static Cost cost(In<kernels::RankDecision>, In<T>, In<double>, In<double>, InOut<T> x) {
    return pass_cost(x, 3);
  }

  static void run(const auto& context, In<kernels::RankDecision> decision, In<T> substituted,
                  In<double> of_sides, In<double> of_columns, InOut<T> x) {
    using kernels::Per;
    kernels::prefer_substitution(context, decision, substituted,
                                 {{of_sides, Per::column}, {of_columns, Per::row}}, x);
  }
};

}  // namespace eigentile::codelets

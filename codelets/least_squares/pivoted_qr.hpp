// The two steps of kernels/least_squares/pivoted_qr.hpp. They return at once unless that is the method, so
// their costs are those of the usual case.
#pragma once

#include "codelets/costs.hpp"
#include "kernels/least_squares/least_squares.hpp"

namespace eigentile::codelets {

template <class T>
struct FactorPivoted {
  static Cost cost(In<kernels::RankDecision> decision, InOut<T>, In<double>, In<double>, Out<T>, Out<T>,
                   Out<Index>, InOut<Index>) {
    return pass_cost(decision);
  }

  static void run(const auto& context, In<kernels::RankDecision> decision, InOut<T> a, In<double> norms,
                  In<double> magnitudes, Out<T> row_space, Out<T> taus, Out<Index> order, InOut<Index> rank) {
    kernels::factor_pivoted<T>(context, decision, {a, norms, magnitudes, row_space, taus, order}, rank);
  }
};

template <class T>
struct FitPivoted {
  static Cost cost(In<kernels::RankDecision> decision, In<T>, In<double>, In<double>, In<T>, In<T>, In<Index>,
                   In<Index>, In<T>, In<double>, InOut<T>) {
    return pass_cost(decision);
  }

  static void run(const auto& context, In<kernels::RankDecision> decision, In<T> a, In<double> norms,
                  In<double> magnitudes, In<T> row_space, In<T> taus, In<Index> order, In<Index> rank,
                  In<T> c, In<double> of_sides, InOut<T> x) {
    kernels::fit_pivoted<T>(context, decision, {a, norms, magnitudes, row_space, taus, order}, rank, c,
                            of_sides, x);
  }
};

/// The same task without its CUDA implementation.
template <class Codelet>
struct OnCpu : Codelet {
  static void run(const CpuContext& context, const auto&... arguments) {
    Codelet::run(context, arguments...);
  }
};

}  // namespace eigentile::codelets

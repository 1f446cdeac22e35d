#pragma once

#include "codelets/costs.hpp"
#include "kernels/spectrum/functions.hpp"

namespace eigentile::codelets {

/// The rank or the condition number, from sorted values. The result that is not wanted is empty.
template <class R>
struct Summarize {
  static Cost cost(kernels::Cutoff, In<R> values, Out<Index>, Out<R>) { return pass_cost(values); }

  static void run(const auto& context, kernels::Cutoff cutoff, In<R> values, Out<Index> rank,
                  Out<R> condition) {
    kernels::summarize<R>(context, {cutoff, values, rank, condition});
  }
};

}  // namespace eigentile::codelets

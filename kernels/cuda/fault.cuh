#pragma once

#include <eigentile/context.hpp>

namespace eigentile::kernels {

/// The first fault stands: the kernels queued behind it meet its garbage, and would blame the input.
__device__ inline void report(Fault* word, Fault fault) {
  if (*word == Fault::none) *word = fault;
}

}  // namespace eigentile::kernels

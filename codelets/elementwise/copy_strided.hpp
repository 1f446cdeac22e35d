#pragma once

#include <eigentile/cost.hpp>

#include "kernels/elementwise/strided_copy.hpp"

namespace eigentile::codelets {

/// Copies between memory that no tile covers. It must run where that memory is.
struct CopyStrided {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a task stores these types
  static Cost cost(std::vector<kernels::StridedCopy> copies) {
    Cost cost{.gpu_steps = static_cast<double>(copies.size())};
    for (const kernels::StridedCopy& copy : copies)
      cost.bytes += 2 * static_cast<double>(copy.entries()) * static_cast<double>(copy.element_size);
    return cost;
  }

  static void run(const auto& context, const std::vector<kernels::StridedCopy>& copies) {
    for (const kernels::StridedCopy& copy : copies) kernels::copy_strided(context, copy);
  }
};

}  // namespace eigentile::codelets

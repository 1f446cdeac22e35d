#pragma once

#include <eigentile/cost.hpp>

#include "kernels/batch/failures.hpp"

namespace eigentile::codelets::batch {

/// Works on memory that no tile covers. It must run where that memory is.
struct MarkFailures {
  static Cost cost(const kernels::batch::Failures& failures) {
    return {.bytes = static_cast<double>(failures.count) * sizeof(Status)};
  }

  static void run(const auto& context, const kernels::batch::Failures& failures) {
    kernels::batch::mark_failures(context, failures);
  }
};

}  // namespace eigentile::codelets::batch

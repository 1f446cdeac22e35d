#pragma once

#include <memory>

#include "codelets/costs.hpp"
#include "kernels/batch/solvers.hpp"

namespace eigentile::codelets::batch {

/// Sets a word of pinned memory if any member has failed, which spares the host a download of the statuses.
struct FlagFailures {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a task keeps its parameters by value
  static Cost cost(std::shared_ptr<Fault>, In<Status> statuses) { return pass_cost(statuses); }

  static void run(const auto& context, const std::shared_ptr<Fault>& flag, In<Status> statuses) {
    kernels::batch::flag_failures(context, statuses, flag.get());
  }
};

}  // namespace eigentile::codelets::batch

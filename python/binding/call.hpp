#pragma once

#include <eigentile/detail/distributed.hpp>
#include <functional>

#include "module.hpp"

namespace eigentile::python {

struct Ranks {
  detail::RanksPtr pointer;
};

/// Those among which this thread's batches and lists are divided.
std::optional<Ranks>& dividing_ranks();

/// Ctrl-C stops the operations that get this Execution. An exception of a signal handler replaces the
/// action's.
void run_without_gil(const std::function<void(const Execution&)>& action);

}  // namespace eigentile::python

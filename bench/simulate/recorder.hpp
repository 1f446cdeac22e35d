// Stands in for the process's GPUs. The planner, the placement and the coherence of tiles run as ever, but
// nothing is computed or copied: it is only written down.
#pragma once

#include <functional>
#include <memory>

#include "bench/simulate/script.hpp"
#include "bench/simulate/task_times.hpp"

namespace eigentile::simulate {

inline constexpr int most_gpus = 8;

/// Before the first call of the library, as they also say what the GPUs are.
void use_task_times(TaskTimes times);

/// Addresses that no memory backs.
std::shared_ptr<void> reserve_addresses(std::size_t bytes);

/// `call` must not look at its results, which have no memory behind them.
Script record(int gpus, const Link& link, const std::function<void()>& call);

}  // namespace eigentile::simulate

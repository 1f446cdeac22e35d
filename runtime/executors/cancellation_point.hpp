#pragma once

namespace eigentile::runtime {

/// For a task on a CPU that may run for long: throws if its operation has been cancelled, or has failed.
void cancellation_point();

}  // namespace eigentile::runtime

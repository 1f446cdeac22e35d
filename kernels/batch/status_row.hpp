#pragma once

#include <atomic>
#include <eigentile/context.hpp>
#include <eigentile/status.hpp>

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels::batch {

/// A status for each member of a chunk.
struct StatusRow {
  Status* each;
  /// Unless null, a word of pinned memory that any failure sets, so that the host need not download the row.
  Fault* flag = nullptr;
  /// Unless null, marks the members whose results and status `svd` is to leave as they are.
  const bool* settled = nullptr;

  constexpr bool is_settled(Index k) const { return settled != nullptr && settled[k]; }
  constexpr Status operator[](Index k) const { return each[k]; }

  EIGENTILE_HOST_DEVICE void set(Index k, Status status) const {
    each[k] = status;
    if (status == Status::ok || flag == nullptr) return;
    const auto fault = static_cast<Fault>(status);
#ifdef __CUDA_ARCH__
    *flag = fault;
#else
    std::atomic_ref(*flag).store(fault);
#endif
  }
};

}  // namespace eigentile::kernels::batch

#pragma once

#include <cusolverDn.h>

#include <eigentile/error.hpp>
#include <string>

namespace eigentile::kernels {

inline void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw ResourceError("cuSOLVER failed with status " + std::to_string(status));
}

}  // namespace eigentile::kernels

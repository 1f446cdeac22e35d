// Pointers and status codes of calls into the CUDA libraries.
#pragma once

#include <cuComplex.h>
#include <cuda_runtime_api.h>

#include <eigentile/error.hpp>
#include <string>

#include "bench/rivals/vendor.hpp"

namespace eigentile::bench::gpu {

/// The same address, with CUDA's name for the element type.
template <Scalar T>
auto* native(T* data) {
  using Native = decltype(by_prefix<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));
  return reinterpret_cast<Native*>(data);
}

inline void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) throw ResourceError(std::string(call) + ": " + cudaGetErrorString(status));
}

/// For cuBLAS and cuSOLVER, whose success is zero too.
template <class Status>
void check(Status status, const char* call) {
  if (status != Status{}) {
    throw ResourceError(std::string(call) + " returned status " + std::to_string(static_cast<int>(status)));
  }
}

inline void wait_for(const char* call) { check(cudaDeviceSynchronize(), call); }

}  // namespace eigentile::bench::gpu

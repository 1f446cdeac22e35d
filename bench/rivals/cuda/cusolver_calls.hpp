// cuSOLVER's handle, workspaces and timed calls.
#pragma once

#include <cusolverDn.h>

#include <algorithm>
#include <cstddef>

#include "bench/rivals/cuda/calls.hpp"
#include "bench/rivals/cuda/gpu.hpp"

namespace eigentile::bench::gpu {

template <class T>
constexpr cudaDataType type_of = by_prefix<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);

/// Neither this nor `params` is ever destroyed: at exit, CUDA may have shut down first.
inline cusolverDnHandle_t handle() {
  static cusolverDnHandle_t handle = nullptr;
  if (handle == nullptr) check(cusolverDnCreate(&handle), "cusolverDnCreate");
  return handle;
}

inline cusolverDnParams_t params() {
  static cusolverDnParams_t params = nullptr;
  if (params == nullptr) check(cusolverDnCreateParams(&params), "cusolverDnCreateParams");
  return params;
}

inline cusolverEigMode_t job(bool with_vectors) {
  return with_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

/// Never null, even if no bytes are asked for.
template <class T>
Matrix<T> workspace(std::size_t size, Device device) {
  return {std::max<Index>(1, static_cast<Index>(size)), 1, device};
}

/// Times `routine(info)` until the GPU has finished it. There is an info for each of `count` members.
template <class Routine>
TimedCall timed(const char* name, const Routine& routine, Index count = 1) {
  const Matrix<int> zeros(count, 1);
  std::ranges::fill(zeros, 0);
  return [name, routine, info = zeros.to(Device::gpu())](Stopwatch& watch) {
    watch.time([&] {
      check(routine(info.data()), name);
      wait_for(name);
    });
    for (const int each : info.to(Device::host())) check_info(each, name);
  };
}

/// The generic routines and their queries start with the same `arguments`, and differ in what follows.
template <class Query, class Routine, class... Arguments>
TimedCall with_workspace(const char* name, Query query, Routine routine, Arguments... arguments) {
  std::size_t gpu_bytes = 0;
  std::size_t host_bytes = 0;
  check(query(handle(), params(), arguments..., &gpu_bytes, &host_bytes), name);
  const auto on_gpu = workspace<std::byte>(gpu_bytes, Device::gpu());
  const auto on_host = workspace<std::byte>(host_bytes, Device::host());
  return timed(name, [=](int* info) {
    return routine(handle(), params(), arguments..., on_gpu.data(), gpu_bytes, on_host.data(), host_bytes,
                   info);
  });
}

}  // namespace eigentile::bench::gpu

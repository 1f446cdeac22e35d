#include "runtime/gpu/cuda/hardware.hpp"

#include <algorithm>

namespace eigentile::runtime {
namespace {

int attribute(cudaDeviceAttr name, int ordinal) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, name, ordinal), "reading a GPU's attributes");
  return value;
}

MemorySource cuda_source(CUcontext context, cudaError_t (*allocate)(void**, std::size_t),
                         cudaError_t (*release)(void*)) {
  return {[=](std::size_t bytes) -> void* {
            const ScopedContext current(context);
            void* memory = nullptr;
            const cudaError_t status = allocate(&memory, bytes);
            if (status != cudaErrorMemoryAllocation) check(status, "allocating memory");
            if (status != cudaSuccess) cudaGetLastError();
            return memory;
          },
          [=](void* memory, std::size_t) {
            const ScopedContext current(context);
            release(memory);
          }};
}

}  // namespace

GpuLimits limits_of(const GpuInfo& info) {
  return {info.multiprocessors, attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, info.ordinal),
          info.compute_capability, attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, info.ordinal) <= 2};
}

GpuSpeed nominal_speed(const GpuInfo& info) {
  const int streams = info.compute_capability <= 80 ? 64 : 128;
  const double single = 2e3 * streams * info.multiprocessors * attribute(cudaDevAttrClockRate, info.ordinal);
  const int ratio = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, info.ordinal);
  const double bandwidth = 2e3 / 8 * attribute(cudaDevAttrMemoryClockRate, info.ordinal) *
                           attribute(cudaDevAttrGlobalMemoryBusWidth, info.ordinal);
  return {single, single / std::max(ratio, 1), bandwidth};
}

bool are_on_nvlink(int ordinal, int peer) {
  // CUDA does not name the link, but only NVLink carries atomic operations.
  int is_nvlink = 0;
  check(cudaDeviceGetP2PAttribute(&is_nvlink, cudaDevP2PAttrNativeAtomicSupported, ordinal, peer),
        "asking for the link between two GPUs");
  return is_nvlink != 0;
}

std::size_t free_memory_of(CUcontext context) {
  const ScopedContext current(context);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for the free memory");
  return free;
}

MemorySource device_memory(CUcontext context) {
  MemorySource source = cuda_source(context, cudaMalloc, cudaFree);
  source.bytes_free = [context] { return free_memory_of(context); };
  return source;
}

MemorySource pinned_memory(CUcontext context) { return cuda_source(context, cudaMallocHost, cudaFreeHost); }

}  // namespace eigentile::runtime

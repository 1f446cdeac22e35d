#include <map>
#include <mutex>
#include <stdexcept>

#include "kernels/cuda/launch.cuh"

namespace eigentile::kernels {
namespace {

__global__ void empty_kernel() {}

}  // namespace

int usable_capability(const CudaContext& context) {
  // The GPU's own capability decides which code it loads.
  thread_local std::pair<int, int> device_and_code{-1, 0};
  int device = 0;
  check(cudaGetDevice(&device));
  if (device != device_and_code.first) {
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, empty_kernel));
    device_and_code = {device, attributes.ptxVersion};
  }
  return std::min(device_and_code.second, context.limits().compute_capability);
}

void launch_rows(const CudaContext& context, const void* kernel, Grid grid, Index members, void** arguments) {
  if (grid.blocks == 0) return;
  if (members != members_of(context))
    throw std::logic_error("a kernel without MemberOffsets is launched in lock-step");
  allow_shared_bytes(kernel, grid.shared_bytes);
  const dim3 blocks(static_cast<unsigned>(grid.blocks), static_cast<unsigned>(members));
  check(grid.cooperative
            ? cudaLaunchCooperativeKernel(kernel, blocks, grid.threads, arguments, grid.shared_bytes,
                                          context.stream())
            : cudaLaunchKernel(kernel, blocks, grid.threads, arguments, grid.shared_bytes, context.stream()));
}

void set_to_zero(const CudaContext& context, void* memory, std::size_t bytes) {
  const detail::Lockstep* const lockstep = context.lockstep();
  check(lockstep == nullptr || bytes == 0 ? cudaMemsetAsync(memory, 0, bytes, context.stream())
                                          : cudaMemset2DAsync(memory, lockstep->stride_at(memory), 0, bytes,
                                                              lockstep->members(), context.stream()));
}

void allow_shared_bytes(const void* kernel, std::size_t bytes) {
  if (bytes == 0) return;
  static std::mutex mutex;
  static auto& limits = *new std::map<std::pair<int, const void*>, std::size_t>;
  int device = 0;
  check(cudaGetDevice(&device));
  const std::lock_guard lock(mutex);
  std::size_t& limit = limits[{device, kernel}];
  if (bytes <= limit) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes)));
  limit = bytes;
}

}  // namespace eigentile::kernels

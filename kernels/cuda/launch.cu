#include <map>
#include <mutex>

#include "kernels/cuda/launch.cuh"

namespace eigentile::kernels {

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

#include "runtime/gpu/cuda/copies.hpp"

#include <limits>

namespace eigentile::runtime {
namespace {

bool is_between_gpus(const StridedCopy& copy) {
  return copy.target.gpu != nullptr && copy.source.gpu != nullptr && copy.target.gpu != copy.source.gpu;
}

cudaError_t copy_run(const StridedCopy& copy, std::size_t k, std::size_t bytes, cudaStream_t stream) {
  void* target = static_cast<std::byte*>(copy.target.data) + k * copy.target.pitch;
  const void* source = static_cast<std::byte*>(copy.source.data) + k * copy.source.pitch;
  if (!is_between_gpus(copy)) return cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream);
  return cudaMemcpyPeerAsync(target, copy.target.gpu->ordinal(), source, copy.source.gpu->ordinal(), bytes,
                             stream);
}

cudaError_t copy_runs(const StridedCopy& copy, cudaStream_t stream) {
  const auto& [target, source, bytes, count] = copy;
  if (!is_between_gpus(copy)) {
    return cudaMemcpy2DAsync(target.data, target.pitch, source.data, source.pitch, bytes, count,
                             cudaMemcpyDefault, stream);
  }
  cudaMemcpy3DPeerParms parameters{};
  parameters.srcPtr = {source.data, source.pitch, bytes, count};
  parameters.srcDevice = source.gpu->ordinal();
  parameters.dstPtr = {target.data, target.pitch, bytes, count};
  parameters.dstDevice = target.gpu->ordinal();
  parameters.extent = {bytes, count, 1};
  return cudaMemcpy3DPeerAsync(&parameters, stream);
}

}  // namespace

void copy_async(const StridedCopy& copy, cudaStream_t stream) {
  constexpr std::size_t largest_pitch = std::numeric_limits<int>::max();
  const char* action = "copying a tile";
  if (copy.count == 1 || (copy.bytes == copy.source.pitch && copy.bytes == copy.target.pitch)) {
    check(copy_run(copy, 0, copy.bytes * copy.count, stream), action);
  } else if (std::max(copy.source.pitch, copy.target.pitch) > largest_pitch) {
    for (std::size_t k = 0; k < copy.count; ++k) check(copy_run(copy, k, copy.bytes, stream), action);
  } else {
    check(copy_runs(copy, stream), action);
  }
}

void enable_peer_access(int ordinal, int peer) {
  int possible = 0;
  check(cudaDeviceCanAccessPeer(&possible, ordinal, peer), "asking for peer access");
  // The host program may have enabled it already, or used up the peers that a device can have.
  if (possible != 0 && cudaDeviceEnablePeerAccess(peer, 0) != cudaSuccess) cudaGetLastError();
}

}  // namespace eigentile::runtime

#include <cuda_runtime.h>

// Also checks that nvcc compiles the public headers, as it does in a program with kernels of its own.
#include <eigentile/eigentile.hpp>

#include "tests/solvers/occupy.hpp"

namespace eigentile::test {
namespace {

/// A state that is not zero never becomes so, which the compiler cannot know.
__global__ void spin_kernel(unsigned* never_written) {
  unsigned state = blockIdx.x + 1;
  for (int step = 0; step < 1 << 24; ++step) state = (state ^ state >> 7) * 2654435761U;
  if (state == 0) *never_written = 1;
}

template <class... Parameters>
cudaError_t launch_alone(void (*kernel)(Parameters...), int blocks, cudaStream_t stream,
                         Parameters... arguments) {
  const void* function = reinterpret_cast<const void*>(kernel);
  int bytes = 0;
  cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
  cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  void* addresses[] = {&arguments...};
  return cudaLaunchKernel(function, blocks, 1, addresses, bytes, stream);
}

}  // namespace

cudaError_t occupy(int multiprocessors, cudaStream_t stream) {
  return launch_alone(spin_kernel, multiprocessors, stream, static_cast<unsigned*>(nullptr));
}

}  // namespace eigentile::test

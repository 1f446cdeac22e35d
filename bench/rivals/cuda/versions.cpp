#include <cusolverDn.h>

#include "bench/rivals/cuda/calls.hpp"
#include "bench/rivals/cuda/gpu.hpp"

namespace eigentile::bench::gpu {
namespace {

/// Zero is how the runtime says that there is no driver.
std::string cuda_version(cudaError_t (*get)(int*)) {
  int version = 0;
  if (get(&version) != cudaSuccess || version == 0) return "unavailable";
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

std::string cusolver_property(libraryPropertyType property) {
  int value = 0;
  check(cusolverGetProperty(property, &value), "cusolverGetProperty");
  return std::to_string(value);
}

}  // namespace

std::string versions() {
  return "CUDA " + cuda_version(cudaRuntimeGetVersion) + ", driver " + cuda_version(cudaDriverGetVersion) +
         ", cuSOLVER " + cusolver_property(MAJOR_VERSION) + "." + cusolver_property(MINOR_VERSION) + "." +
         cusolver_property(PATCH_LEVEL);
}

}  // namespace eigentile::bench::gpu

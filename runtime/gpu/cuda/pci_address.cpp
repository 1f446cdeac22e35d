#include "runtime/gpu/pci_address.hpp"

#include <cuda_runtime_api.h>

#include <array>
#include <cctype>

namespace eigentile::runtime {

std::string gpu_pci_address(int ordinal) {
  std::array<char, 32> text{};
  if (cudaDeviceGetPCIBusId(text.data(), text.size(), ordinal) != cudaSuccess) {
    cudaGetLastError();
    return {};
  }
  for (char& letter : text) letter = static_cast<char>(std::tolower(letter));
  return text.data();
}

}  // namespace eigentile::runtime

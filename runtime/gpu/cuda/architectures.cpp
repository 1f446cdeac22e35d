#include "runtime/gpu/cuda/architectures.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>

#include "runtime/os/text.hpp"

namespace eigentile::runtime {

bool has_code_for(std::string_view architectures, int compute_capability, bool driver_compiles_ptx) {
  return std::ranges::any_of(split_at(',', architectures), [&](std::string_view name) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    const auto built_for = parse_number<int>(name.substr(0, digits));
    // CMake has left the choice to the compiler's flags.
    if (!built_for) return true;
    const std::string_view suffix = name.substr(digits);
    // Machine code runs within its major version, and PTX on any later GPU. But "90a" is for that very
    // version, and "100f" for its family.
    const bool same_major = compute_capability / 10 == *built_for / 10;
    if (suffix.starts_with('a') ? compute_capability != *built_for : compute_capability < *built_for)
      return false;
    if (same_major && !suffix.ends_with("-virtual")) return true;
    return driver_compiles_ptx && !suffix.ends_with("-real") && (same_major || !suffix.starts_with('f'));
  });
}

std::optional<std::string> why_no_code_for(int compute_capability) {
  constexpr std::string_view built = EIGENTILE_CUDA_ARCHITECTURES;
  if (has_code_for(built, compute_capability, false)) return std::nullopt;
  const std::string fact = "has compute capability " + std::to_string(compute_capability / 10) + "." +
                           std::to_string(compute_capability % 10) + ", and this build ";
  const std::string remedy = "build with CUDAARCHS=" + std::to_string(compute_capability);
  if (!has_code_for(built, compute_capability, true))
    return fact + "has code only for " + std::string(built) + ": " + remedy;
  // A driver cannot compile the PTX of a newer toolkit.
  if (int version = 0; cudaDriverGetVersion(&version) == cudaSuccess && version >= CUDART_VERSION)
    return std::nullopt;
  return fact + "has only PTX for it, which the driver is too old to compile: update the driver, or " +
         remedy;
}

}  // namespace eigentile::runtime

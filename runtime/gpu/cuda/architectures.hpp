// Which GPUs the build's kernels run on. Asking CUDA would need a context on each.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace eigentile::runtime {

/// `architectures` are those of CMake's CUDA_ARCHITECTURES, with commas between them. The compute capability
/// is major times ten plus minor.
bool has_code_for(std::string_view architectures, int compute_capability, bool driver_compiles_ptx);

/// For this build and the installed driver: the rest of a sentence that begins with the GPU's name.
std::optional<std::string> why_no_code_for(int compute_capability);

}  // namespace eigentile::runtime

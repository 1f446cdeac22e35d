// The GPUs of a build without CUDA.
#include <eigentile/error.hpp>

#include "runtime/gpu/gpu.hpp"
#include "runtime/gpu/nvtx.hpp"
#include "runtime/gpu/pci_address.hpp"

namespace eigentile::runtime {

const GpuSurvey& survey_gpus() {
  static const auto& survey = *new GpuSurvey{.why_none = "this copy of eigentile was built without CUDA"};
  return survey;
}

std::optional<int> gpu_of_host_program() { return std::nullopt; }

Gpu& start_gpu(int ordinal) {
  throw ResourceError("cannot use GPU " + std::to_string(ordinal) + ": " + survey_gpus().why_none);
}

std::vector<Gpu*> started_gpus() { return {}; }

void nvtx::push(const char* /*name*/) noexcept {}
void nvtx::pop() noexcept {}
bool nvtx::tool_is_attached() noexcept { return false; }

std::string gpu_pci_address(int /*ordinal*/) { return {}; }

}  // namespace eigentile::runtime

#include "runtime/gpu/nvtx.hpp"

#include <nvtx3/nvToolsExt.h>

#include <cstdlib>

namespace eigentile::runtime::nvtx {
namespace {

nvtxDomainHandle_t domain() {
  static auto* const handle = nvtxDomainCreateA("eigentile");
  return handle;
}

}  // namespace

bool tool_is_attached() noexcept {
  // This is how NVTX itself finds a profiler.
  static const bool attached = std::getenv("NVTX_INJECTION64_PATH") != nullptr;
  return attached;
}

void push(const char* name) noexcept {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &attributes);
}

void pop() noexcept { nvtxDomainRangePop(domain()); }

}  // namespace eigentile::runtime::nvtx

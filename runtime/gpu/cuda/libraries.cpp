#include "runtime/gpu/cuda/libraries.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <unistd.h>

#include <eigentile/error.hpp>
#include <string>
#include <string_view>

namespace eigentile::runtime {
namespace {

/// Some variables let cuBLAS round to TF32, or emulate a type with fewer bits. Only its pedantic mode ignores
/// them, but that makes products in double precision a quarter slower, so it is not the default.
cublasMath_t math_mode_for_full_precision() {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const std::string_view name = setting.substr(0, setting.find('='));
    const bool lowers = name == "NVIDIA_TF32_OVERRIDE" ||
                        (name.starts_with("CUBLAS") && name.find("EMULAT") != std::string_view::npos);
    if (lowers && setting.substr(name.size()) != "=0") return CUBLAS_PEDANTIC_MATH;
  }
  return CUBLAS_DEFAULT_MATH;
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw ResourceError(std::string("cuBLAS did not start: ") + cublasGetStatusString(status));
}

}  // namespace

Libraries::Libraries() {
  check(cublasCreate(&cublas_));
  check(cublasSetMathMode(cublas_, math_mode_for_full_precision()));
}

cublasContext* Libraries::cublas(Stream stream, std::span<std::byte> workspace) {
  if (stream_of_cublas_ == stream && workspace_ == workspace.data()) return cublas_;
  stream_of_cublas_.reset();
  // In this order, as setting the stream resets the workspace.
  check(cublasSetStream(cublas_, stream));
  if (!workspace.empty()) check(cublasSetWorkspace(cublas_, workspace.data(), workspace.size()));
  stream_of_cublas_ = stream;
  workspace_ = workspace.data();
  return cublas_;
}

cusolverDnContext* Libraries::cusolver(Stream stream) {
  if ((cusolver_ == nullptr && cusolverDnCreate(&cusolver_) != CUSOLVER_STATUS_SUCCESS) ||
      cusolverDnSetStream(cusolver_, stream) != CUSOLVER_STATUS_SUCCESS) {
    cusolver_ = nullptr;
    throw ResourceError("cuSOLVER did not start");
  }
  return cusolver_;
}

void Libraries::unbind() noexcept {
  if (stream_of_cublas_) cublasSetStream(cublas_, nullptr);
  if (cusolver_ != nullptr) cusolverDnSetStream(cusolver_, nullptr);
  stream_of_cublas_.reset();
}

}  // namespace eigentile::runtime

#pragma once

#include <cstddef>
#include <eigentile/context.hpp>
#include <optional>
#include <span>

namespace eigentile::runtime {

/// A handle of cuBLAS and one of cuSOLVER, which last as long as the process. They are used with their GPU's
/// context current, by one thread at a time.
class Libraries {
 public:
  Libraries();

  /// Without a workspace cuBLAS uses its own, which is safe only if the handle keeps to one stream.
  cublasContext* cublas(Stream stream, std::span<std::byte> workspace = {});
  /// Made on first use, as it is slow to make and only users' codelets need it.
  cusolverDnContext* cusolver(Stream stream);
  /// Makes both forget their stream and workspace.
  void unbind() noexcept;

 private:
  cublasContext* cublas_ = nullptr;
  cusolverDnContext* cusolver_ = nullptr;
  std::optional<Stream> stream_of_cublas_;
  std::byte* workspace_ = nullptr;
};

}  // namespace eigentile::runtime

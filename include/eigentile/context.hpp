// What a codelet receives from the worker that runs it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <eigentile/device.hpp>
#include <eigentile/tile.hpp>

struct cublasContext;
struct cusolverDnContext;

namespace eigentile {

namespace detail {
class Lockstep;
}

class Context {
 public:
  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  /// Uninitialised memory on this device that lasts until the task has ended there.
  template <class T>
  Tile<T> scratch(Index rows, Index cols = 1) const {
    void* data = allocate(static_cast<std::size_t>(rows * cols) * sizeof(T));
    return {static_cast<T*>(data), rows, cols, std::max<Index>(rows, 1)};
  }

 private:
  virtual void* allocate(std::size_t bytes) const = 0;
};

/// A CPU core. Report a failure by throwing.
class CpuContext : public Context {};

/// What a kernel may count on when it sizes its grid and chooses its instructions.
struct GpuLimits {
  int multiprocessors = 0;
  /// The most that one block may ask for, in bytes.
  int shared_memory = 0;
  /// 90 for 9.0.
  int compute_capability = 0;
  /// Whether fp64 has half of fp32's rate. On most GPUs it has a 32nd or a 64th.
  bool has_fast_fp64 = false;
};

/// How a kernel fails its operation: it stores one of these through `CudaContext::fault()`.
enum class Fault : int {
  none,
  /// Becomes NonFiniteInput.
  non_finite,
  /// Becomes NumericalError.
  numerical,
  /// A bounded wait for another block ran out. Becomes ResourceError.
  stalled = 5,
  /// Becomes NotPositiveDefinite.
  not_positive_definite = 7,
  /// Becomes SingularMatrix.
  singular = 8,
};

/// A GPU. Queue work on `stream()` and return: do not wait for it.
class CudaContext : public Context {
 public:
  virtual Stream stream() const = 0;
  /// `cublasHandle_t`, bound to `stream()`.
  virtual cublasContext* cublas() const = 0;
  /// `cusolverDnHandle_t`, bound to `stream()`.
  virtual cusolverDnContext* cusolver() const = 0;
  virtual GpuLimits limits() const = 0;
  virtual Fault* fault() const = 0;
  /// Null except in the library's own solvers of a batch.
  virtual const detail::Lockstep* lockstep() const { return nullptr; }

  /// As `scratch`, but only for the kernels that are queued before the next call, which returns it again. So
  /// a step that a task repeats does not take more memory each time.
  std::byte* transient_scratch(std::size_t bytes) const {
    if (static_cast<Index>(bytes) > transient_.rows)
      transient_ = scratch<std::byte>(static_cast<Index>(bytes));
    return transient_.data;
  }

 private:
  mutable Tile<std::byte> transient_;
};

}  // namespace eigentile

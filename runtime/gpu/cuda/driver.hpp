// The few calls of CUDA's driver API that a guest needs, and the checking of CUDA's results.
//
// The runtime API cannot switch devices and back without making a context on the first.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <optional>

namespace eigentile::runtime {

/// Throws OutOfMemory or ResourceError, naming `action`.
void check(cudaError_t status, const char* action);

// These three leave CUDA's last error as it was.
/// Whether all that has been queued on the stream has ended.
bool is_idle(cudaStream_t stream);
/// False after an error that has cost CUDA its context.
bool is_working(cudaStream_t stream);
/// Throws if the work before the event has failed.
bool has_reached(cudaEvent_t event);

/// It does not wait for the default stream.
cudaStream_t make_stream(bool high_priority);

/// CUDA's id of the capture that the stream is part of, or zero.
unsigned long long capture_of(cudaStream_t stream);

/// Zero if either event is null.
double seconds_between(cudaEvent_t first, cudaEvent_t second);

CUcontext retain_primary_context(int ordinal);

/// See gpu_of_host_program.
std::optional<int> device_with_context();

/// Makes a context current on this thread, and then restores the one before.
///
/// Meanwhile the thread is in CUDA's relaxed capture mode. In the default mode, while any thread captures a
/// graph, allocating or waiting would fail and spoil that capture.
class ScopedContext {
 public:
  explicit ScopedContext(CUcontext context) noexcept;
  ScopedContext(const ScopedContext&) = delete;
  ScopedContext& operator=(const ScopedContext&) = delete;
  ~ScopedContext();

 private:
  bool pushed_;
  cudaStreamCaptureMode other_capture_mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace eigentile::runtime

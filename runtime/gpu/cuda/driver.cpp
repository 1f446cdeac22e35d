#include "runtime/gpu/cuda/driver.hpp"

#include <dlfcn.h>

#include <eigentile/error.hpp>
#include <string>

namespace eigentile::runtime {
namespace {

/// Not linked, so that the library loads on a machine without a driver. CUDA's runtime loads it.
void* loaded_driver() { return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD); }

struct Driver {
  void* library = loaded_driver();

  template <class Function>
  Function* find(const char* name) const {
    // As a linked call would, this finds a preloaded library's function first.
    void* preloaded = dlsym(RTLD_DEFAULT, name);
    return reinterpret_cast<Function*>(preloaded != nullptr ? preloaded : dlsym(library, name));
  }

  decltype(cuDeviceGet)* get_device = find<decltype(cuDeviceGet)>("cuDeviceGet");
  decltype(cuDeviceGetCount)* count_devices = find<decltype(cuDeviceGetCount)>("cuDeviceGetCount");
  decltype(cuDevicePrimaryCtxRetain)* retain =
      find<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  decltype(cuDevicePrimaryCtxGetState)* state =
      find<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState");
  CUresult (*query)(CUstream) = find<CUresult(CUstream)>("cuStreamQuery");
  CUresult (*query_event)(CUevent) = find<CUresult(CUevent)>("cuEventQuery");
  CUresult (*current_device)(CUdevice*) = find<CUresult(CUdevice*)>("cuCtxGetDevice");
  CUresult (*push)(CUcontext) = find<CUresult(CUcontext)>("cuCtxPushCurrent_v2");
  CUresult (*pop)(CUcontext*) = find<CUresult(CUcontext*)>("cuCtxPopCurrent_v2");
};

const Driver& driver() {
  static const Driver instance;
  return instance;
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // Or the host program's next check on this thread would find our error.
  cudaGetLastError();
  const std::string message = std::string("CUDA failed while ") + action + ": " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw ResourceError(message);
}

bool is_idle(cudaStream_t stream) { return driver().query(stream) == CUDA_SUCCESS; }

bool is_working(cudaStream_t stream) {
  const CUresult status = driver().query(stream);
  return status == CUDA_SUCCESS || status == CUDA_ERROR_NOT_READY;
}

bool has_reached(cudaEvent_t event) {
  const CUresult status = driver().query_event(event);
  // The two APIs number their errors alike.
  if (status != CUDA_ERROR_NOT_READY) check(static_cast<cudaError_t>(status), "running a task");
  return status == CUDA_SUCCESS;
}

cudaStream_t make_stream(bool high_priority) {
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest), "reading the stream priorities");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, high_priority ? highest : lowest),
        "making a stream");
  return stream;
}

unsigned long long capture_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  const cudaError_t error = cudaStreamGetCaptureInfo(stream, &status, &id);
  if (error == cudaErrorStreamCaptureImplicit) {
    cudaGetLastError();
    throw InvalidArgument(
        "the default stream cannot be used while a stream that waits for it is being captured");
  }
  check(error, "asking whether a stream is being captured");
  if (status == cudaStreamCaptureStatusNone) return 0;
  // A capture that has failed has no id, but its streams are still taken.
  return status == cudaStreamCaptureStatusActive ? id : ~0ULL;
}

double seconds_between(cudaEvent_t first, cudaEvent_t second) {
  float milliseconds = 0;
  if (first != nullptr && second != nullptr) cudaEventElapsedTime(&milliseconds, first, second);
  return milliseconds * 1e-3;
}

CUcontext retain_primary_context(int ordinal) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUresult status = driver().get_device(&device, ordinal);
  if (status == CUDA_SUCCESS) status = driver().retain(&context, device);
  check(static_cast<cudaError_t>(status), "making a context");
  return context;
}

std::optional<int> device_with_context() {
  if (loaded_driver() == nullptr) return std::nullopt;
  CUdevice device = 0;
  if (driver().current_device(&device) == CUDA_SUCCESS) return device;
  int count = 0;
  if (driver().count_devices(&count) != CUDA_SUCCESS) return std::nullopt;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    unsigned flags = 0;
    int active = 0;
    if (driver().get_device(&device, ordinal) == CUDA_SUCCESS &&
        driver().state(device, &flags, &active) == CUDA_SUCCESS && active != 0) {
      return ordinal;
    }
  }
  return std::nullopt;
}

ScopedContext::ScopedContext(CUcontext context) noexcept : pushed_(driver().push(context) == CUDA_SUCCESS) {
  if (pushed_) cudaThreadExchangeStreamCaptureMode(&other_capture_mode_);
}

ScopedContext::~ScopedContext() {
  if (!pushed_) return;
  cudaThreadExchangeStreamCaptureMode(&other_capture_mode_);
  CUcontext ours = nullptr;
  driver().pop(&ours);
}

}  // namespace eigentile::runtime

// A stream of the test's own, and ways to hold it up and to capture it.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <functional>

#include "tests/support/backend.hpp"
#include "tests/support/eventually.hpp"

namespace eigentile::test {

class OwnStream {
 public:
  OwnStream() { EXPECT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess); }
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream() {
    finish();
    cudaStreamDestroy(stream_);
  }

  operator Stream() const { return stream_; }

  /// Nothing that is queued from now on runs before `finish`, which must follow within twenty seconds.
  void hold() {
    is_held_ = true;
    const auto wait = [](void* is_held) {
      EXPECT_TRUE(eventually(std::chrono::seconds(20), [=] {
        return !*static_cast<std::atomic<bool>*>(is_held);
      })) << "a call has waited for a stream that was held";
      *static_cast<std::atomic<bool>*>(is_held) = false;
    };
    EXPECT_EQ(cudaLaunchHostFunc(stream_, wait, &is_held_), cudaSuccess);
  }
  bool is_held() const { return is_held_; }
  void finish() {
    is_held_ = false;
    EXPECT_EQ(cudaStreamSynchronize(stream_), cudaSuccess);
  }

  template <class T>
  void copy(const Matrix<T>& source, const Matrix<T>& target) const {
    EXPECT_EQ(
        cudaMemcpyAsync(target.data(), source.data(), source.size() * sizeof(T), cudaMemcpyDefault, stream_),
        cudaSuccess);
  }

 private:
  cudaStream_t stream_ = nullptr;
  std::atomic<bool> is_held_ = false;
};

/// What `calls` queues on a stream, captured in the strictest mode.
class CapturedGraph {
 public:
  CapturedGraph(Stream stream, const std::function<void()>& calls) {
    EXPECT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_NO_THROW(calls());
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph_), cudaSuccess);
    EXPECT_EQ(cudaGraphInstantiate(&executable_, graph_, 0), cudaSuccess);
  }
  CapturedGraph(const CapturedGraph&) = delete;
  CapturedGraph& operator=(const CapturedGraph&) = delete;
  ~CapturedGraph() {
    cudaGraphExecDestroy(executable_);
    cudaGraphDestroy(graph_);
  }

  void replay(OwnStream& stream) const {
    EXPECT_EQ(cudaGraphLaunch(executable_, stream), cudaSuccess);
    stream.finish();
  }

 private:
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

class StreamTest : public SettingsTest {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    set_gpus("0");
    warm_up();
  }
};

}  // namespace eigentile::test

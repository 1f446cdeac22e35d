// What the operations of the stream executor borrow on one GPU. It grows to the most that were open at once.
#pragma once

#include <array>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/gpu/call_streams.hpp"
#include "runtime/gpu/cuda/driver.hpp"
#include "runtime/gpu/cuda/libraries.hpp"
#include "runtime/gpu/ticket.hpp"
#include "runtime/os/clock.hpp"

namespace eigentile::runtime {

class StreamPool {
 public:
  explicit StreamPool(CUcontext context) : context_(context) {}

  std::unique_ptr<CallStreams> open(const CallersStream& callers);
  /// When an operation last ended.
  Clock::time_point last_use() const { return last_use_; }

 private:
  class Loan;

  struct SideStreams {
    std::array<cudaStream_t, stream_count> streams{};
    /// Those of the last caller, whose work may still be queued here.
    StreamOrder order = StreamOrder::none;
    unsigned long long capture = 0;
  };
  struct PooledEvent {
    cudaEvent_t event;
    bool timed;
  };

  // Lists, so that giving back allocates nothing. These two return one element.
  std::list<SideStreams> take_side_streams(const CallersStream& callers);
  std::list<PooledEvent> take_event(bool timed);

  CUcontext context_;
  std::atomic<Clock::time_point> last_use_{};
  std::mutex mutex_;
  std::list<SideStreams> side_streams_;
  std::list<Libraries> libraries_;
  /// Those without timing, and those with.
  std::array<std::list<PooledEvent>, 2> events_;
};

}  // namespace eigentile::runtime

// The streams, events and library handles that one operation of the stream executor borrows from a GPU.
#pragma once

#include <cstddef>
#include <eigentile/context.hpp>
#include <span>

#include "runtime/memory/stream_order.hpp"

struct CUevent_st;

namespace eigentile::runtime {

/// A stream of the host program's, for the length of one call.
struct CallersStream {
  Stream handle = nullptr;
  StreamOrder order = StreamOrder::none;
  /// CUDA's id of the graph into which it is being captured, or zero.
  unsigned long long capture = 0;
};

/// The same type as `cudaEvent_t`.
using Event = CUevent_st*;

/// A `stream` is `critical_stream` or `bulk_stream`. Both stand for the caller's own until `fork`.
/// It is used by one thread, with the GPU current but for its destructor.
class CallStreams {
 public:
  CallStreams() = default;
  CallStreams(const CallStreams&) = delete;
  CallStreams& operator=(const CallStreams&) = delete;
  virtual ~CallStreams() = default;

  virtual Stream handle(int stream) const = 0;
  /// Has two side streams wait for what is now queued on the caller's. They carry no other caller's work.
  virtual void fork() = 0;
  virtual bool is_forked() const = 0;
  /// Has the caller's stream wait for the side streams, and gives those and the handles back. Only the
  /// calls on events may follow.
  virtual void join() = 0;
  /// For when an event has failed: waits for all that was launched, so that its memory can be freed.
  virtual void drain() noexcept = 0;

  /// Both are bound to the stream until they are next asked for.
  virtual cublasContext* cublas(int stream, std::span<std::byte> workspace) = 0;
  virtual cusolverDnContext* cusolver(int stream) = 0;
  virtual void clear(int stream, Fault* faults, Index count = 1) = 0;

  /// The event is the caller's until it is recycled, or this object is destroyed.
  virtual Event record(int stream, bool timed) = 0;
  virtual void recycle(Event event) noexcept = 0;
  virtual void wait(int stream, Event event) = 0;
  /// Throws if the work before it has failed.
  virtual bool has_reached(Event event) = 0;
  virtual double seconds_between(Event first, Event second) const = 0;
};

}  // namespace eigentile::runtime

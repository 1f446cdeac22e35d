// A host's code also runs inside tasks, as a codelet or a GPU allocator. From there it may call the library
// or exit, and must then not wait for the tasks that it holds up.
#pragma once

#include "runtime/cores/scheduler.hpp"

namespace eigentile::runtime {

/// While one lasts, its thread is queueing or ending a GPU's jobs, and no other can.
class DrivingGpu {
 public:
  DrivingGpu() { ++depth; }
  DrivingGpu(const DrivingGpu&) = delete;
  DrivingGpu& operator=(const DrivingGpu&) = delete;
  ~DrivingGpu() { --depth; }

  static bool on_this_thread() { return depth > 0; }

 private:
  static inline thread_local int depth = 0;
};

inline bool is_inside_a_task() { return Token::held_by_this_thread() || DrivingGpu::on_this_thread(); }

}  // namespace eigentile::runtime

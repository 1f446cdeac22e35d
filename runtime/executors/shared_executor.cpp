#include "runtime/executors/shared_executor.hpp"

#include <eigentile/error.hpp>

#include "runtime/cores/backlog.hpp"
#include "runtime/cores/ledger/membership.hpp"
#include "runtime/data/storage.hpp"
#include "runtime/memory/host_memory.hpp"

namespace eigentile::runtime {
namespace {

Block make_padded(const detail::Layout& layout) {
  const Index ld = padded_rows(layout.rows, layout.element_size);
  return make_matrix(layout, detail::allocate(layout.device, ld, layout.cols, layout.element_size), ld,
                     false);
}

}  // namespace

SharedExecutor::SharedExecutor(const Placement& placement) : placement_(placement) {
  // Made now, as `enter` must not fail.
  backlog();
}

Block SharedExecutor::make_workspace(detail::Layout layout) {
  layout.device = placement_.site();
  if (!layout.device.is_gpu()) return make_padded(layout);
  try {
    if (!placement_.in_windows()) return detail::make_storage(layout);
  } catch (const OutOfMemory&) {
    // The GPU has filled up since the placement.
    if (!placement_.can_fall_back_to_cpus()) throw;
  }
  // It takes memory where its tasks need it, and on the host only if a CPU does or a tile is evicted.
  layout.device = Device::host();
  return make_matrix(layout, nullptr, layout.rows, false);
}

bool SharedExecutor::has_room(bool for_first_task) {
  return backlog().has_room(for_first_task && placement_.planned);
}

bool SharedExecutor::wait_for_room(bool for_first_task) {
  return backlog().wait_for_room(for_first_task && placement_.planned,
                                 from_seconds(is_polled() ? poll() : 0.1));
}

void SharedExecutor::enter(Task& task, bool alone) noexcept {
  task.sequence = backlog().add_task(alone ? bytes_held() : 0);
  if (alone && placement_.holds_cores()) ledger::membership().work_began();
}

void SharedExecutor::leave(const Task& task, bool alone) noexcept {
  if (alone && placement_.holds_cores()) ledger::membership().work_ended();
  backlog().remove_task(task.sequence, alone ? bytes_held() : 0);
}

std::size_t SharedExecutor::bytes_held() const {
  return placement_.uses_queues() ? static_cast<std::size_t>(std::min(placement_.bytes_held, 0x1p50)) : 0;
}

}  // namespace eigentile::runtime

// What the inline and StarPU executors have in common: their tasks share the process's cores and each GPU's
// two streams with those of all other operations, and find their tiles through the replicas.
#pragma once

#include "runtime/graph/executor.hpp"
#include "runtime/place/placement.hpp"

namespace eigentile::runtime {

class SharedExecutor : public Executor {
 public:
  explicit SharedExecutor(const Placement& placement);

  detail::Block make_workspace(detail::Layout layout) override;
  bool has_room(bool for_first_task) override;
  bool wait_for_room(bool for_first_task) override;
  void enter(Task& task, bool alone) noexcept override;
  void leave(const Task& task, bool alone) noexcept override;

 protected:
  const Placement placement_;

 private:
  std::size_t bytes_held() const;
};

}  // namespace eigentile::runtime

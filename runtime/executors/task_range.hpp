#pragma once

#include "runtime/gpu/nvtx.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/trace/wording.hpp"

namespace eigentile::runtime {

/// Shows the task in NVIDIA's profilers, which tie the kernels that it launches to it.
class TaskRange {
 public:
  explicit TaskRange(const Task& task) : is_open_(nvtx::tool_is_attached()) {
    if (!is_open_) return;
    const trace::Names names = task.graph->names_of(task);
    const std::string text = std::string(names.operation.text()) + ": " + std::string(names.stage.text()) +
                             ": " + codelet_name(names.codelet);
    nvtx::push(text.c_str());
  }
  TaskRange(const TaskRange&) = delete;
  TaskRange& operator=(const TaskRange&) = delete;
  ~TaskRange() {
    if (is_open_) nvtx::pop();
  }

 private:
  bool is_open_;
};

}  // namespace eigentile::runtime

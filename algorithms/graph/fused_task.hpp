// Several tasks as one, where each alone would take a GPU less time than it takes the host to queue it.
#pragma once

#include <eigentile/detail/task_body.hpp>
#include <memory>

namespace eigentile::algorithms {

/// Its steps must all find a matrix at one address, so it does not suit GPUs that hold windows.
class FusedTask final : public detail::TaskBody {
 public:
  /// `name` stands for its codelet in reports and in the cost model.
  explicit FusedTask(const std::type_info& name) : TaskBody(0), name_(name) {}

  void append(std::unique_ptr<TaskBody> step) {
    const Cost more = step->cost();
    cost_ = {cost_.flops + more.flops, cost_.bytes + more.bytes, cost_.gpu_steps + more.gpu_steps};
    accesses.insert(accesses.end(), step->accesses.begin(), step->accesses.end());
    steps_.push_back(std::move(step));
  }

  const std::type_info& codelet() const override { return name_; }
  Cost cost() const override { return cost_; }
  bool runs_on_gpu() const override {
    return std::ranges::all_of(steps_, [](const auto& step) { return step->runs_on_gpu(); });
  }
  void run(const CpuContext& context, std::span<const detail::Address> addresses) const override {
    run_steps(context, addresses);
  }
  void run(const CudaContext& context, std::span<const detail::Address> addresses) const override {
    run_steps(context, addresses);
  }

 private:
  void run_steps(const auto& context, std::span<const detail::Address> addresses) const {
    for (const auto& step : steps_) {
      step->run(context, addresses.first(step->accesses.size()));
      addresses = addresses.subspan(step->accesses.size());
    }
  }

  const std::type_info& name_;
  Cost cost_{.gpu_steps = 0};
  std::vector<std::unique_ptr<TaskBody>> steps_;
};

}  // namespace eigentile::algorithms

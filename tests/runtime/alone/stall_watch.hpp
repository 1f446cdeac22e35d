#pragma once

#include <chrono>
#include <eigentile/execution.hpp>
#include <functional>
#include <future>
#include <optional>
#include <utility>

namespace eigentile::test {

/// Finds where back-pressure stops a loop that counts in `submitted` and runs its operations as `watched`.
/// A task that calls `hold` lasts until the loop has been seen to stand still.
class StallWatch {
 public:
  StallWatch() = default;
  StallWatch(const StallWatch&) = delete;
  StallWatch& operator=(const StallWatch&) = delete;

  std::size_t submitted = 0;
  std::optional<std::size_t> stalled_at;
  const Execution watched{.progress = [this](double) { on_progress(); }};
  const std::function<void()> hold = [this] { released_.wait_for(std::chrono::seconds(60)); };

  void release() {
    if (!std::exchange(is_released_, true)) release_.set_value();
  }

 private:
  void on_progress() {
    if (std::exchange(submitted_at_last_call_, submitted) != submitted || is_released_) return;
    stalled_at = submitted;
    release();
  }

  std::optional<std::size_t> submitted_at_last_call_;
  bool is_released_ = false;
  std::promise<void> release_;
  const std::shared_future<void> released_ = release_.get_future();
};

}  // namespace eigentile::test

#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <eigentile/execution.hpp>
#include <functional>
#include <optional>
#include <utility>

#include "tests/support/eventually.hpp"

namespace eigentile::test {

/// Finds where back-pressure stops a loop that counts in `submitted` and runs its operations as `watched`.
/// A task that calls `hold` lasts until the loop has been seen to stand still, and fails after `patience`.
class StallWatch {
 public:
  explicit StallWatch(std::chrono::seconds patience = std::chrono::seconds(60)) : patience_(patience) {}
  StallWatch(const StallWatch&) = delete;
  StallWatch& operator=(const StallWatch&) = delete;

  std::size_t submitted = 0;
  std::optional<std::size_t> stalled_at;
  const Execution watched{.progress = [this](double) { on_progress(); }};
  const std::function<void()> hold = [this] {
    EXPECT_TRUE(eventually(patience_, [this] { return is_released_.load(); }));
  };

  void release() { is_released_ = true; }

 private:
  void on_progress() {
    if (std::exchange(submitted_at_last_call_, submitted) != submitted || is_released_) return;
    stalled_at = submitted;
    release();
  }

  std::chrono::seconds patience_;
  std::optional<std::size_t> submitted_at_last_call_;
  std::atomic<bool> is_released_ = false;
};

}  // namespace eigentile::test

#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace eigentile::test {

/// Whether it comes true within `patience`, which only a failure should use up.
inline bool eventually(std::chrono::seconds patience, const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (; !condition(); std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace eigentile::test

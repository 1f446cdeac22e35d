// The timeline of EIGENTILE_TRACE: a ring of events of one size, so that neither time nor memory grows
// once it is full. Recording never fails: what is lost is counted.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "runtime/gpu/gpu.hpp"
#include "runtime/os/clock.hpp"

namespace eigentile::runtime::trace {

/// The start of a user's text, cut between two characters.
class Label {
 public:
  Label() = default;
  explicit Label(std::string_view text);
  std::string_view text() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, 47> bytes_{};
  std::uint8_t size_ = 0;
};

struct Names {
  Label operation{};
  Label stage{};
  /// As `typeid` gives it.
  const char* codelet = nullptr;
};

extern std::atomic<bool> recording;
inline bool is_on() { return recording.load(std::memory_order_relaxed); }

/// Follows EIGENTILE_TRACE, the first time in each process.
void start_if_asked();
/// Puts this thread's events in a worker's track. Other threads get a track each.
void name_this_thread(int worker);

void operation(std::string_view name, Clock::time_point start, Clock::time_point end, int budget,
               int share) noexcept;
void cpu_task(const Names& names, Clock::time_point start, double seconds) noexcept;
void launch(const Names& names, Clock::time_point start, double seconds) noexcept;
void gpu_task(const Names& names, int gpu, int stream, const GpuTimes& times,
              std::size_t bytes_uploaded) noexcept;
void download(Clock::time_point start, const Traffic& traffic) noexcept;

}  // namespace eigentile::runtime::trace

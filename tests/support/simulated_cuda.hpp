// Stands in for the CUDA calls that the runtime makes: devices whose memory is the host's and whose streams
// are threads. It checks ordering, ownership and error handling, and says nothing of speed.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <eigentile/device.hpp>
#include <functional>

namespace eigentile::test::simulated {

inline constexpr int device_count = 4;
extern std::array<std::atomic<bool>, device_count> has_context;
extern std::atomic<bool> has_peer_access;
/// Major times ten plus minor. Zero stands for one that the build has code for.
extern std::array<std::atomic<int>, device_count> compute_capabilities;
/// Of each device.
extern std::atomic<std::size_t> device_bytes;

/// Aborts, naming the rule.
void require(bool condition, const char* rule);
void launch(Stream stream, std::function<void()> kernel);
bool is_on_current_device(const void* memory);

/// Counts down with each allocation, copy, and use of an event. The call that brings it to zero fails.
extern std::atomic<int> calls_until_failure;
/// After so many more allocations there is no memory. Negative for no limit.
extern std::atomic<int> allocations_left;
/// All those calls fail, as after a kernel's illegal access.
extern std::atomic<bool> context_is_lost;
/// Some thread captures a graph in the global mode. Allocating, freeing and waiting then abort, except on
/// threads in the relaxed mode.
extern std::atomic<bool> graph_is_being_captured;

/// Of copies that have ended.
extern std::atomic<std::size_t> bytes_uploaded;
extern std::atomic<std::size_t> bytes_downloaded;
extern std::atomic<std::size_t> bytes_between_gpus;
/// On the devices and pinned.
std::size_t live_allocations();

}  // namespace eigentile::test::simulated

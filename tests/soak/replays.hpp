#pragma once

#include <functional>

namespace eigentile::test {

/// Captures every solver in a CUDA graph, and keeps GPU 0 busy for as long as the result lives. Each call of
/// that replays the next graph, and throws unless it gives the bits of a quiet run.
std::function<void()> replays_on_a_busy_gpu();

}  // namespace eigentile::test

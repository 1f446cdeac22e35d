#pragma once

#include <utility>

namespace eigentile::kernels {

/// Calls `action(k)` for each k under `count`, as a constant: only so does an array stay in registers.
template <int count>
void unrolled(const auto& action) {
  [&]<int... k>(std::integer_sequence<int, k...>) {
    (action(std::integral_constant<int, k>()), ...);
  }(std::make_integer_sequence<int, count>());
}

}  // namespace eigentile::kernels

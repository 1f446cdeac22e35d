// What every solver does to a member first and last.
#pragma once

#include <eigentile/tile.hpp>
#include <optional>

namespace eigentile::kernels::batch {

/// Copies all of a member, or its lower triangle with a real diagonal. One outside the safe range is divided
/// by the power of two that is returned. Nothing is returned for one that is not finite.
template <class T>
std::optional<int> load(View<const T> source, Tile<T> target, bool hermitian = false);

/// Multiplies by 2 to the `exponent`.
template <class T>
void rescale(Tile<T> a, int exponent);

}  // namespace eigentile::kernels::batch

// One-stage reduction to real upper bidiagonal form, of a matrix that a core's cache holds.
#pragma once

#include <eigentile/context.hpp>

namespace eigentile::kernels {

/// `a` is m x n with m >= n, and becomes the left reflectors. Those from the right go to `right`, which is
/// n x (n - 1), with their ones below the diagonal. The taus are rows. `diagonals` is as `Problem` describes.
template <class T>
void bidiagonalize(const CpuContext&, Tile<T> a, Tile<T> right, Tile<T> left_taus, Tile<T> right_taus,
                   Tile<double> diagonals);

}  // namespace eigentile::kernels

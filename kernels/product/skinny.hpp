// Products with one long dimension and two short ones. They are bound by memory, where GEMM's blocks would be
// nearly empty. Sums are in a fixed order.
#pragma once

#include <algorithm>

#include "kernels/product/product.hpp"

namespace eigentile::kernels {

inline constexpr int widest_skinny = 8;
inline constexpr Index shortest_skinny = 64;

template <class T>
constexpr bool has_long_inner(const Product<T>& product) {
  return std::max(product.c.rows, product.c.cols) <= widest_skinny && product.depth() >= shortest_skinny;
}

/// Tall times small, or small times wide.
template <class T>
constexpr bool has_long_outer(const Product<T>& product) {
  const Tile<T>& c = product.c;
  return std::max(std::min(c.rows, c.cols), product.depth()) <= widest_skinny &&
         std::max(c.rows, c.cols) >= shortest_skinny && !product.accumulate;
}

template <class T>
void multiply_long_inner(const CpuContext&, const Product<T>& first, MemberAxes axes);
template <class T>
void multiply_long_inner(const CudaContext&, const Product<T>& first, MemberAxes axes);

template <class T>
void multiply_long_outer(const CpuContext&, const Product<T>& first, MemberAxes axes);
template <class T>
void multiply_long_outer(const CudaContext&, const Product<T>& first, MemberAxes axes);

}  // namespace eigentile::kernels

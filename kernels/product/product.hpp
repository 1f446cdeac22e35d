// Matrix products of operands with any strides, one or many at a time.
#pragma once

#include <eigentile/batch.hpp>
#include <eigentile/context.hpp>
#include <span>

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels {

/// c = a b, or c += a b. No dimension is empty.
template <class T>
struct Product {
  View<const T> a;
  View<const T> b;
  Tile<T> c;
  bool accumulate = false;

  constexpr Index depth() const { return a.cols; }
  constexpr double multiplications() const {
    return static_cast<double>(c.rows * c.cols) * static_cast<double>(depth());
  }
};

/// Along it lie `extent` products of one shape, whose matrices are this many elements apart.
struct MemberAxis {
  Index extent = 1;
  Index a = 0;
  Index b = 0;
  Index c = 0;
};

using MemberAxes = std::span<const MemberAxis>;

template <class T>
constexpr Product<T> member_of(Product<T> first, const MemberAxis& axis, Index index) {
  first.a.data += index * axis.a;
  first.b.data += index * axis.b;
  first.c.data += index * axis.c;
  return first;
}

/// The first axis runs fastest.
template <class T, class Visit>
void for_each_member(const Product<T>& first, MemberAxes axes, Visit&& visit) {
  if (axes.empty()) return visit(first);
  for (Index index = 0; index < axes.back().extent; ++index) {
    for_each_member(member_of(first, axes.back(), index), axes.first(axes.size() - 1), visit);
  }
}

/// What is stored, as the view means it.
template <class T>
constexpr T value_of(const View<const T>& view, const T& stored) {
  return is_complex<T> && view.conjugated ? conjugate(stored) : stored;
}

/// Entry (i, j) by the definition.
template <class T>
constexpr void multiply_entry(const Product<T>& product, Index i, Index j) {
  const auto& [a, b, c, accumulate] = product;
  T sum = accumulate ? c(i, j) : T{};
  for (Index l = 0; l < product.depth(); ++l) sum += value_of(a, a(i, l)) * value_of(b, b(l, j));
  c(i, j) = sum;
}

/// Every product along the axes, by the kernel that suits their shape and strides.
template <class T>
void multiply(const CpuContext&, const Product<T>& first, MemberAxes axes);
template <class T>
void multiply(const CudaContext&, const Product<T>& first, MemberAxes axes);

/// `terms` is matrices of the shape of `sum`, side by side. They are added in a fixed order.
template <class T>
void add_terms(const CpuContext&, ConstTile<T> terms, Tile<T> sum, bool accumulate = false);
template <class T>
void add_terms(const CudaContext&, ConstTile<T> terms, Tile<T> sum, bool accumulate = false);

}  // namespace eigentile::kernels

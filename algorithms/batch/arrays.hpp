// A batch's inputs and results without their element type, so that one driver serves every solver.
#pragma once

#include <eigentile/batch.hpp>

#include "kernels/elementwise/strided_copy.hpp"

namespace eigentile::algorithms::batch {

/// As BatchView.
struct Operand {
  const void* data = nullptr;
  std::size_t element_size = 0;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 0;
  Device device{};
  bool conjugated = false;
  std::vector<Axis> axes{};

  template <class T>
  static Operand of(const View<const T>& a, std::vector<Axis> axes = {}) {
    return {a.data,       sizeof(T), a.rows,       a.cols,         a.row_stride,
            a.col_stride, a.device,  a.conjugated, std::move(axes)};
  }
  template <class T>
  static Operand of(const BatchView<const T>& a) {
    return of(a.first, a.axes);
  }
  template <class T>
  View<const T> first() const {
    return {static_cast<const T*>(data), rows, cols, row_stride, col_stride, device, conjugated};
  }

  bool empty() const { return rows == 0 || cols == 0; }
  std::vector<Index> shape() const { return detail::extents_of(axes); }
  const void* at(Index offset) const;
  /// With no axes.
  Operand member(Index number) const;
  /// The same members behind as few axes as can be.
  Operand folded() const;
};

/// One of a solver's results: column-major members, one after another.
struct Field {
  Index rows = 0;
  Index cols = 0;
  std::size_t element_size = 0;
  Device device{};
  detail::Buffer elements{};

  template <class T>
  static Field of(Index rows, Index cols) {
    return {rows, cols, sizeof(T)};
  }
  template <class T>
  Matrix<T> matrix() const {
    return {elements, rows, cols, device};
  }
  template <class T>
  Batch<T> batch(std::vector<Index> shape) const {
    const Index count = detail::checked_product(shape);
    return {Matrix<T>(elements, rows * cols, count, device), std::move(shape), rows, cols};
  }

  std::size_t member_bytes() const { return static_cast<std::size_t>(rows * cols) * element_size; }
  /// The members from `number` on.
  Field from(Index number) const;
  /// Room for `count` members of this shape.
  Field allocated(Index count, Device where) const;
};

using Operands = std::vector<Operand>;
using Fields = std::vector<Field>;

/// Of the first member into the first of the field, without conjugating it.
kernels::StridedCopy packing_of(const Operand& source, const Field& target);
/// What such copies have made of `count` members of `source`.
Operand packed_like(const Operand& source, const Field& packed, Index count);

}  // namespace eigentile::algorithms::batch

// The matrices of one chunk of a batch, as a kernel sees them.
#pragma once

#include <array>
#include <eigentile/batch.hpp>
#include <eigentile/tile.hpp>

namespace eigentile::kernels::batch {

/// The members `begin`, ..., `begin + count - 1` of a strided batch.
struct Numbering {
  static constexpr int max_axes = 4;

  Index begin = 0;
  Index count = 1;
  /// The fastest first.
  std::array<Axis, max_axes> axes{};

  constexpr Index offset_of(Index k) const {
    Index number = begin + k;
    if (number < axes[0].extent) return number * axes[0].stride;
    Index offset = 0;
    for (const Axis& axis : axes) {
      offset += number % axis.extent * axis.stride;
      number /= axis.extent;
    }
    return offset;
  }
};

/// An input.
template <class T>
struct Members {
  View<const T> first;
  Numbering numbering{};
  Index first_offset = numbering.offset_of(0);

  constexpr Index count() const { return numbering.count; }
  constexpr Index rows() const { return first.rows; }
  constexpr Index cols() const { return first.cols; }
  constexpr View<const T> operator[](Index k) const {
    View<const T> member = first;
    member.data += numbering.offset_of(k) - first_offset;
    return member;
  }
  constexpr Members adjoint() const { return {first.adjoint(), numbering}; }
};

/// A result, or workspace: column-major members, one after another.
template <class T>
struct Packed {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;

  constexpr bool empty() const { return rows == 0 || cols == 0; }
  constexpr Tile<T> operator[](Index k) const { return {data + k * rows * cols, rows, cols, rows}; }
  constexpr Tile<T> side_by_side(Index count) const { return {data, rows, cols * count, rows}; }
  /// Without the members before k.
  constexpr Packed from(Index k) const { return {(*this)[k].data, rows, cols}; }
  constexpr Members<T> members(Index count) const {
    return {(*this)[0].view(), {0, count, {{{count, rows * cols}}}}};
  }
};

// nvcc 12.0 crashes on an `auto` parameter beside a default argument.
template <class T, class Context>
Packed<T> packed_scratch(const Context& context, Index count, Index rows, Index cols = 1) {
  return {count * rows * cols == 0 ? nullptr : context.template scratch<T>(count * rows * cols).data, rows,
          cols};
}

}  // namespace eigentile::kernels::batch

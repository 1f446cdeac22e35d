// A matrix or a batch without its element type, so that one driver serves every solver. Not part of the API.
#pragma once

#include <eigentile/batch.hpp>
#include <eigentile/status.hpp>
#include <eigentile/tiled_matrix.hpp>

namespace eigentile::detail {

enum class Type { float32, float64, complex64, complex128, index, status };

template <class T>
inline constexpr Type type_of =
    std::same_as<T, Index>         ? Type::index
    : std::same_as<T, Status>      ? Type::status
    : std::same_as<Real<T>, float> ? (is_complex<T> ? Type::complex64 : Type::float32)
                                   : (is_complex<T> ? Type::complex128 : Type::float64);

constexpr std::size_t bytes_of(Type type) {
  return type == Type::complex128 ? 16 : (type == Type::float32 || type == Type::status ? 4 : 8);
}

/// What each member of a result is, for a binding that drops dimensions of one. It is `absent` if the options
/// leave it out, and then has no entries.
enum class Rank { absent, scalar, vector, matrix };

/// As BatchView. An input's elements are only read.
struct Array {
  void* data = nullptr;
  Type type = Type::float32;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 0;
  Device device{};
  bool conjugated = false;
  std::vector<Axis> axes{};
  /// Keeps the elements alive, unless it is null.
  Buffer owner{};
  /// For an input that is a Region, in place of `data`. If `conjugated`, the input is its adjoint.
  Block tiled{};
  Rank rank = Rank::matrix;

  bool is_tiled() const { return tiled.storage != nullptr; }
  bool empty() const { return rows == 0 || cols == 0; }
  std::vector<Index> shape() const { return extents_of(axes); }
  /// With no axes.
  Array member(Index number) const {
    const Index offset = empty() ? 0 : offset_of_member(axes, number) * static_cast<Index>(bytes_of(type));
    return {static_cast<std::byte*>(data) + offset,
            type,
            rows,
            cols,
            row_stride,
            col_stride,
            device,
            conjugated,
            {},
            owner,
            tiled,
            rank};
  }
  template <class T>
  View<const T> first() const {
    return {static_cast<const T*>(data), rows, cols, row_stride, col_stride, device, conjugated};
  }
};

template <class T>
Array array_of(const View<T>& a, std::vector<Axis> axes = {}, Buffer owner = {}) {
  using Element = std::remove_const_t<T>;
  return {const_cast<Element*>(a.data),
          type_of<Element>,
          a.rows,
          a.cols,
          a.row_stride,
          a.col_stride,
          a.device,
          a.conjugated,
          std::move(axes),
          std::move(owner)};
}
template <class T>
Array array_of(const Matrix<T>& a) {
  return array_of(a.view(), {}, a.buffer());
}
template <class T>
Array array_of(const Region<T>& a) {
  Array array{nullptr, type_of<T>, a.rows(), a.cols(), 1, a.rows()};
  if (!a.untyped().storage) return array;
  array.device = layout_of(*a.untyped().storage).device;
  array.tiled = a.untyped();
  return array;
}
template <class T>
Array array_of(const Adjoint<T>& a) {
  Array array = array_of(a.of);
  std::swap(array.rows, array.cols);
  std::swap(array.row_stride, array.col_stride);
  array.conjugated = true;
  return array;
}
template <class T>
Array array_of(const BatchView<T>& a) {
  return array_of(a.first, a.axes);
}
template <class T>
Array array_of(const Batch<T>& a) {
  return array_of(a.view());
}

}  // namespace eigentile::detail

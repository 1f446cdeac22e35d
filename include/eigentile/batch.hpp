// Many matrices of one shape, behind leading batch dimensions.
#pragma once

#include <eigentile/matrix.hpp>
#include <span>
#include <utility>
#include <vector>

namespace eigentile {

/// One batch dimension. The stride counts elements, and may be negative or zero.
struct Axis {
  Index extent = 1;
  Index stride = 0;
};

namespace detail {

/// Throws InvalidArgument for a negative extent, and OutOfMemory if the product overflows.
Index checked_product(std::span<const Index> extents);

inline std::vector<Index> extents_of(std::span<const Axis> axes) {
  std::vector<Index> extents;
  extents.reserve(axes.size());
  for (const Axis& axis : axes) extents.push_back(axis.extent);
  return extents;
}

constexpr Index offset_of_member(std::span<const Axis> axes, Index number) {
  Index offset = 0;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    offset += number % axis->extent * axis->stride;
    number /= axis->extent;
  }
  return offset;
}

}  // namespace detail

/// A window on memory that someone else owns. Members are numbered in C's order: the last axis runs
/// fastest. With no axes there is one member.
template <class T>
struct BatchView {
  using Element = std::remove_const_t<T>;

  /// The member at index zero of every axis.
  View<T> first;
  std::vector<Axis> axes{};

  std::vector<Index> shape() const { return detail::extents_of(axes); }
  Index count() const {
    Index members = 1;
    for (const Axis& axis : axes) members *= axis.extent;
    return members;
  }
  View<T> operator[](Index number) const {
    View<T> member = first;
    member.data += detail::offset_of_member(axes, number);
    return member;
  }
  BatchView transposed() const { return {first.transposed(), axes}; }
  BatchView adjoint() const { return {first.adjoint(), axes}; }

  template <std::same_as<const T> Const>
  operator BatchView<Const>() const {
    return {first, axes};
  }
};

/// Packed members, one after another, on the host or on a GPU. They are column-major unless the batch is
/// `transposed`. Copies of a Batch share its elements; `to` makes an independent one.
template <class T>
class Batch {
 public:
  using Element = T;

  Batch() = default;

  /// The elements are not initialised. On a GPU they are taken and freed in the order of `stream`.
  Batch(std::vector<Index> shape, Index rows, Index cols, Device device = {}, Stream stream = nullptr)
      : elements_(detail::checked_product({{rows, cols}}), detail::checked_product(shape), device, stream),
        shape_(std::move(shape)),
        rows_(rows),
        cols_(cols) {}

  /// Over all the elements of a matrix, with no copy.
  Batch(const Matrix<T>& elements, std::vector<Index> shape, Index rows, Index cols)
      : elements_(elements.reshaped(detail::checked_product({{rows, cols}}), detail::checked_product(shape))),
        shape_(std::move(shape)),
        rows_(rows),
        cols_(cols) {}

  /// The extents of the batch dimensions.
  const std::vector<Index>& shape() const { return shape_; }
  Index count() const { return elements_.cols(); }
  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Device device() const { return elements_.device(); }
  /// One column for each member.
  const Matrix<T>& elements() const { return elements_; }

  View<T> operator[](Index number) const {
    T* data = elements_.data() + number * elements_.rows();
    return row_major_ ? row_major(data, rows_, cols_, device()) : column_major(data, rows_, cols_, device());
  }

  BatchView<T> view() const {
    BatchView<T> whole{(*this)[0], std::vector<Axis>(shape_.size())};
    Index stride = elements_.rows();
    for (std::size_t axis = shape_.size(); axis-- > 0; stride *= shape_[axis]) {
      whole.axes[axis] = {shape_[axis], stride};
    }
    return whole;
  }

  /// The same elements, with each member transposed.
  Batch transposed() const {
    Batch other = *this;
    std::swap(other.rows_, other.cols_);
    other.row_major_ = !row_major_;
    return other;
  }

  /// A copy on `device`, ordered after the default stream and complete on return.
  Batch to(Device device) const {
    Batch copy = *this;
    copy.elements_ = elements_.to(device);
    return copy;
  }

 private:
  Matrix<T> elements_;
  std::vector<Index> shape_{0};
  Index rows_ = 0;
  Index cols_ = 0;
  bool row_major_ = false;
};

template <class A>
concept BatchInput =
    Scalar<typename A::Element> && (std::convertible_to<A, BatchView<const typename A::Element>> ||
                                    std::same_as<A, Batch<typename A::Element>>);

}  // namespace eigentile

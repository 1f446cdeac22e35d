// A packed column-major array on the host or on a GPU.
#pragma once

#include <eigentile/detail/buffer.hpp>
#include <eigentile/error.hpp>
#include <eigentile/view.hpp>
#include <initializer_list>
#include <utility>

namespace eigentile {

/// Copies of a Matrix share its elements, as NumPy arrays do; `to` makes an independent one.
/// A vector is a matrix with one column.
template <class T>
class Matrix {
 public:
  using Element = T;

  Matrix() = default;

  /// The elements are not initialised. On a GPU they are taken and freed in the order of `stream`.
  Matrix(Index rows, Index cols, Device device = {}, Stream stream = nullptr)
      : Matrix(detail::allocate(device, rows, cols, sizeof(T), stream), rows, cols, device) {}

  /// Over packed column-major elements, which it shares.
  Matrix(std::shared_ptr<void> elements, Index rows, Index cols, Device device)
      : buffer_(std::move(elements)), rows_(rows), cols_(cols), device_(device) {}

  /// A host matrix, row by row: `Matrix<double> a{{2, 1}, {1, 2}};`
  Matrix(std::initializer_list<std::initializer_list<T>> values)
      : Matrix(std::ssize(values), values.size() == 0 ? 0 : std::ssize(*values.begin())) {
    Index i = 0;
    for (const auto& row : values) {
      if (std::ssize(row) != cols_) throw InvalidArgument("the rows of a matrix must be equally long");
      Index j = 0;
      for (const T& value : row) (*this)(i, j++) = value;
      ++i;
    }
  }

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index size() const { return rows_ * cols_; }
  Device device() const { return device_; }
  T* data() const { return static_cast<T*>(buffer_.get()); }
  View<T> view() const { return column_major(data(), rows_, cols_, device_); }

  /// Element access, for host matrices only.
  T& operator()(Index i, Index j) const { return data()[i + j * rows_]; }
  T& operator[](Index i) const { return data()[i]; }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }

  /// The same elements in another shape, from number `offset` on.
  Matrix reshaped(Index rows, Index cols, Index offset = 0) const {
    if (rows < 0 || cols < 0 || offset < 0 || offset > size() ||
        (cols > 0 && rows > (size() - offset) / cols)) {
      throw InvalidArgument("a matrix cannot be reshaped beyond its elements");
    }
    return {detail::Buffer(buffer_, data() + offset), rows, cols, device_};
  }

  /// A copy on `device`, ordered after the default stream and complete on return.
  Matrix to(Device device) const {
    Matrix copy(rows_, cols_, device);
    detail::copy_bytes(copy.data(), device, data(), device_, static_cast<std::size_t>(size()) * sizeof(T));
    return copy;
  }

  /// For the library's own templates.
  const detail::Buffer& buffer() const { return buffer_; }

 private:
  detail::Buffer buffer_;
  Index rows_ = 0;
  Index cols_ = 0;
  Device device_;
};

}  // namespace eigentile

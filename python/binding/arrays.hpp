// DLPack tensors as the library's views, and the library's results as Python's arrays.
#pragma once

#include <nanobind/ndarray.h>

#include <eigentile/batch.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "gpu_memory.hpp"

namespace eigentile::python {

/// An array of two or more dimensions, borrowed from Python.
struct Operand {
  nb::ndarray<nb::ro> array;
  bool conjugated = false;
  /// Replaces DLPack's ordinal, which is 0 for the managed memory of any GPU.
  std::optional<int> gpu{};

  Device device() const;

  template <class T>
  View<const T> first() const {
    const std::size_t row = array.ndim() - 2;
    return {static_cast<const T*>(array.data()),
            array.shape_ptr()[row],
            array.shape_ptr()[row + 1],
            array.stride(row),
            array.stride(row + 1),
            device(),
            conjugated};
  }
  std::vector<Axis> batch_axes() const;
};

/// One argument of a solver: an array with any batch dimensions, or a list of matrices.
class Argument {
 public:
  explicit Argument(nb::handle source);

  bool is_list() const { return is_list_; }
  /// The arrays that it consists of.
  std::size_t size() const { return operands_.size(); }
  nb::dlpack::dtype dtype() const { return operands_.front().array.dtype(); }

  /// Of an array's batch, or the length of a list.
  std::vector<Index> batch_shape() const;

  template <class T>
  BatchView<const T> batch() const {
    require(nb::dtype<T>(), false);
    return {operands_.front().first<T>(), operands_.front().batch_axes()};
  }

  template <class T>
  std::vector<View<const T>> list() const {
    require(nb::dtype<T>(), true);
    std::vector<View<const T>> views;
    views.reserve(operands_.size());
    for (const Operand& operand : operands_) views.push_back(operand.first<T>());
    return views;
  }

 private:
  void require(nb::dlpack::dtype type, bool list) const;

  bool is_list_;
  std::vector<Operand> operands_;
};

/// How many of a member's two dimensions a result keeps.
enum class Rank { scalar, vector, matrix };

struct Layout {
  nb::dlpack::dtype dtype;
  std::vector<Index> shape{};
  std::vector<Index> strides{};

  bool operator==(const Layout&) const = default;
};

/// Its memory goes back to the framework with the last DLPack tensor, or with it if there is none.
struct GpuArray {
  nb::ndarray<> array;
  /// The request for its block, if that is known.
  std::optional<Request> request;

  Layout layout() const;
};

/// A result with its type erased. Making one needs no GIL.
class Result {
 public:
  template <class T>
  Result(const Matrix<T>& matrix, Rank rank)
      : Result(keep(matrix), nb::dtype<T>(), matrix.device(), {}, member_axes(matrix.view()), rank) {}

  template <class T>
  Result(const Batch<T>& batch, Rank rank)
      : Result(keep(batch.elements()), nb::dtype<T>(), batch.device(), batch.view().axes,
               member_axes(batch[0]), rank) {}

  const void* data() const { return elements_.get(); }
  const Layout& layout() const { return layout_; }

  /// A GpuArray. On the host, what `from_dlpack` makes of a capsule, or if that is None a numpy.ndarray.
  nb::object to_python(nb::handle from_dlpack, const Offers& offers) &&;

 private:
  Result(std::shared_ptr<void> elements, nb::dlpack::dtype dtype, Device device,
         const std::vector<Axis>& batch, std::pair<Axis, Axis> member, Rank rank);

  template <class... Kind>
  nb::ndarray<Kind...> to_ndarray() const;
  nb::object into_capsule() &&;

  template <class T>
  static std::shared_ptr<void> keep(const Matrix<T>& matrix) {
    return {std::make_shared<Matrix<T>>(matrix), matrix.data()};
  }
  template <class T>
  static std::pair<Axis, Axis> member_axes(const View<T>& view) {
    return {{view.rows, view.row_stride}, {view.cols, view.col_stride}};
  }

  std::shared_ptr<void> elements_;
  Device device_;
  Layout layout_;
};

}  // namespace eigentile::python

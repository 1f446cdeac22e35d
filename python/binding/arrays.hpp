// DLPack tensors as the library's arrays, and the library's arrays as Python's.
#pragma once

#include <eigentile/detail/array.hpp>
#include <vector>

#include "module.hpp"

namespace eigentile::python {

using detail::Array;

/// Of an array with two or more dimensions. It is the result's owner, which must be dropped under the GIL.
Array borrow(nb::handle source);

/// A result as Python sees it, without the dimensions of one that its rank drops.
struct Layout {
  explicit Layout(const Array& result);

  std::vector<Index> shape;
  /// In elements.
  std::vector<Index> strides;
};

/// (shape, strides, NumPy's name of the type)
nb::tuple layout_to_python(const Array& result);

/// The result at an address, with other strides of its Layout.
Array placed(Array result, void* address, const std::vector<Index>& strides);

/// For a result on the host: what `from_dlpack` makes of a capsule, or if that is None a numpy.ndarray.
nb::object to_python(const Array& result, nb::handle from_dlpack);

}  // namespace eigentile::python

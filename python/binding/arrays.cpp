#include "arrays.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <tuple>

namespace eigentile::python {
namespace {

using detail::Rank;
using detail::Type;

struct NamedType {
  nb::dlpack::dtype dtype;
  const char* name;
};

/// In the order of Type.
constexpr std::array<NamedType, 6> types{{{nb::dtype<float>(), "float32"},
                                          {nb::dtype<double>(), "float64"},
                                          {nb::dtype<std::complex<float>>(), "complex64"},
                                          {nb::dtype<std::complex<double>>(), "complex128"},
                                          {nb::dtype<Index>(), "int64"},
                                          {nb::dtype<std::int32_t>(), "int32"}}};

const NamedType& named(Type type) { return types[static_cast<std::size_t>(type)]; }

Type type_of(nb::dlpack::dtype dtype) {
  for (const Type type : {Type::float32, Type::float64, Type::complex64, Type::complex128}) {
    if (named(type).dtype == dtype) return type;
  }
  throw nb::type_error("the elements must be float32, float64, complex64 or complex128");
}

/// An array, with what DLPack does not say of it.
struct Operand {
  nb::ndarray<nb::ro> array;
  bool conjugated = false;
  /// Replaces DLPack's ordinal, which is 0 for the managed memory of any GPU.
  std::optional<int> gpu{};

  Device device() const {
    switch (array.device_type()) {
      case nb::device::cpu::value:
      case nb::device::cuda_host::value: return Device::host();
      case nb::device::cuda::value:
      case nb::device::cuda_managed::value: return Device::gpu(gpu.value_or(array.device_id()));
      default: throw InvalidArgument("an array must be on the host or on a CUDA GPU");
    }
  }
};

Operand operand_of(nb::handle source) {
  if (nb::isinstance<Operand>(source)) return nb::cast<const Operand&>(source);
  Operand operand;
  if (!nb::try_cast(source, operand.array, false))
    throw nb::type_error("the array cannot be exported through DLPack");
  return operand;
}

/// DLPack's DLManagedTensor, with what it points at. nanobind's takes twice as long to make and to free.
struct ManagedTensor {
  nb::dlpack::dltensor tensor;
  void* context = nullptr;
  void (*deleter)(ManagedTensor*) = [](ManagedTensor* self) { delete self; };
  Layout layout;
  detail::Buffer owner;
};

nb::object to_capsule(const Array& result) {
  auto managed = std::make_unique<ManagedTensor>(
      ManagedTensor{.tensor = {}, .layout = Layout(result), .owner = result.owner});
  managed->tensor = {.data = result.data,
                     .device = {nb::device::cpu::value, 0},
                     .ndim = static_cast<std::int32_t>(managed->layout.shape.size()),
                     .dtype = named(result.type).dtype,
                     .shape = managed->layout.shape.data(),
                     .strides = managed->layout.strides.data()};
  // A consumer renames the capsule, and then owns the tensor.
  PyObject* capsule = PyCapsule_New(managed.get(), "dltensor", [](PyObject* self) {
    if (PyCapsule_IsValid(self, "dltensor") != 0)
      delete static_cast<ManagedTensor*>(PyCapsule_GetPointer(self, "dltensor"));
  });
  if (capsule == nullptr) throw nb::python_error();
  std::ignore = managed.release();
  return nb::steal(capsule);
}

nb::object to_numpy(const Array& result) {
  const Layout layout(result);
  const nb::capsule owner(new detail::Buffer(result.owner),
                          [](void* held) noexcept { delete static_cast<detail::Buffer*>(held); });
  return nb::ndarray<nb::numpy>(result.data, layout.shape.size(),
                                reinterpret_cast<const std::size_t*>(layout.shape.data()), owner,
                                layout.strides.data(), named(result.type).dtype, nb::device::cpu::value)
      .cast();
}

nb::object to_tuple(const std::vector<Index>& numbers) {
  nb::list list;
  for (const Index number : numbers) list.append(number);
  return nb::tuple(list);
}

}  // namespace

Array borrow(nb::handle source) {
  const auto operand = std::make_shared<Operand>(operand_of(source));
  const auto& array = operand->array;
  if (array.ndim() < 2) throw InvalidArgument("a matrix needs two dimensions");
  const std::size_t row = array.ndim() - 2;
  std::vector<Axis> axes(row);
  for (std::size_t i = 0; i < row; ++i) axes[i] = {array.shape_ptr()[i], array.stride(i)};
  return {.data = const_cast<void*>(array.data()),
          .type = type_of(array.dtype()),
          .rows = array.shape_ptr()[row],
          .cols = array.shape_ptr()[row + 1],
          .row_stride = array.stride(row),
          .col_stride = array.stride(row + 1),
          .device = operand->device(),
          .conjugated = operand->conjugated,
          .axes = std::move(axes),
          .owner = operand};
}

Layout::Layout(const Array& result) {
  shape.reserve(result.axes.size() + 2);
  strides.reserve(result.axes.size() + 2);
  const auto add = [&](Index extent, Index stride) {
    shape.push_back(extent);
    // PyTorch gives an empty array no stride of zero.
    strides.push_back(std::max<Index>(stride, 1));
  };
  for (const Axis& axis : result.axes) add(axis.extent, axis.stride);
  if (result.rank != Rank::scalar) add(result.rows, result.row_stride);
  if (result.rank == Rank::matrix) add(result.cols, result.col_stride);
}

nb::tuple layout_to_python(const Array& result) {
  const Layout layout(result);
  return nb::make_tuple(to_tuple(layout.shape), to_tuple(layout.strides), named(result.type).name);
}

Array placed(Array result, void* address, const std::vector<Index>& strides) {
  result.data = address;
  std::size_t next = 0;
  for (Axis& axis : result.axes) axis.stride = strides.at(next++);
  if (result.rank != Rank::scalar) result.row_stride = strides.at(next++);
  if (result.rank == Rank::matrix) result.col_stride = strides.at(next);
  return result;
}

nb::object to_python(const Array& result, nb::handle from_dlpack) {
  return from_dlpack.is_none() ? to_numpy(result) : from_dlpack(to_capsule(result));
}

void bind_arrays(nb::module_& module) {
  nb::class_<Operand>(module, "Operand")
      .def_static(
          "conjugated",
          [](nb::handle source) { return Operand{.array = operand_of(source).array, .conjugated = true}; })
      .def_static("on_gpu", [](nb::handle source, int gpu) {
        return Operand{.array = operand_of(source).array, .gpu = gpu};
      });
}

}  // namespace eigentile::python

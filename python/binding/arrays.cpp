#include "arrays.hpp"

#include <algorithm>
#include <cstdint>
#include <tuple>

namespace eigentile::python {
namespace {

Operand borrow(nb::handle source) {
  Operand operand;
  if (nb::isinstance<Operand>(source)) {
    operand = nb::cast<const Operand&>(source);
  } else if (!nb::try_cast(source, operand.array, false)) {
    throw nb::type_error("the array cannot be exported through DLPack");
  }
  if (operand.array.ndim() < 2) throw InvalidArgument("a matrix needs two dimensions");
  return operand;
}

int dlpack_device_type(Device device) {
  return device.is_gpu() ? nb::device::cuda::value : nb::device::cpu::value;
}

/// Holds a result's memory for a Python array.
nb::capsule guard(const std::shared_ptr<void>& elements) {
  return {new std::shared_ptr<void>(elements), [](void* held) noexcept {
            delete static_cast<std::shared_ptr<void>*>(held);
            return_freed_gpu_memory();
          }};
}

/// DLPack's DLManagedTensor, with what it points at. nanobind's takes twice as long to make and to free.
struct ManagedTensor {
  nb::dlpack::dltensor tensor;
  void* context = nullptr;
  void (*deleter)(ManagedTensor*) = [](ManagedTensor* self) { delete self; };
  Result result;
};

}  // namespace

Device Operand::device() const {
  switch (array.device_type()) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value: return Device::host();
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value: return Device::gpu(gpu.value_or(array.device_id()));
    default: throw InvalidArgument("an array must be on the host or on a CUDA GPU");
  }
}

std::vector<Axis> Operand::batch_axes() const {
  std::vector<Axis> axes(array.ndim() - 2);
  for (std::size_t i = 0; i < axes.size(); ++i) axes[i] = {array.shape_ptr()[i], array.stride(i)};
  return axes;
}

Argument::Argument(nb::handle source) : is_list_(nb::isinstance<nb::list>(source)) {
  if (!is_list_) {
    operands_.push_back(borrow(source));
    return;
  }
  for (const nb::handle member : source) operands_.push_back(borrow(member));
  if (operands_.empty()) throw InvalidArgument("a list needs a matrix");
}

std::vector<Index> Argument::batch_shape() const {
  if (is_list_) return {std::ssize(operands_)};
  const auto& array = operands_.front().array;
  return {array.shape_ptr(), array.shape_ptr() + array.ndim() - 2};
}

void Argument::require(nb::dlpack::dtype type, bool list) const {
  const bool fits = std::ranges::all_of(operands_, [&](const Operand& operand) {
    return operand.array.dtype() == type && (!list || operand.array.ndim() == 2);
  });
  if (!fits || list != is_list_) throw InvalidArgument("the operands differ in their type or their form");
}

Layout GpuArray::layout() const {
  return {array.dtype(),
          {array.shape_ptr(), array.shape_ptr() + array.ndim()},
          {array.stride_ptr(), array.stride_ptr() + array.ndim()}};
}

Result::Result(std::shared_ptr<void> elements, nb::dlpack::dtype dtype, Device device,
               const std::vector<Axis>& batch, std::pair<Axis, Axis> member, Rank rank)
    : elements_(std::move(elements)), device_(device), layout_{dtype} {
  layout_.shape.reserve(batch.size() + 2);
  layout_.strides.reserve(batch.size() + 2);
  const auto add = [&](Axis axis) {
    layout_.shape.push_back(axis.extent);
    layout_.strides.push_back(axis.stride);
  };
  std::ranges::for_each(batch, add);
  if (rank == Rank::vector) add({member.first.extent * member.second.extent, 1});
  if (rank == Rank::matrix) {
    add(member.first);
    add(member.second);
  }
}

template <class... Kind>
nb::ndarray<Kind...> Result::to_ndarray() const {
  return {elements_.get(),
          layout_.shape.size(),
          reinterpret_cast<const std::size_t*>(layout_.shape.data()),
          guard(elements_),
          layout_.strides.data(),
          layout_.dtype,
          dlpack_device_type(device_),
          device_.ordinal()};
}

nb::object Result::into_capsule() && {
  auto managed = std::make_unique<ManagedTensor>(ManagedTensor{.tensor = {}, .result = std::move(*this)});
  Result& kept = managed->result;
  managed->tensor = {.data = kept.elements_.get(),
                     .device = {nb::device::cpu::value, 0},
                     .ndim = static_cast<std::int32_t>(kept.layout_.shape.size()),
                     .dtype = kept.layout_.dtype,
                     .shape = kept.layout_.shape.data(),
                     .strides = kept.layout_.strides.data()};
  // A consumer renames the capsule, and then owns the tensor.
  PyObject* capsule = PyCapsule_New(managed.get(), "dltensor", [](PyObject* self) {
    if (PyCapsule_IsValid(self, "dltensor") != 0)
      delete static_cast<ManagedTensor*>(PyCapsule_GetPointer(self, "dltensor"));
  });
  if (capsule == nullptr) throw nb::python_error();
  std::ignore = managed.release();
  return nb::steal(capsule);
}

nb::object Result::to_python(nb::handle from_dlpack, const Offers& offers) && {
  if (device_.is_gpu()) return nb::cast(GpuArray{to_ndarray<>(), offers.request_of(data())});
  return from_dlpack.is_none() ? to_ndarray<nb::numpy>().cast()
                               : from_dlpack(std::move(*this).into_capsule());
}

void bind_arrays(nb::module_& module) {
  nb::class_<Operand>(module, "Operand")
      .def_static(
          "conjugated",
          [](nb::handle source) { return Operand{.array = borrow(source).array, .conjugated = true}; })
      .def_static("on_gpu", [](nb::handle source, int gpu) {
        return Operand{.array = borrow(source).array, .gpu = gpu};
      });

  // The elements are complete, so a consumer's stream has nothing to wait for.
  nb::class_<GpuArray>(module, "GpuArray")
      .def("__dlpack__", [](GpuArray& self, const nb::kwargs&) { return self.array.cast(); })
      .def("__dlpack_device__",
           [](const GpuArray& self) {
             return nb::make_tuple(self.array.device_type(), self.array.device_id());
           })
      .def_prop_ro("owner", [](const GpuArray& self) { return owner_of(self.array.data()); });
}

}  // namespace eigentile::python

// The handlers through which XLA calls any of the library's routines. See eigentile/_jax_ffi.py.
#include <xla/ffi/api/ffi.h>

#include <eigentile/error.hpp>

#include "module.hpp"

namespace eigentile::python {
namespace {

namespace ffi = xla::ffi;
using detail::Array;
using detail::Type;

Type type_of(ffi::DataType type) {
  switch (type) {
    case ffi::F32: return Type::float32;
    case ffi::F64: return Type::float64;
    case ffi::C64: return Type::complex64;
    case ffi::C128: return Type::complex128;
    default: throw InvalidArgument("the elements must be float32, float64, complex64 or complex128");
  }
}

/// XLA's buffers are packed in C's order.
Array array_of(const ffi::AnyBuffer& buffer, Device device) {
  const auto shape = buffer.dimensions();
  if (shape.size() < 2) throw InvalidArgument("a matrix needs two dimensions");
  const Index rows = shape[shape.size() - 2];
  const Index cols = shape[shape.size() - 1];
  std::vector<Axis> axes(shape.size() - 2);
  Index stride = rows * cols;
  for (std::size_t i = axes.size(); i-- > 0; stride *= shape[i]) axes[i] = {shape[i], stride};
  return {buffer.untyped_data(), type_of(buffer.element_type()), rows, cols, cols, 1, device, false,
          std::move(axes)};
}

template <class T>
T value_of(ffi::ErrorOr<T> found) {
  if (found.has_error()) throw InvalidArgument(std::string(found.error().message()));
  return found.value();
}

detail::Routine read_routine(const ffi::Dictionary& attributes) {
  return routine_of(value_of(attributes.get<std::string_view>("name")),
                    value_of(attributes.get<bool>("with_statuses")), [&]<class T>(const char* key, T) {
                      const auto found = attributes.get<T>(key);
                      return found.has_value() ? std::optional(*found) : std::nullopt;
                    });
}

/// Python has declared each buffer with the very layout that the routine wants.
ffi::Error solve(Device device, const Execution& execution, const ffi::Dictionary& attributes,
                 const ffi::RemainingArgs& operands, const ffi::RemainingRets& buffers) try {
  std::vector<Array> inputs;
  inputs.reserve(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i)
    inputs.push_back(array_of(value_of(operands.get<ffi::AnyBuffer>(i)), device));
  std::size_t next = 0;
  detail::solve(read_routine(attributes), inputs, execution, nullptr, [&](std::size_t, Array result) {
    result.data = value_of(buffers.get<ffi::AnyBuffer>(next++))->untyped_data();
    return result;
  });
  return ffi::Error::Success();
} catch (const OutOfMemory& error) {
  return {ffi::ErrorCode::kResourceExhausted, error.what()};
} catch (const InvalidArgument& error) {
  return ffi::Error::InvalidArgument(error.what());
} catch (const std::exception& error) {
  return ffi::Error::Internal(error.what());
}

ffi::Error solve_on_host(ffi::Dictionary attributes, ffi::RemainingArgs operands,
                         ffi::RemainingRets buffers) {
  return solve(Device::host(), {.stay_on_host = true}, attributes, operands, buffers);
}

ffi::Error solve_on_gpu(Stream stream, std::int32_t gpu, ffi::ScratchAllocator scratch,
                        ffi::Dictionary attributes, ffi::RemainingArgs operands, ffi::RemainingRets buffers) {
  // XLA takes its blocks back when the handler returns, in the order of the stream.
  const auto workspace = [&](std::size_t bytes) -> std::shared_ptr<void> {
    constexpr std::size_t alignment = 256;
    // XLA refuses to promise that alignment itself.
    std::size_t room = bytes + alignment;
    std::optional<void*> block = scratch.Allocate(room);
    if (!block) return nullptr;
    return {std::align(alignment, bytes, *block, room), [](void*) {}};
  };
  return solve(Device::gpu(gpu), {.stream = stream, .wait = false, .workspace = workspace}, attributes,
               operands, buffers);
}

XLA_FFI_DEFINE_HANDLER(host_handler, solve_on_host, ffi::Ffi::Bind().Attrs().RemainingArgs().RemainingRets());
XLA_FFI_DEFINE_HANDLER(gpu_handler, solve_on_gpu,
                       ffi::Ffi::Bind()
                           .Ctx<ffi::PlatformStream<Stream>>()
                           .Ctx<ffi::DeviceOrdinal>()
                           .Ctx<ffi::ScratchAllocator>()
                           .Attrs()
                           .RemainingArgs()
                           .RemainingRets());

}  // namespace

void bind_xla(nb::module_& module) {
  nb::dict handlers;
  handlers["cpu"] = nb::capsule(reinterpret_cast<void*>(host_handler));
  handlers["CUDA"] = nb::capsule(reinterpret_cast<void*>(gpu_handler));
  module.attr("xla_handlers") = handlers;
}

}  // namespace eigentile::python

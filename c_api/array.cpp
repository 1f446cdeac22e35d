#include "c_api/array.hpp"

#include <algorithm>
#include <array>

#include "algorithms/graph/checks.hpp"

namespace eigentile::c_api {
namespace {

using algorithms::shape_text;

using detail::Type;

/// By their codes, from EIGENTILE_FLOAT32 on, which is the order of `Type` too.
constexpr std::array type_names{"EIGENTILE_FLOAT32", "EIGENTILE_FLOAT64", "EIGENTILE_COMPLEX64",
                                "EIGENTILE_COMPLEX128", "EIGENTILE_INT64"};
static_assert(static_cast<int>(Type::index) == EIGENTILE_INT64 - EIGENTILE_FLOAT32);

std::string name_of(Type type) { return type_names.at(static_cast<std::size_t>(type)); }

std::string place_text(Device device) {
  return device.is_gpu() ? "GPU " + std::to_string(device.ordinal()) : "the host";
}

std::array<Axis, 3> axes_of(const detail::Array& array) {
  return {{{array.rows, array.row_stride}, {array.cols, array.col_stride}, array.axes[0]}};
}

bool is_empty(const detail::Array& array) { return array.axes[0].extent == 0 || array.empty(); }

}  // namespace

Device device_of(std::int32_t code) {
  if (code < 0) throw InvalidArgument("a device is EIGENTILE_HOST or EIGENTILE_GPU(ordinal)");
  return code == EIGENTILE_HOST ? Device::host() : Device::gpu(code - EIGENTILE_GPU(0));
}

NamedArray::NamedArray(const char* name, const eigentile_array* array, Index count) : name_(name) {
  if (array == nullptr) reject("is null");
  const Index rows = array->rows;
  const Index cols = array->cols;
  const Device device = device_of(array->device);
  if (array->type < EIGENTILE_FLOAT32 || array->type > EIGENTILE_INT64)
    reject("has the unknown type " + std::to_string(array->type));
  if ((array->flags & ~std::uint32_t{EIGENTILE_ROW_MAJOR | EIGENTILE_CONJUGATED}) != 0)
    reject("has an unknown flag");
  if (rows < 0 || cols < 0) reject("cannot be " + shape_text(rows, cols));
  if (array->stride < 0) reject("has a negative stride");

  const bool row_major = (array->flags & EIGENTILE_ROW_MAJOR) != 0;
  const Index packed = row_major ? cols : rows;
  const Index ld = array->ld == 0 ? packed : array->ld;
  if (ld < packed)
    reject("has an ld of " + std::to_string(ld) + ", but needs at least " + std::to_string(packed));
  array_ = {array->data,
            static_cast<Type>(array->type - EIGENTILE_FLOAT32),
            rows,
            cols,
            row_major ? ld : 1,
            row_major ? 1 : ld,
            device,
            (array->flags & EIGENTILE_CONJUGATED) != 0,
            {{count, array->stride}}};
  if (is_empty(array_)) {
    array_.axes[0].stride = 0;  // its pointer may be null
  } else {
    require_addressable();
  }
}

void NamedArray::require_addressable() const {
  if (array_.data == nullptr) reject("has a null data pointer");
  const std::size_t size = bytes_of(array_.type);
  // A GPU loads a complex number whole.
  const bool by_parts =
      !array_.device.is_gpu() && (array_.type == Type::complex64 || array_.type == Type::complex128);
  const std::size_t alignment = by_parts ? size / 2 : size;
  if (reinterpret_cast<std::uintptr_t>(array_.data) % alignment != 0)
    reject("is not aligned to " + std::to_string(alignment) + " bytes");
  double span = 0;
  for (const auto [extent, stride] : axes_of(array_))
    span += static_cast<double>(extent - 1) * static_cast<double>(stride);
  if (span * static_cast<double>(size) > 0x1p60) reject("spans more than any memory holds");
}

void NamedArray::require_type(Type expected) const {
  if (array_.type != expected) reject("is " + name_of(array_.type) + ", but must be " + name_of(expected));
}

void NamedArray::require_shape(Index expected_rows, Index expected_cols) const {
  if (array_.rows == expected_rows && array_.cols == expected_cols) return;
  reject("is " + shape_text(array_.rows, array_.cols) + ", but must be " +
         shape_text(expected_rows, expected_cols));
}

void NamedArray::require_device(Device expected) const {
  if (array_.device != expected)
    reject("is on " + place_text(array_.device) + ", but must be on " + place_text(expected));
}

void NamedArray::require_writable() const {
  if (array_.conjugated) reject("is written, so it cannot be EIGENTILE_CONJUGATED");
  if (is_empty(array_)) return;
  // Each axis must step over all that the finer ones span. So members may follow each other, or share
  // columns.
  std::array<Axis, 3> axes = axes_of(array_);
  std::ranges::sort(axes, {}, &Axis::stride);
  Index span = 1;
  for (const auto [extent, stride] : axes) {
    if (extent > 1 && stride < span)
      reject("has a stride of " + std::to_string(array_.axes[0].stride) + ", at which its matrices overlap");
    span += (extent - 1) * stride;
  }
}

void NamedArray::reject(const std::string& fault) const {
  throw InvalidArgument(std::string("the array `") + name_ + "` " + fault);
}

}  // namespace eigentile::c_api

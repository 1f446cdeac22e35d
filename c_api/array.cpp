#include "c_api/array.hpp"

#include <algorithm>
#include <array>

#include "algorithms/graph/checks.hpp"

namespace eigentile::c_api {
namespace {

using algorithms::shape_text;

struct ElementType {
  const char* name;
  std::size_t size;
  /// On the host. A GPU loads an element whole.
  std::size_t alignment;
};

/// By their codes, from EIGENTILE_FLOAT32 on.
constexpr std::array<ElementType, 5> element_types{{{"EIGENTILE_FLOAT32", 4, 4},
                                                    {"EIGENTILE_FLOAT64", 8, 8},
                                                    {"EIGENTILE_COMPLEX64", 8, 4},
                                                    {"EIGENTILE_COMPLEX128", 16, 8},
                                                    {"EIGENTILE_INT64", 8, 8}}};

const ElementType& element_type(std::int32_t code) { return element_types.at(code - EIGENTILE_FLOAT32); }

std::string place_text(Device device) {
  return device.is_gpu() ? "GPU " + std::to_string(device.ordinal()) : "the host";
}

std::array<Axis, 3> axes_of(const Array& array) {
  return {
      {{array.rows, array.row_stride}, {array.cols, array.col_stride}, {array.count, array.member_stride}}};
}

bool is_empty(const Array& array) { return array.count == 0 || array.rows == 0 || array.cols == 0; }

void require_addressable(const Array& array) {
  const ElementType& type = element_type(array.type);
  if (array.data == nullptr) array.reject("has a null data pointer");
  const std::size_t alignment = array.device.is_gpu() ? type.size : type.alignment;
  if (reinterpret_cast<std::uintptr_t>(array.data) % alignment != 0) {
    array.reject("is not aligned to " + std::to_string(alignment) + " bytes");
  }
  double span = 0;
  for (const auto [extent, stride] : axes_of(array)) {
    span += static_cast<double>(extent - 1) * static_cast<double>(stride);
  }
  if (span * static_cast<double>(type.size) > 0x1p60) array.reject("spans more than any memory holds");
}

}  // namespace

Device device_of(std::int32_t code) {
  if (code < 0) throw InvalidArgument("a device is EIGENTILE_HOST or EIGENTILE_GPU(ordinal)");
  return code == EIGENTILE_HOST ? Device::host() : Device::gpu(code - EIGENTILE_GPU(0));
}

Array::Array(const char* name, const eigentile_array* array, Index count) : name(name), count(count) {
  if (array == nullptr) reject("is null");
  type = array->type;
  rows = array->rows;
  cols = array->cols;
  device = device_of(array->device);
  conjugated = (array->flags & EIGENTILE_CONJUGATED) != 0;
  if (type < EIGENTILE_FLOAT32 || type > EIGENTILE_INT64)
    reject("has the unknown type " + std::to_string(type));
  if ((array->flags & ~std::uint32_t{EIGENTILE_ROW_MAJOR | EIGENTILE_CONJUGATED}) != 0)
    reject("has an unknown flag");
  if (rows < 0 || cols < 0) reject("cannot be " + shape_text(rows, cols));
  if (array->stride < 0) reject("has a negative stride");

  const bool row_major = (array->flags & EIGENTILE_ROW_MAJOR) != 0;
  const Index packed = row_major ? cols : rows;
  const Index ld = array->ld == 0 ? packed : array->ld;
  if (ld < packed)
    reject("has an ld of " + std::to_string(ld) + ", but needs at least " + std::to_string(packed));
  data = array->data;
  row_stride = row_major ? ld : 1;
  col_stride = row_major ? 1 : ld;
  member_stride = array->stride;
  if (is_empty(*this)) {
    member_stride = 0;  // its pointer may be null
  } else {
    require_addressable(*this);
  }
}

void Array::require_type(std::int32_t expected) const {
  if (type == expected) return;
  reject(std::string("is ") + element_type(type).name + ", but must be " + element_type(expected).name);
}

void Array::require_shape(Index expected_rows, Index expected_cols) const {
  if (rows == expected_rows && cols == expected_cols) return;
  reject("is " + shape_text(rows, cols) + ", but must be " + shape_text(expected_rows, expected_cols));
}

void Array::require_device(Device expected) const {
  if (device != expected) reject("is on " + place_text(device) + ", but must be on " + place_text(expected));
}

void Array::require_writable() const {
  if (conjugated) reject("is written, so it cannot be EIGENTILE_CONJUGATED");
  if (is_empty(*this)) return;
  // Each axis must step over all that the finer ones span. So members may follow each other, or share
  // columns.
  std::array<Axis, 3> axes = axes_of(*this);
  std::ranges::sort(axes, {}, &Axis::stride);
  Index span = 1;
  for (const auto [extent, stride] : axes) {
    if (extent > 1 && stride < span) {
      reject("has a stride of " + std::to_string(member_stride) + ", at which its matrices overlap");
    }
    span += (extent - 1) * stride;
  }
}

void Array::reject(const std::string& fault) const {
  throw InvalidArgument(std::string("the array `") + name + "` " + fault);
}

}  // namespace eigentile::c_api

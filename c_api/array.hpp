// What an eigentile_array describes, once it has been checked.
#pragma once

#include <eigentile.h>

#include <eigentile/detail/array.hpp>
#include <string>

namespace eigentile::c_api {

Device device_of(std::int32_t code);

/// Every check throws InvalidArgument with the array's name.
class NamedArray {
 public:
  NamedArray(const char* name, const eigentile_array* array, Index count);

  /// With one axis.
  const detail::Array& get() const { return array_; }

  void require_type(detail::Type expected) const;
  void require_shape(Index expected_rows, Index expected_cols) const;
  void require_device(Device expected) const;
  void require_writable() const;
  [[noreturn]] void reject(const std::string& fault) const;

 private:
  void require_addressable() const;

  const char* name_;
  detail::Array array_;
};

}  // namespace eigentile::c_api

// A caller's own batch, with gaps between its columns and its members that no call may touch.
#pragma once

#include <eigentile.h>

#include "c_api/array.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {

template <class T>
inline constexpr std::int32_t type_code =
    std::same_as<T, Index>         ? EIGENTILE_INT64
    : std::same_as<Real<T>, float> ? (is_complex<T> ? EIGENTILE_COMPLEX64 : EIGENTILE_FLOAT32)
                                   : (is_complex<T> ? EIGENTILE_COMPLEX128 : EIGENTILE_FLOAT64);

template <class T>
class PaddedArray {
 public:
  PaddedArray(Index count, Index rows, Index cols, Device device, std::uint32_t flags = 0)
      : count_(count),
        array_{.data = nullptr,
               .type = type_code<T>,
               .rows = rows,
               .cols = cols,
               .ld = ((flags & EIGENTILE_ROW_MAJOR) != 0 ? cols : rows) + 3,
               .stride = (rows + 3) * (cols + 3),
               .device = device.is_gpu() ? EIGENTILE_GPU(device.ordinal()) : EIGENTILE_HOST,
               .flags = flags} {
    const Matrix<T> host(array_.stride, count);
    std::ranges::fill(host, gap);
    store(host, device);
  }

  PaddedArray(const std::vector<Dense>& members, Device device, std::uint32_t flags = 0)
      : PaddedArray(std::ssize(members), members[0].rows(), members[0].cols(), device, flags) {
    const Matrix<T> host = elements_.to(Device::host());
    for (Index k = 0; k < count_; ++k) {
      const Matrix<T> member = narrow<T>(members[k]);
      for (Index e = 0; e < member.size(); ++e) at(host, k, e % array_.rows, e / array_.rows) = member[e];
    }
    store(host, device);
  }

  operator const eigentile_array*() const { return &array_; }

  /// Also checks that the member's gaps are as they were.
  Dense operator[](Index k) const {
    const Matrix<T> host = elements_.to(Device::host());
    const Dense member = generate(array_.rows, array_.cols, [&](Index i, Index j) {
      if constexpr (std::integral<T>) {
        return Number(static_cast<double>(std::exchange(at(host, k, i, j), gap)));
      } else {
        return Number(std::exchange(at(host, k, i, j), gap));
      }
    });
    EXPECT_EQ(std::count(&host(0, k), &host(0, k) + host.rows(), gap), host.rows());
    return member;
  }

  static constexpr T gap = T(-77);

 private:
  T& at(const Matrix<T>& host, Index k, Index i, Index j) const {
    return host((array_.flags & EIGENTILE_ROW_MAJOR) != 0 ? i * array_.ld + j : i + j * array_.ld, k);
  }
  void store(const Matrix<T>& host, Device device) {
    elements_ = host.to(device);
    array_.data = elements_.data();
  }

  Index count_;
  eigentile_array array_;
  Matrix<T> elements_;
};

inline testing::AssertionResult succeeds(eigentile_status status) {
  return testing::AssertionResult(status == EIGENTILE_OK) << eigentile_last_error();
}

inline testing::AssertionResult fails(eigentile_status status, eigentile_status expected,
                                      std::string_view text) {
  const std::string_view message = eigentile_last_error();
  return testing::AssertionResult(status == expected && message.find(text) != std::string_view::npos)
         << "status " << status << ": " << message;
}

}  // namespace eigentile::test

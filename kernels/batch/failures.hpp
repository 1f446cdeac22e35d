// Overwrites the results of the members that have failed.
#pragma once

#include <array>
#include <cstdint>
#include <eigentile/context.hpp>
#include <eigentile/status.hpp>

namespace eigentile::kernels::batch {

/// Column-major members of any type, in words of four bytes.
struct ResultWords {
  std::uint32_t* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index ld = 0;
  Index member_stride = 0;

  /// With every bit set, a floating-point number is NaN and a rank is -1.
  constexpr void mark(Index member, Index word) const {
    data[member * member_stride + word / rows * ld + word % rows] = ~std::uint32_t{0};
  }
};

struct Failures {
  const Status* statuses = nullptr;
  Index count = 0;
  /// Those that are not needed are empty.
  std::array<ResultWords, 4> results{};
};

/// Needs no context, so that a caller can do it with a CPU budget of 0.
inline void mark_failures(const Failures& failures) {
  for (Index member = 0; member < failures.count; ++member) {
    if (failures.statuses[member] == Status::ok) continue;
    for (const ResultWords& result : failures.results) {
      for (Index word = 0; word < result.rows * result.cols; ++word) result.mark(member, word);
    }
  }
}

inline void mark_failures(const CpuContext&, const Failures& failures) { mark_failures(failures); }
void mark_failures(const CudaContext&, const Failures& failures);

}  // namespace eigentile::kernels::batch

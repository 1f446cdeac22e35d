// The rows of the table, and how the command line names them.
#pragma once

#include <eigentile/scalar.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "bench/common/platform.hpp"

namespace eigentile::bench {

enum class Work { eigh, eigvalsh, qr, qr_q, svd, svdvals, eig, eigh_list, tasks };

constexpr bool is_hermitian(Work work) {
  return work == Work::eigh || work == Work::eigvalsh || work == Work::eigh_list;
}
constexpr bool is_qr(Work work) { return work == Work::qr || work == Work::qr_q; }
constexpr bool is_values_only(Work work) { return work == Work::eigvalsh || work == Work::svdvals; }

std::string_view name_of(Work work);

/// f32, f64, c64 or c128.
template <Scalar T>
std::string type_name() {
  return (is_complex<T> ? 'c' : 'f') + std::to_string(8 * sizeof(T));
}

/// For `tasks`, the type is empty and both extents are the length of the chain.
struct Row {
  Work work = Work::eigh;
  std::string type;
  Index rows = 0;
  Index cols = 0;
  /// The members of a batch or a list. Zero for one matrix.
  Index count = 0;
};

/// Expands products such as "eigh,qr:f32:512,1024". Throws InvalidArgument for a malformed one.
std::vector<Row> parse_rows(const std::vector<std::string>& products, Target target);

}  // namespace eigentile::bench

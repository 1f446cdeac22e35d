#include "cli/io/matrix_file.hpp"

#include <optional>

namespace eigentile::io {
namespace {

/// A copy without the first `top_rows` rows, and without `column` if that is given.
AnyArray without(const AnyArray& array, Index top_rows, std::optional<Index> column) {
  return std::visit(
      [&]<class T>(const Batch<T>& whole) -> AnyArray {
        const View<T> a = whole[0];
        const Matrix<T> rest(a.rows - top_rows, a.cols - (column ? 1 : 0));
        for (Index j = 0; j < rest.cols(); ++j) {
          const Index source = column && j >= *column ? j + 1 : j;
          for (Index i = 0; i < rest.rows(); ++i) rest(i, j) = a(top_rows + i, source);
        }
        return as_batch(rest);
      },
      array);
}

}  // namespace

void drop_header(MatrixFile& file) {
  file.array = without(file.array, 1, std::nullopt);
  std::erase_if(file.empty_rows, [](const EmptyRow& row) { return row.rows_above == 0; });
  for (EmptyRow& row : file.empty_rows) --row.rows_above;
}

void drop_index(MatrixFile& file) {
  file.array = without(file.array, 0, file.index.position);
  file.is_vector = std::visit([](const auto& a) { return a.cols() == 1; }, file.array);
}

}  // namespace eigentile::io

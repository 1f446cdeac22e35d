// Copies and sums into a caller's own tiles. Like the caller's own tasks, these may overwrite what others are
// still to read, so they go through an Operation.
#include <eigentile/elementwise.hpp>
#include <eigentile/operation.hpp>

#include "algorithms/graph/source.hpp"
#include "codelets/elementwise/combine.hpp"

namespace eigentile::detail {

using namespace algorithms;

namespace {

template <class T, template <class> class Result>
void submit_tiles(Operation& operation, T alpha, const Source<T>& a, T beta, const Region<T>& b) {
  const Block& block = b.untyped();
  const Tiling tiling = layout_of(*block.storage).tiling;
  for (const Range stored_cols : split({block.col, block.col + block.cols}, tiling.cols)) {
    for (const Range stored_rows : split({block.row, block.row + block.rows}, tiling.rows)) {
      const Range rows = shifted(stored_rows, -block.row);
      const Range cols = shifted(stored_cols, -block.col);
      const Source<T> term = alpha == T{} ? Source<T>{} : a.block(rows, cols);
      operation.submit<codelets::Combine<T, Result>>(alpha, term.stored, term.orientation, beta,
                                                     b.block(rows, cols));
    }
  }
}

}  // namespace

template <Scalar T>
void combine(const char* name, T alpha, const Array& a, T beta, const Region<T>& b,
             const Execution& execution) {
  if (a.rows != b.rows() || a.cols != b.cols()) {
    throw InvalidArgument(std::string(name) + " needs matrices of one size, but they are " +
                          shape_text(a.rows, a.cols) + " and " + shape_text(b.rows(), b.cols()));
  }
  if (b.empty()) return;
  const Layout& layout = layout_of(*b.untyped().storage);
  Operation operation(name, a.device.is_gpu() ? a.device : layout.device, execution);
  Source<T> term = Source<T>{Region<T>(a.tiled)}.adjoint(a.conjugated);
  if (alpha != T{} && a.tiled.storage == b.untyped().storage) {
    const TiledMatrix<T> copy(make_like(a, layout.tiling));
    submit_tiles<T, Out>(operation, 1, term, 0, copy);
    term = {copy};
  }
  beta == T{} ? submit_tiles<T, Out>(operation, alpha, term, beta, b)
              : submit_tiles<T, InOut>(operation, alpha, term, beta, b);
}

#define INSTANTIATE(T) \
  template void combine<T>(const char*, T, const Array&, T, const Region<T>&, const Execution&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::detail

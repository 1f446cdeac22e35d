#include "kernels/batch/least_squares.hpp"

#include <eigentile/blas.hpp>

namespace eigentile::kernels::batch {
namespace {

struct Core {
  const CpuContext& context;

  static void once(const auto& action) { action(); }
  static double maximum(double mine) { return mine; }
  static void for_each(Index rows, Index cols, const auto& action) {
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) action(i, j);
    }
  }
  template <class T>
  void multiply(Op op, Tile<T> a, Tile<T> b, Tile<T> c) const {
    blas::gemm<T>(context, op, Op::none, 1, a, b, 0, c);
  }
  template <class T>
  void substitute(Op op, Tile<T> r, Tile<T> b) const {
    blas::trsm<T>(context, Side::left, Triangle::upper, op, blas::Diagonal::stored, r, b);
  }
};

}  // namespace

template <class T>
void lstsq(const CpuContext& context, const Members<T>& a, const Members<T>& b, double rcond,
           Solutions<T> out, StatusRow statuses) {
  const LeastSquares<T> problem = reserve_least_squares(context, a, b, rcond, out, statuses);
  Core core{context};
  for (Index k = 0; k < a.count(); ++k) problem.load(core, k);
  factor(context, problem);
  for (Index k = 0; k < a.count(); ++k) problem.solve(core, k);
}

#define INSTANTIATE(T)                                                                                  \
  template void lstsq<T>(const CpuContext&, const Members<T>&, const Members<T>&, double, Solutions<T>, \
                         StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch

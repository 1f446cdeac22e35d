#include "kernels/householder/householder.hpp"

#include "kernels/cpu/lapack.hpp"
#include "kernels/cpu/unblocked/reflectors.hpp"

namespace eigentile::kernels {

using namespace lapack;

template <class T>
void factor_tall_panel(const CpuContext& context, Tile<T> panel, Tile<T> r, Tile<T> t) {
  // Beyond a core's L2, a recursion on GEMM makes fewer passes over the panel.
  constexpr Index most_unblocked_bytes = 1 << 20;
  if (panel.rows * panel.cols * Index{sizeof(T)} <= most_unblocked_bytes) {
    const auto h = unblocked::factor_qr(context, Padded<T>::copy_of(context, panel), r);
    h.v.copy_to(panel);
    return form_block_factor<T>(context, h.v, {h.taus, 1, t.cols}, context.scratch<T>(t.rows, t.cols), t);
  }
  int info = 0;
  for_type<T>(sgeqrt3_, dgeqrt3_, cgeqrt3_, zgeqrt3_)(Int(panel.rows), Int(panel.cols), panel.data,
                                                      Int(panel.ld), t.data, Int(t.ld), &info);
  copy(context, t.view(), t, {Part::Kind::upper});
  copy(context, panel.block(0, 0, r.rows, r.cols).view(), r, {Part::Kind::upper});
  make_unit_lower(context, panel);
}

template <class T>
void solve_for_block_factor(const CpuContext& context, ConstTile<T> taus, Tile<T> gram, Tile<T> t) {
  for (Index i = 0; i < t.rows; ++i) {
    const T tau = taus(i % taus.rows, i);
    for (Index j = 0; j < t.cols; ++j) {
      gram(i, j) *= tau;
      t(i, j) = i == j ? tau : T{};
    }
  }
  blas::trsm(context, Side::left, Triangle::upper, Op::none, blas::Diagonal::unit, gram, t);
}

template <class T>
void make_unit_lower(const CpuContext&, Tile<T> v) {
  for (Index j = 0; j < v.cols; ++j) *std::fill_n(&v(0, j), j, T{}) = 1;
}

template <class T>
void overwrite_upper(const CpuContext&, ConstTile<T> r, Tile<T> target, Scaling scaling) {
  const ScaleFactor factor = scale_factor(scaling);
  for (Index j = 0; j < r.cols; ++j) {
    for (Index i = 0; i <= j; ++i) target(i, j) = scaled<T>(r(i, j), factor);
  }
}

#define INSTANTIATE(T)                                                                        \
  template void factor_tall_panel<T>(const CpuContext&, Tile<T>, Tile<T>, Tile<T>);           \
  template void solve_for_block_factor<T>(const CpuContext&, ConstTile<T>, Tile<T>, Tile<T>); \
  template void overwrite_upper<T>(const CpuContext&, ConstTile<T>, Tile<T>, Scaling);        \
  template void make_unit_lower<T>(const CpuContext&, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels

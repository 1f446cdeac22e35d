#include "kernels/band/tridiagonalize.hpp"

#include "kernels/cpu/lapack.hpp"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::kernels {

using namespace lapack;

template <class T>
void tridiagonalize(const CpuContext& context, Tile<T> a, Tile<T> taus, Tile<double> diagonals) {
  constexpr Index block_size = 32;
  const Index n = a.rows;
  const Tile<Real<T>> narrow = context.scratch<Real<T>>(n, 2);
  const Tile<T> packed_taus = context.scratch<T>(1, n);
  const Tile<T> work = context.scratch<T>(n * block_size);
  int info = 0;
  for_type<T>(ssytrd_, dsytrd_, chetrd_, zhetrd_)("L", Int(n), a.data, Int(a.ld), &narrow(0, 0),
                                                  &narrow(0, 1), packed_taus.data, work.data, Int(work.rows),
                                                  &info, 1);
  narrow(n - 1, 1) = 0;
  packed_taus(0, n - 1) = 0;
  copy(context, narrow.view(), diagonals);
  copy(context, packed_taus.view(), taus);
}

#define INSTANTIATE(T) template void tridiagonalize<T>(const CpuContext&, Tile<T>, Tile<T>, Tile<double>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels

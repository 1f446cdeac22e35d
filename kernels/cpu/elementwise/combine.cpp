#include "kernels/elementwise/combine.hpp"

#include "kernels/cpu/team.hpp"

namespace eigentile::kernels {

template <class T>
void combine(const CpuContext&, T alpha, View<const T> a, T beta, Tile<T> b) {
  CoreTeam::for_each(b.rows, b.cols, CombineEntry<T>{alpha, a, beta, b});
}

#define INSTANTIATE(T) template void combine<T>(const CpuContext&, T, View<const T>, T, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels

#include "bench/common/matrices.hpp"

#include <eigentile/config.hpp>
#include <numeric>

#include "bench/rivals/cuda/gpu.hpp"

namespace eigentile::bench {
namespace {

Matrix<double> column_norms(const Entries& a) {
  if constexpr (built_with_cuda) {
    if (a.device.is_gpu()) return gpu::column_norms(a).to(Device::host());
  }
  Matrix<double> norms(a.cols, 1);
  for (Index j = 0; j < a.cols; ++j) {
    double sum = 0;
    for (Index i = 0; i < a.rows; ++i) sum += a.load(i, j).magnitude();
    norms[j] = sum;
  }
  return norms;
}

}  // namespace

void fill(const Entries& target, const Formula& formula) {
  if constexpr (built_with_cuda) {
    if (target.device.is_gpu()) return gpu::fill(target, formula);
  }
  std::visit(
      [&](const auto& entry) {
        for (Index j = 0; j < target.cols; ++j) {
          for (Index i = 0; i < target.rows; ++i) target.store(i, j, entry(i, j));
        }
      },
      formula);
}

double one_norm(const Entries& a) {
  const Matrix<double> norms = column_norms(a);
  return std::accumulate(norms.begin(), norms.end(), 0.0, worse);
}

}  // namespace eigentile::bench

#include "algorithms/svd.hpp"

#include <eigentile/svd.hpp>

#include "algorithms/band_reduction.hpp"
#include "algorithms/divide_and_conquer.hpp"
#include "algorithms/one_task.hpp"
#include "algorithms/tiled_qr.hpp"
#include "codelets/batch/svd.hpp"

namespace eigentile::algorithms {

template <class T>
Region<double> decompose(Job& job, const Region<T>& a, const Region<T>& u, const Region<T>& v) {
  using kernels::Problem;
  const Index n = a.cols();
  if (n == 0) {
    fill(job, u, 1);
    return job.workspace<double>(0, 1);
  }
  const Reduction<T> reduction = reduce_to_bidiagonal(job, a);
  if (v.empty()) return find_values<Real<T>>(job, Problem::bidiagonal, reduction.diagonals, {0, n});

  const auto spectrum = divide_and_conquer<Real<T>>(job, Problem::bidiagonal, reduction.diagonals);
  gather_vectors(job, spectrum.right, spectrum.order, v);
  gather_vectors(job, spectrum.left, spectrum.order, u.col_block({0, n}));
  fill(job, u.col_block({n, u.cols()}), 1, n);
  transform_back(job, reduction.right, v, n);
  transform_back(job, reduction.left, u, n);
  return spectrum.values;
}

namespace {

struct ScaledValues {
  Region<double> values;
  Magnitude magnitude;
};

template <class T>
ScaledValues decompose_tall(Job& job, const Source<T>& source, const Region<T>& u, const Region<T>& v) {
  const Index m = source.rows();
  const Index n = source.cols();
  if (static_cast<double>(m) <= svd_qr_first_ratio * static_cast<double>(n)) {
    const Region<T> work = job.workspace<T>(m, n, two_sided_tiling(job));
    const Magnitude magnitude = load(job, source, work);
    return {decompose(job, work, u, v), magnitude};
  }
  const TiledQr<T> qr(job, source);
  const Region<T> r = job.workspace<T>(n, n, two_sided_tiling(job));
  qr.copy_r(job, r);
  if (u.empty()) return {decompose(job, r, u, v), qr.magnitude()};
  fill(job, u, 1);
  const Region<double> values = decompose(job, r, u.block({0, n}, {0, n}), v);
  job.stage("apply Q");
  qr.apply(job, Side::left, Op::none, u);
  return {values, qr.magnitude()};
}

}  // namespace
}  // namespace eigentile::algorithms

namespace eigentile::detail {

using namespace algorithms;

template <Scalar T>
Svd<T, TiledMatrix> svd(const Input<T>& a, std::optional<SvdMode> vectors, const Execution& execution) {
  const auto [m, n, device, origin] = describe(a);
  const bool wide = m < n;
  const Index k = std::min(m, n);
  const auto count_for = [&](Index order) { return !vectors ? 0 : (*vectors == SvdMode::full ? order : k); };
  Shape shape = shape_of<T>(Solver::svd, std::max(m, n), k, m * count_for(m) + n * count_for(n), origin);
  shape.transposed = wide;
  // For the sign convention.
  shape.whole_columns = vectors.has_value();
  Job job(vectors ? "svd" : "svdvals", device, shape, execution);
  const TiledMatrix<T> u = job.result<T>(m, count_for(m), job.slabs());
  const TiledMatrix<T> vh = job.result<T>(count_for(n), n, job.slabs());
  if (job.plan().one_task) {
    const TiledMatrix<Real<T>> s = job.result<Real<T>>(k, 1);
    submit_whole<codelets::batch::Svd<T>>(job, open(job, a), u, s, vh);
    return {u, s, vh};
  }

  const TiledMatrix<T> v = job.workspace<T>(n, count_for(n), job.slabs());
  const auto [values, magnitude] =
      decompose_tall<T>(job, open(job, a).adjoint(wide), wide ? v : u, wide ? u : v);
  job.stage("finish");
  if (vectors) {
    normalize_phases(job, u.col_block({0, k}), v.col_block({0, k}));
    normalize_phases(job, u.col_block({k, u.cols()}));
    normalize_phases(job, v.col_block({k, v.cols()}));
    copy(job, Source<T>{v}.adjoint(), vh);
  }
  return {u, deliver_values<Real<T>>(job, values, magnitude), vh};
}

}  // namespace eigentile::detail

namespace eigentile {

#define INSTANTIATE(T)                                                                       \
  template Region<double> algorithms::decompose<T>(Job&, const Region<T>&, const Region<T>&, \
                                                   const Region<T>&);                        \
  template Svd<T, TiledMatrix> detail::svd<T>(const Input<T>&, std::optional<SvdMode>, const Execution&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile

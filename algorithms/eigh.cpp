#include <eigentile/eigh.hpp>

#include "algorithms/band_reduction.hpp"
#include "algorithms/checks.hpp"
#include "algorithms/divide_and_conquer.hpp"
#include "algorithms/one_task.hpp"
#include "codelets/band/tridiagonalize.hpp"
#include "codelets/batch/eigh.hpp"

namespace eigentile::detail {

using namespace algorithms;
using kernels::Problem;

namespace {

template <class T>
Reduction<T> reduce_in_one_stage(Job& job, const Region<T>& a) {
  job.stage("reduce");
  const Index n = a.rows();
  const Reduction<T> reduction{job.workspace<double>(n, 2),
                               {a.block({1, n}, {0, n - 1}), job.workspace<T>(1, n)}};
  job.submit_critical<codelets::Tridiagonalize<T>>(a, reduction.left.taus, reduction.diagonals);
  return reduction;
}

}  // namespace

template <Scalar T>
Eigh<T, TiledMatrix> eigh(const Input<T>& a, const EighOptions& options, bool with_vectors,
                          const Execution& execution) {
  using R = Real<T>;
  const char* name = with_vectors ? "eigh" : "eigvalsh";
  const InputInfo info = describe(a);
  const Range subset = checked_subset(name, info.rows, info.cols, options.subset);
  const Index n = info.rows;
  const Index count = with_vectors ? subset.size() : 0;
  Job job(name, info.device, shape_of<T>(Solver::eigh, n, n, n * count, info.origin), execution);
  const TiledMatrix<T> vectors = job.result<T>(n, count, {0, job.plan().slab});
  if (n == 0) return {job.result<R>(0, 1), vectors};
  const Source<T> source = open(job, a).adjoint(options.triangle == Triangle::upper);
  if (job.plan().one_task) {
    const TiledMatrix<R> values = job.result<R>(subset.size(), 1);
    submit_whole<codelets::batch::Eigh<T>>(job, source, subset.begin, values, vectors);
    return {values, vectors};
  }

  const bool one_stage = n <= job.plan().one_stage_order;
  const Index slab = one_stage ? whole : job.plan().slab;
  const TiledMatrix<T> work = job.workspace<T>(n, n, {0, slab});
  const Magnitude magnitude = load(job, source, work, Part::Kind::hermitian, slab);
  const Reduction<T> reduction =
      one_stage ? reduce_in_one_stage(job, work) : reduce_to_tridiagonal(job, work);

  Region<double> values;
  if (count == 0) {
    values = find_values<R>(job, Problem::tridiagonal, reduction.diagonals, subset);
  } else {
    // The result is still unused, and on a GPU there is no memory to waste.
    Region<R> lent;
    if constexpr (!is_complex<T>) {
      if (count == n && job.data().is_gpu() && !job.plan().by_columns) lent = vectors;
    }
    const Spectrum<R> spectrum = divide_and_conquer<R>(job, Problem::tridiagonal, reduction.diagonals, lent);
    values = spectrum.values.row_block(subset);
    gather_vectors(job, spectrum.right, spectrum.order.row_block(subset), vectors);
    transform_back(job, reduction.left, vectors, count);
  }
  job.stage("finish");
  normalize_phases(job, vectors);
  return {deliver_values<R>(job, values, magnitude), vectors};
}

#define INSTANTIATE(T) \
  template Eigh<T, TiledMatrix> eigh<T>(const Input<T>&, const EighOptions&, bool, const Execution&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::detail

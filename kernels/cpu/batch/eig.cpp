// The non-symmetric eigenproblem by LAPACK's geevx, whose vectors are checked where they may be wrong.
#include <algorithm>
#include <eigentile/blas.hpp>
#include <span>

#include "kernels/batch/schur_vectors.hpp"
#include "kernels/batch/solvers.hpp"
#include "kernels/cpu/batch/eigenpairs.hpp"
#include "kernels/cpu/batch/member.hpp"
#include "kernels/cpu/elementwise/phase.hpp"
#include "kernels/cpu/lapack_drivers.hpp"

namespace eigentile::kernels::batch {
namespace {

template <class T>
double largest_entry(Tile<T> a) {
  double largest = 0;
  for (const T& entry : std::span(a.data, a.rows * a.cols)) largest = std::max(largest, largest_part(entry));
  return largest;
}

template <class T>
double column_norm(Tile<T> a, Index j) {
  double sum = 0;
  for (Index i = 0; i < a.rows; ++i) sum += squared_magnitude(a(i, j));
  return std::sqrt(sum);
}

/// Entries far below the rounding errors can stall LAPACK's iteration, or underflow in it and spoil its
/// vectors. Returns whether there were any.
template <class T>
bool drop_negligible_entries(Tile<T> a) {
  const double negligible = largest_entry(a) * std::numeric_limits<Real<T>>::epsilon();
  bool dropped = false;
  for (T& entry : std::span(a.data, a.rows * a.cols)) {
    if (entry == T{} || largest_part(entry) > negligible) continue;
    entry = T{};
    dropped = true;
  }
  return dropped;
}

/// Eigenpairs beside a copy of their matrix, scaled so that its largest entry is near one.
template <class T, class C = Complex<T>>
class CheckedPairs {
 public:
  CheckedPairs(const CpuContext& context, Tile<T> a, Tile<C> values, Tile<C> vectors)
      : context_(context),
        a_(context.scratch<C>(a.rows, a.cols)),
        values_(context.scratch<C>(values.rows)),
        vectors_(vectors),
        residual_(context.scratch<C>(a.rows, a.cols)) {
    const int exponent = excess_exponent(largest_entry(a), 0);
    std::copy_n(a.data, a.rows * a.cols, a_.data);
    std::copy_n(values.data, values.rows, values_.data);
    rescale(a_, -exponent);
    rescale(values_, -exponent);
    for (Index j = 0; j < a.cols; ++j) unit_ = std::max(unit_, column_norm(a_, j));
    unit_ *= static_cast<double>(a.rows) * std::numeric_limits<Real<T>>::epsilon();
  }

  bool residuals_within(int limit) const {
    for (Index j = 0; j < a_.cols; ++j) {
      for (Index i = 0; i < a_.rows; ++i) residual_(i, j) = vectors_(i, j) * values_[j];
    }
    blas::gemm<C>(context_, Op::none, Op::none, 1, a_, vectors_, -1, residual_);
    for (Index j = 0; j < a_.cols; ++j) {
      if (misses(j, limit)) return false;
    }
    return true;
  }

  /// Mends the vectors that have just missed the limit. Returns whether that has helped.
  bool mend(lapack::Workspace& workspace) const {
    const Index n = a_.rows;
    const Tile<T> t = context_.scratch<T>(n, n);
    const Tile<T> z = context_.scratch<T>(n, n);
    const Line<C> work{context_.scratch<C>(n).data, static_cast<int>(n), 1};
    std::transform(a_.data, a_.data + n * n, t.data, [](C x) { return from_parts<T>(x.real(), x.imag()); });
    if (!lapack::gees(workspace, t, z)) return false;
    for (Index j = 0; j < n; ++j) {
      const bool paired = !is_complex<T> && values_[j].imag() > 0;
      if (!misses(j, balanced_residual_limit) && !(paired && misses(j + 1, balanced_residual_limit)))
        continue;
      mend_vector(t, z, values_[j], &vectors_(0, j), work);
      if (!paired) continue;
      std::transform(&vectors_(0, j), &vectors_(n, j), &vectors_(0, j + 1), conjugate<C>);
      ++j;
    }
    return residuals_within(mended_residual_limit);
  }

 private:
  bool misses(Index j, int limit) const { return !(column_norm(residual_, j) <= limit * unit_); }

  const CpuContext& context_;
  Tile<C> a_;
  Tile<C> values_;
  Tile<C> vectors_;
  Tile<C> residual_;
  double unit_ = 0;
};

}  // namespace

template <class T>
void eig(const CpuContext& context, const Members<T>& a, Packed<Complex<T>> values,
         Packed<Complex<T>> vectors, StatusRow statuses) {
  lapack::Workspace workspace(context);
  RepeatingContext repeating(context);
  const Tile<T> work = context.scratch<T>(a.rows(), a.rows());
  const auto vectors_hold = [&](Index k) {
    const CheckedPairs<T> pairs(repeating.for_next_member(), work, values[k], vectors[k]);
    return pairs.residuals_within(balanced_residual_limit) || pairs.mend(workspace);
  };
  const auto solve = [&](Index k) {
    const auto exponent = load(a[k], work);
    if (!exponent) return Status::non_finite;
    lapack::GeevOutcome outcome = lapack::geevx(workspace, true, work, values[k].data, vectors[k]);
    if (!outcome.converged || !vectors.empty()) {
      load(a[k], work);
      const bool suspect = drop_negligible_entries(work) || outcome.scaled;
      if (!outcome.converged || (suspect && !vectors_hold(k)))
        outcome = lapack::geevx(workspace, false, work, values[k].data, vectors[k]);
    }
    if (!outcome.converged) return Status::no_convergence;
    rescale(values[k], *exponent);
    for (Index j = 0; j < vectors.cols; ++j) normalize_phase(&vectors[k](0, j), vectors.rows);
    return Status::ok;
  };
  for (Index k = 0; k < a.count(); ++k) statuses.set(k, solve(k));
}

#define INSTANTIATE(T)                                                                               \
  template void eig<T>(const CpuContext&, const Members<T>&, Packed<Complex<T>>, Packed<Complex<T>>, \
                       StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch

// The non-symmetric eigenproblem, by our own Schur form or LAPACK's geevx. The vectors are checked where they
// may be wrong.
#include <algorithm>
#include <eigentile/blas.hpp>
#include <span>

#include "kernels/batch/schur_vectors.hpp"
#include "kernels/batch/solvers.hpp"
#include "kernels/cpu/batch/member.hpp"
#include "kernels/cpu/batch/member_scratch.hpp"
#include "kernels/cpu/batch/schur.hpp"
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
  bool mend() const {
    const Index n = a_.rows;
    const Tile<T> t = context_.scratch<T>(n, n);
    const Tile<T> z = context_.scratch<T>(n, n);
    const Line<C> work{context_.scratch<C>(n).data, static_cast<int>(n), 1};
    std::transform(a_.data, a_.data + n * n, t.data, [](C x) { return from_parts<T>(x.real(), x.imag()); });
    if (!lapack::gees(context_, t, z)) return false;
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

/// A Schur form that is stored by rows, as back-substitution reads it.
template <class T>
struct ByRows {
  Tile<T> transposed;
  int rows = static_cast<int>(transposed.rows);

  T operator()(int i, int j) const { return transposed(j, i); }
};

template <class C>
void normalize(Tile<C> vector) {
  const int exponent = excess_exponent(largest_entry(vector), 0);
  // Balancing may have left it at any magnitude.
  if (std::abs(exponent) > 16) rescale(vector, -exponent);
  const auto factor = static_cast<Real<C>>(1 / column_norm(vector, 0));
  for (Index i = 0; i < vector.rows; ++i) vector[i] *= factor;
}

/// The vectors of z t z^H.
template <class T, class C>
void find_vectors(const CpuContext& context, Tile<T> t, Tile<T> z, Tile<C> values, Tile<C> vectors) {
  const auto n = static_cast<int>(t.rows);
  const Tile<T> transposed = context.scratch<T>(n, n);
  const int exponent = *load(t.view().transposed(), transposed);
  const int rest = excess_exponent(largest_entry(transposed), 0);
  const Real<T> factor = std::ldexp(Real<T>(1), -rest);
  for (T& entry : std::span(transposed.data, t.rows * t.cols)) entry *= factor;

  const Tile<C> x = context.scratch<C>(n, n);
  std::fill_n(x.data, x.rows * x.cols, C{});
  const auto is_conjugate = [&](int j) { return !is_complex<T> && values[j].imag() < 0; };
  for (int j = 0; j < n; ++j) {
    if (!is_conjugate(j))
      schur_vector(ByRows<T>{transposed}, j, times_power_of_two(values[j], -exponent - rest),
                   {&x(0, j), n, 1});
  }
  const Tile<C> basis = context.scratch<C>(n, n);
  for (int j = 0; j < n; ++j) std::copy_n(&z(0, j), n, &basis(0, j));
  blas::gemm<C>(context, Op::none, Op::none, 1, basis, x, 0, vectors);
  for (int j = 0; j < n; ++j) {
    if (is_conjugate(j)) std::transform(&vectors(0, j - 1), &vectors(n, j - 1), &vectors(0, j), conjugate<C>);
  }
}

/// What `geevx` does with balancing. Above this order, its many shifts and early deflation make it faster.
constexpr Index largest_order_with_two_shifts = 170;

template <class T, class C>
lapack::GeevOutcome solve_with_two_shifts(const CpuContext& context, Tile<T> a, Tile<C> values,
                                          Tile<C> vectors) {
  const auto balancing = lapack::balance(context, a);
  const auto t = Padded<T>::copy_of(context, a);
  const Padded<T> z(context, a.rows, vectors.cols);
  if (!reduce_to_schur(context, t, z)) return {};
  for (int j = 0; j < a.rows; ++j) values[j] = schur_value<C>(t, j);
  if (!vectors.empty()) {
    find_vectors<T>(context, t, z, values, vectors);
    lapack::undo(balancing, vectors);
    for (Index j = 0; j < vectors.cols; ++j) normalize(vectors.block(0, j, vectors.rows, 1));
  }
  return {true, balancing.has_scaled()};
}

template <class T, class C = Complex<T>>
Status solve(const CpuContext& context, View<const T> member, Tile<C> values, Tile<C> vectors) {
  const Tile<T> work = context.scratch<T>(member.rows, member.rows);
  const auto vectors_hold = [&] {
    const CheckedPairs<T> pairs(context, work, values, vectors);
    return pairs.residuals_within(balanced_residual_limit) || pairs.mend();
  };
  const auto exponent = load(member, work);
  if (!exponent) return Status::non_finite;
  lapack::GeevOutcome outcome = work.rows <= largest_order_with_two_shifts
                                    ? solve_with_two_shifts(context, work, values, vectors)
                                    : lapack::geevx(context, true, work, values.data, vectors);
  if (!outcome.converged || !vectors.empty()) {
    load(member, work);
    const bool suspect = drop_negligible_entries(work) || outcome.scaled;
    if (!outcome.converged || (suspect && !vectors_hold()))
      outcome = lapack::geevx(context, false, work, values.data, vectors);
  }
  if (!outcome.converged) return Status::no_convergence;
  rescale(values, *exponent);
  for (Index j = 0; j < vectors.cols; ++j) normalize_phase(&vectors(0, j), vectors.rows);
  return Status::ok;
}

}  // namespace

template <class T>
void eig(const CpuContext& context, const Members<T>& a, Packed<Complex<T>> values,
         Packed<Complex<T>> vectors, StatusRow statuses) {
  for_each_member(context, a.count(), statuses,
                  [&](const CpuContext& own, Index k) { return solve(own, a[k], values[k], vectors[k]); });
}

#define INSTANTIATE(T)                                                                               \
  template void eig<T>(const CpuContext&, const Members<T>&, Packed<Complex<T>>, Packed<Complex<T>>, \
                       StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch

// One member after another, in a core's cache: an unblocked reduction, the spectrum of what is left, and the
// reflectors applied to its vectors.
#include "kernels/batch/solvers.hpp"

#include <algorithm>

#include "kernels/band/bidiagonalize.hpp"
#include "kernels/band/tridiagonalize.hpp"
#include "kernels/cpu/batch/member.hpp"
#include "kernels/cpu/batch/member_scratch.hpp"
#include "kernels/cpu/batch/spectrum.hpp"
#include "kernels/cpu/batch/tiny_spectra.hpp"
#include "kernels/cpu/unblocked/reflectors.hpp"
#include "kernels/elementwise/columns.hpp"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::kernels::batch {
namespace {

using unblocked::Reflectors;

template <class R>
void deliver_values(const double* values, int exponent, Tile<R> result) {
  for (Index i = 0; i < result.rows; ++i) result[i] = static_cast<R>(values[i]);
  rescale(result, exponent);
}

/// Some real vectors over zeros, and after them the identity's columns.
template <class T>
Padded<T> gathered(const CpuContext& context, Tile<Real<T>> vectors, Tile<Index> order, Index rows,
                   Index cols) {
  const Padded<T> z(context, rows, cols);
  gather_columns<T>(context, vectors, order, z.columns({0, order.rows}));
  fill<T>(context, z.columns({order.rows, cols}), 1, order.rows);
  return z;
}

template <class T>
Status solve_eigh(const CpuContext& context, View<const T> member, Index first, Tile<Real<T>> values,
                  Tile<T> vectors) {
  const Index n = member.rows;
  const Padded<T> a(context, n, n);
  const auto exponent = load(member, a, true);
  if (!exponent) return Status::non_finite;
  const Tile<T> taus = context.scratch<T>(1, n);
  const Tile<double> diagonals = context.scratch<double>(n, 2);
  tridiagonalize(context, a, taus, diagonals);
  const auto spectrum = find_spectrum<Real<T>>(context, Problem::tridiagonal, diagonals, !vectors.empty());
  if (!spectrum) return Status::no_convergence;
  deliver_values(&spectrum->values[first], *exponent, values);
  if (vectors.empty()) return Status::ok;

  const Tile<Index> wanted = spectrum->order.block(first, 0, vectors.cols, 1);
  const Padded<T> z = gathered<T>(context, spectrum->right, wanted, n, vectors.cols);
  unblocked::apply(Op::none, {a.columns({0, n - 1}), taus.data, 1}, z);
  normalize_phases<T>(context, z, {});
  z.copy_to(vectors);
  return Status::ok;
}

/// a = left B right^H for a bidiagonal B, where `left` may be the product of a QR factorisation's Q and
/// another.
template <class T>
class Bidiagonalized {
 public:
  /// `a` is at least as tall as it is wide, and is overwritten.
  Bidiagonalized(const CpuContext& context, Padded<T> a) : diagonals_(context.scratch<double>(a.cols, 2)) {
    const Index n = a.cols;
    // Below that height, the second set of reflectors costs more than the shorter reduction saves.
    if (a.rows > std::max<Index>(2 * n, 64)) {
      const Padded<T> r(context, n, n);
      q_ = unblocked::factor_qr<T>(context, std::exchange(a, r), r);
    }
    left_ = {a, context.scratch<T>(n).data};
    right_ = {Padded<T>(context, n, n - 1), context.scratch<T>(n).data, 1};
    bidiagonalize<T>(context, a, right_.v, {left_.taus, 1, n}, {right_.taus, 1, n}, diagonals_);
  }

  Tile<double> diagonals() const { return diagonals_; }

  void transform_back(Padded<T> u, Padded<T> v) const {
    Padded<T> top = u.columns({0, q_.v.empty() ? u.cols : v.cols});
    top.rows = left_.v.rows;
    unblocked::apply(Op::none, left_, top);
    unblocked::apply(Op::none, q_, u);
    unblocked::apply(Op::none, right_, v);
  }

 private:
  Tile<double> diagonals_;
  Reflectors<T> q_, left_, right_;
};

template <class T>
bool is_zero(Tile<T> a) {
  for (Index j = 0; j < a.cols; ++j) {
    if (std::any_of(&a(0, j), &a(a.rows, j), [](T x) { return x != T{}; })) return false;
  }
  return true;
}

template <class T>
Status solve_svd(const CpuContext& context, View<const T> member, Tile<T> u, Tile<Real<T>> s, Tile<T> vh) {
  const bool wide = member.rows < member.cols;
  const View<const T> tall = wide ? member.adjoint() : member;
  const Index n = tall.cols;
  const Padded<T> a(context, tall.rows, n);
  const auto exponent = load(tall, a);
  if (!exponent) return Status::non_finite;
  if (is_zero(a)) {
    fill(context, s);
    for (const Tile<T> vectors : {u, vh}) fill(context, vectors, T(1));
    return Status::ok;
  }
  const Bidiagonalized<T> reduced(context, a);
  const auto spectrum = find_spectrum<Real<T>>(context, Problem::bidiagonal, reduced.diagonals(), !u.empty());
  if (!spectrum) return Status::no_convergence;
  deliver_values(spectrum->values.data, *exponent, s);
  if (u.empty()) return Status::ok;

  Padded<T> left = gathered<T>(context, spectrum->left, spectrum->order, tall.rows, wide ? vh.rows : u.cols);
  Padded<T> right = gathered<T>(context, spectrum->right, spectrum->order, n, n);
  reduced.transform_back(left, right);
  if (wide) std::swap(left, right);
  normalize_phases<T>(context, left.columns({0, n}), right.columns({0, n}));
  for (const Padded<T>& each : {left, right}) normalize_phases<T>(context, each.columns({n, each.cols}), {});
  left.copy_to(u);
  copy(context, right.view().adjoint(), vh);
  return Status::ok;
}

template <class T>
Status solve_qr(const CpuContext& context, View<const T> member, Tile<T> q, Tile<T> r) {
  const Padded<T> a(context, member.rows, member.cols);
  const auto exponent = load(member, a);
  if (!exponent) return Status::non_finite;
  const Reflectors<T> h = unblocked::factor_qr(context, a, r);
  rescale(r, *exponent);
  if (!q.empty()) unblocked::form_q(context, h, q);
  return Status::ok;
}

}  // namespace

template <class T>
void eigh(const CpuContext& context, const Members<T>& a, Index first, Packed<Real<T>> values,
          Packed<T> vectors, StatusRow statuses) {
  if (try_tiny_eigh(a, first, values, vectors, statuses)) return;
  for_each_member(context, a.count(), statuses, [&](const CpuContext& own, Index k) {
    return solve_eigh(own, a[k], first, values[k], vectors[k]);
  });
}

template <class T>
void svd(const CpuContext& context, const Members<T>& a, Packed<T> u, Packed<Real<T>> s, Packed<T> vh,
         StatusRow statuses) {
  if (try_tiny_svd(a, u, s, vh, statuses)) return;
  for_each_member(context, a.count(), statuses,
                  [&](const CpuContext& own, Index k) { return solve_svd(own, a[k], u[k], s[k], vh[k]); });
}

template <class T>
void qr(const CpuContext& context, const Members<T>& a, Packed<T> q, Packed<T> r, StatusRow statuses) {
  for_each_member(context, a.count(), statuses,
                  [&](const CpuContext& own, Index k) { return solve_qr(own, a[k], q[k], r[k]); });
}

#define INSTANTIATE(T)                                                                                       \
  template void eigh<T>(const CpuContext&, const Members<T>&, Index, Packed<Real<T>>, Packed<T>, StatusRow); \
  template void svd<T>(const CpuContext&, const Members<T>&, Packed<T>, Packed<Real<T>>, Packed<T>,          \
                       StatusRow);                                                                           \
  template void qr<T>(const CpuContext&, const Members<T>&, Packed<T>, Packed<T>, StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch

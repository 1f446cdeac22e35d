// One member after another. But for most eigenpairs and tiny members, LAPACK's drivers are the fastest way to
// do a matrix that fits in a core's cache.
#include "kernels/batch/solvers.hpp"

#include <algorithm>
#include <array>

#include "kernels/cpu/band/short_vectors.hpp"
#include "kernels/cpu/batch/eigenpairs.hpp"
#include "kernels/cpu/batch/member.hpp"
#include "kernels/cpu/batch/tiny.hpp"
#include "kernels/cpu/elementwise/phase.hpp"
#include "kernels/cpu/lapack_drivers.hpp"
#include "kernels/cpu/vectorize.hpp"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::kernels::batch {
namespace {

template <class T>
void normalize_columns(Tile<T> vectors, Index first = 0) {
  for (Index j = first; j < vectors.cols; ++j) normalize_phase(&vectors(0, j), vectors.rows);
}

template <class T>
void normalize_singular_vectors(Tile<T> u, Tile<T> vh, Index paired, T* row) {
  for (Index k = 0; k < paired; ++k) row[k] = conjugate(normalize_phase(&u(0, k), u.rows));
  for (Index j = 0; j < vh.cols; ++j) {
    for (Index k = 0; k < paired; ++k) vh(k, j) *= row[k];
  }
  normalize_columns(u, paired);
  for (Index k = paired; k < vh.rows; ++k) {
    for (Index j = 0; j < vh.cols; ++j) row[j] = vh(k, j);
    normalize_phase(row, vh.cols);
    for (Index j = 0; j < vh.cols; ++j) vh(k, j) = row[j];
  }
}

/// From here on LAPACK divides and conquers, and loses digits of orthogonality on some weakly linked chains.
constexpr Index smallest_order_lapack_divides = 26;

/// Whether q^H q leaves one irregular vector alone. The order is under `smallest_divided_order`.
template <class T>
EIGENTILE_VECTORIZE bool seems_orthonormal(Tile<T> q) {
  using R = Real<T>;
  const auto probe = [](Index j) { return T(1 + static_cast<R>(j * j % 53) / 53); };
  std::array<T, smallest_divided_order> image{};
  for (Index j = 0; j < q.cols; ++j) add_multiple(probe(j), &q(0, j), image.data(), q.rows);
  double error = 0;
  for (Index j = 0; j < q.cols; ++j)
    error = std::max(error, largest_part(dot(&q(0, j), image.data(), q.rows) - probe(j)));
  return error <= 4 * static_cast<double>(q.rows) * std::numeric_limits<R>::epsilon();
}

template <class T>
void eigh_by_stages(const CpuContext& context, const Members<T>& a, Index first, Packed<Real<T>> values,
                    Packed<T> vectors, StatusRow statuses) {
  RepeatingContext repeating(context);
  const Tile<T> work = context.scratch<T>(a.rows(), a.rows());
  for (Index k = 0; k < a.count(); ++k) {
    const auto exponent = load(a[k], work, true);
    statuses.set(k, exponent ? Status::ok : Status::non_finite);
    if (!exponent) continue;
    find_eigenpairs(repeating.for_next_member(), work, first, values[k], vectors[k]);
    rescale(values[k], *exponent);
    normalize_columns(vectors[k]);
  }
}

}  // namespace

template <class T>
void eigh(const CpuContext& context, const Members<T>& a, Index first, Packed<Real<T>> values,
          Packed<T> vectors, StatusRow statuses) {
  const Index n = a.rows();
  if (!vectors.empty() && n >= smallest_divided_order)
    return eigh_by_stages(context, a, first, values, vectors, statuses);
  const bool in_place = vectors.cols == n;
  RepeatingContext repeating(context);
  lapack::Workspace workspace(context);
  const Packed<T> spare = packed_scratch<T>(context, in_place ? 0 : 1, n, n);
  const Packed<Real<T>> all_values = packed_scratch<Real<T>>(context, values.rows == n ? 0 : 1, n);
  const auto solve = [&](Index k) {
    const Tile<T> work = in_place ? vectors[k] : spare[0];
    const auto exponent = load(a[k], work, true);
    if (!exponent) return Status::non_finite;
    const auto driver =
        vectors.empty() ? lapack::heev_values<T> : (is_tiny(work) ? tiny_eigh<T> : lapack::heevd<T>);
    if (!driver(workspace, work, values.rows == n ? values[k].data : all_values.data))
      return Status::no_convergence;
    if (vectors.empty() || n < smallest_order_lapack_divides || seems_orthonormal(work)) {
      if (values.rows < n) std::copy_n(all_values.data + first, values.rows, values[k].data);
      if (!in_place) std::copy_n(work.data + first * n, n * vectors.cols, vectors[k].data);
    } else {
      const CpuContext& again = repeating.for_next_member();
      const Tile<T> copy = again.scratch<T>(n, n);
      load(a[k], copy, true);
      find_eigenpairs(again, copy, first, values[k], vectors[k]);
    }
    rescale(values[k], *exponent);
    normalize_columns(vectors[k]);
    return Status::ok;
  };
  for (Index k = 0; k < a.count(); ++k) statuses.set(k, solve(k));
}

template <class T>
void svd(const CpuContext& context, const Members<T>& a, Packed<T> u, Packed<Real<T>> s, Packed<T> vh,
         StatusRow statuses) {
  lapack::Workspace workspace(context);
  const Tile<T> work = context.scratch<T>(a.rows(), a.cols());
  const auto solve = [&](Index k) {
    const auto exponent = load(a[k], work);
    if (!exponent) return Status::non_finite;
    if (std::all_of(work.data, work.data + work.rows * work.cols, [](T x) { return x == T{}; })) {
      std::fill_n(s[k].data, s.rows, 0);
      for (const Tile<T> vectors : {u[k], vh[k]}) fill(context, vectors, T(1), 0);
      return Status::ok;
    }
    const auto driver = is_tiny(work) ? tiny_svd<T> : lapack::gesdd<T>;
    if (!driver(workspace, work, u[k], s[k].data, vh[k])) {
      load(a[k], work);
      if (!lapack::gesvd(workspace, work, u[k], s[k].data, vh[k])) return Status::no_convergence;
    }
    // LAPACK may leave a negative zero.
    for (Index i = 0; i < s.rows; ++i) s[k][i] = std::abs(s[k][i]);
    rescale(s[k], *exponent);
    if (!u.empty()) normalize_singular_vectors(u[k], vh[k], s.rows, work.data);
    return Status::ok;
  };
  for (Index k = 0; k < a.count(); ++k) statuses.set(k, solve(k));
}

template <class T>
void qr(const CpuContext& context, const Members<T>& a, Packed<T> q, Packed<T> r, StatusRow statuses) {
  const Index m = a.rows();
  const Index n = a.cols();
  const Index reflectors = std::min(m, n);
  const bool in_place = q.cols >= n;
  lapack::Workspace workspace(context);
  T* taus = context.scratch<T>(reflectors + (in_place ? 0 : m * n)).data;
  const auto solve = [&](Index k) {
    const Tile<T> work{in_place ? q[k].data : taus + reflectors, m, n, m};
    const auto exponent = load(a[k], work);
    if (!exponent) return Status::non_finite;
    lapack::geqrf(workspace, work, taus);
    for (Index j = 0; j < n; ++j) {
      const Index height = std::min(j + 1, r.rows);
      std::fill_n(std::copy_n(&work(0, j), height, &r[k](0, j)), r.rows - height, T{});
    }
    rescale(r[k], *exponent);
    if (q.empty()) return Status::ok;
    if (!in_place) std::copy_n(work.data, m * reflectors, q[k].data);
    lapack::ungqr(workspace, q[k], reflectors, taus);
    return Status::ok;
  };
  for (Index k = 0; k < a.count(); ++k) statuses.set(k, solve(k));
}

#define INSTANTIATE(T)                                                                                       \
  template void eigh<T>(const CpuContext&, const Members<T>&, Index, Packed<Real<T>>, Packed<T>, StatusRow); \
  template void svd<T>(const CpuContext&, const Members<T>&, Packed<T>, Packed<Real<T>>, Packed<T>,          \
                       StatusRow);                                                                           \
  template void qr<T>(const CpuContext&, const Members<T>&, Packed<T>, Packed<T>, StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch

// The method is that of larger members, so that small values keep the same digits: Householder's reduction to
// two diagonals, and implicit QR. But it is one launch, and no lane waits for another's sums. The commonest
// orders are compiled apart, which unrolls their loops. Bound by the issue of instructions.
#include "kernels/cuda/batch/tiny_spectra.cuh"

#include "kernels/batch/sweeps.hpp"
#include "kernels/cuda/batch/own_matrix.cuh"

namespace eigentile::kernels::batch {
namespace {

constexpr int warps = 2;
/// Beyond these, a block for each member is faster, or too few warps fit on a multiprocessor.
constexpr Index largest_order = 8;
constexpr Index most_bytes = 48 << 10;

/// Applies each rotation as it comes.
template <class T>
struct Rotator {
  OwnMatrix<T> vectors;
  int column = 0;
  int step = 0;

  __device__ bool takes_room() const { return false; }
  __device__ void begin_sweep(int first, int length) { column = first, step = length > 0 ? 1 : -1; }
  __device__ void add(Rotation<Real<T>> rotation) {
    for (int i = 0; i < vectors.rows && vectors.cols > 0; ++i) {
      const T x = vectors(i, column);
      const T y = vectors(i, column + step);
      vectors(i, column) = rotation.c * x + rotation.s * y;
      vectors(i, column + step) = rotation.c * y - rotation.s * x;
    }
    column += step;
  }
};

/// Diagonalises `diagonals`, and sorts its first column and the vectors by `key`.
template <class T, class R, class Key>
__device__ __forceinline__ Status iterate(Problem problem, OwnMatrix<R> diagonals, OwnMatrix<T> right,
                                          OwnMatrix<T> left, Key key) {
  const int n = diagonals.rows;
  Progress progress{n};
  const bool converged =
      Sweeps<R, Rotator<T>>(problem, diagonals.column(0), diagonals.column(1), {right}, {left})
          .run(progress, 0);
  for (int j = 0; j + 1 < n; ++j) {
    int least = j;
    for (int k = j + 1; k < n; ++k) least = key(diagonals(k, 0)) < key(diagonals(least, 0)) ? k : least;
    cuda::std::swap(diagonals(j, 0), diagonals(least, 0));
    right.swap_columns(j, least);
    left.swap_columns(j, least);
  }
  return converged ? Status::ok : Status::no_convergence;
}

/// a = H^H a H, for a Hermitian a. `work` has an entry for each row.
template <class T>
__device__ __forceinline__ void reflect_hermitian(OwnMatrix<T> a, Line<T> v, T tau, Line<T> work) {
  Real<T> curvature = 0;
  for (int i = 0; i < a.rows; ++i) {
    T product{};
    for (int j = 0; j < a.rows; ++j) product += a(i, j) * v[j];
    curvature += real_part(conjugate(v[i]) * product);
    work[i] = tau * product;
  }
  for (int i = 0; i < a.rows; ++i) work[i] -= squared_magnitude(tau) * curvature / 2 * v[i];
  for (int j = 0; j < a.rows; ++j) {
    for (int i = 0; i < a.rows; ++i) a(i, j) -= v[i] * conjugate(work[j]) + work[i] * conjugate(v[j]);
  }
}

template <class T>
struct EighArrays {
  OwnMatrix<T> a, z, taus, work;
  OwnMatrix<Real<T>> diagonals;

  EIGENTILE_HOST_DEVICE EighArrays(OwnMemory& memory, int n, bool vectors)
      : a(memory.take<T>(n, n)),
        z(memory.take<T>(n, vectors ? n : 0)),
        taus(memory.take<T>(n, 1)),
        work(memory.take<T>(n, 1)),
        diagonals(memory.take<Real<T>>(n, 2)) {}
};

/// `order` is zero, or the members'.
template <class T, int order>
__global__ __launch_bounds__(warps* warp_size) void eigh_kernel(Members<T> members, int warp_bytes, int first,
                                                                Packed<Real<T>> values, Packed<T> vectors,
                                                                StatusRow statuses) {
  using R = Real<T>;
  const int n = order > 0 ? order : static_cast<int>(members.rows());
  OwnMemory memory = OwnMemory::of_warp(warp_bytes);
  const auto [a, z, taus, work, diagonals] = EighArrays<T>(memory, n, !vectors.empty());
  const Index k = std::min(global_thread(), members.count() - 1);
  const Loaded loaded = a.load(members[k], true);

  for (int j = 0; j + 1 < n; ++j) {
    const Line<T> v = a.corner(j + 1, j).column(0);
    const Reflector<T> h = reflect_own(v);
    taus(j, 0) = h.tau;
    diagonals(j, 1) = h.beta;
    if (v.size > 1) reflect_hermitian(a.corner(j + 1, j + 1), v, h.tau, work.column(0));
  }
  for (int j = 0; j < n; ++j) diagonals(j, 0) = real_part(a(j, j));
  diagonals(n - 1, 1) = 0;
  z.set_identity();
  for (int j = n - 2; j >= 0; --j) z.corner(j + 1, j + 1).reflect(a.corner(j + 1, j).column(0), taus(j, 0));

  const Status status = iterate<T>(Problem::tridiagonal, diagonals, z, {}, [](R value) { return value; });
  if (global_thread() == k) statuses.set(k, loaded.finite ? status : loaded.status());
  const auto unscaled = scaling_by<R>(loaded.exponent);
  for (int j = 0; j < n; ++j) diagonals(j, 0) = unscaled(diagonals(j, 0));
  for (int j = 0; j < z.cols; ++j) z.normalize_phase(j);
  diagonals.corner(first, 0).store_together(values, members.count());
  z.corner(0, first).store_together(vectors, members.count());
}

/// For a member that is at least as tall as it is wide.
template <class T>
struct SvdArrays {
  OwnMatrix<T> a, left, right, taus;
  OwnMatrix<Real<T>> diagonals;

  EIGENTILE_HOST_DEVICE SvdArrays(OwnMemory& memory, int m, int n, int left_cols)
      : a(memory.take<T>(m, n)),
        left(memory.take<T>(m, left_cols)),
        right(memory.take<T>(n, left_cols > 0 ? n : 0)),
        taus(memory.take<T>(n, 2)),
        diagonals(memory.take<Real<T>>(n, 2)) {}
};

/// `order` is zero, or that of square members.
template <class T, int order>
__global__ __launch_bounds__(warps* warp_size) void svd_kernel(Members<T> members, int warp_bytes,
                                                               Packed<T> u, Packed<Real<T>> s, Packed<T> vh,
                                                               StatusRow statuses) {
  using R = Real<T>;
  const bool wide = order == 0 && members.rows() < members.cols();
  const Members<T> tall = wide ? members.adjoint() : members;
  const int m = order > 0 ? order : static_cast<int>(tall.rows());
  const int n = order > 0 ? order : static_cast<int>(tall.cols());
  OwnMemory memory = OwnMemory::of_warp(warp_bytes);
  const auto [a, left, right, taus, diagonals] =
      SvdArrays<T>(memory, m, n, static_cast<int>(wide ? vh.rows : u.cols));
  const Index k = std::min(global_thread(), members.count() - 1);
  const Loaded loaded = a.load(tall[k], false);

  for (int j = 0; j < n; ++j) {
    const Reflector<T> h = reflect_own(a.corner(j, j).column(0));
    a.corner(j, j + 1).reflect(a.corner(j, j).column(0), conjugate(h.tau));
    // The reflector of the row itself is the conjugate of the one that acts from the right.
    const OwnMatrix<T> rest = a.corner(j, j + 1).transposed();
    const Reflector<T> g = j + 1 < n ? reflect_own(rest.column(0)) : Reflector<T>{};
    if (j + 1 < n) rest.corner(0, 1).reflect(rest.column(0), conjugate(g.tau));
    taus(j, 0) = h.tau, taus(j, 1) = g.tau;
    diagonals(j, 0) = h.beta, diagonals(j, 1) = g.beta;
  }
  left.set_identity();
  right.set_identity();
  for (int j = n - 1; j >= 0; --j) {
    left.corner(j, j).reflect(a.corner(j, j).column(0), taus(j, 0));
    if (j + 1 < n) right.corner(j + 1, j + 1).reflect(a.corner(j, j + 1).transposed().column(0), taus(j, 1));
  }
  right.conjugate_entries();

  const Status status =
      iterate(Problem::bidiagonal, diagonals, right, left, [](R value) { return -std::abs(value); });
  if (global_thread() == k) statuses.set(k, loaded.finite ? status : loaded.status());
  const OwnMatrix<T> own_u = wide ? right : left;
  const OwnMatrix<T> own_v = wide ? left : right;
  for (int j = 0; j < left.cols; ++j) {
    if (j >= n) {
      left.normalize_phase(j);
    } else {
      own_v.scale_column(j, own_u.normalize_phase(j) * R(diagonals(j, 0) < 0 ? -1 : 1));
    }
  }
  const auto unscaled = scaling_by<R>(loaded.exponent);
  for (int j = 0; j < n; ++j) diagonals(j, 0) = unscaled(std::abs(diagonals(j, 0)));
  own_v.conjugate_entries();
  diagonals.store_together(s, members.count());
  own_u.store_together(u, members.count());
  own_v.transposed().store_together(vh, members.count());
}

template <class Arrays, class... Sizes>
int bytes_for_warp(Sizes... sizes) {
  OwnMemory memory;
  Arrays(memory, static_cast<int>(sizes)...);
  return static_cast<int>(memory.next);
}

Grid grid_for(Index count, int warp_bytes) {
  const int used = warps * warp_bytes <= most_bytes ? warps : 1;
  return {ceil_div(count, used * warp_size), used * warp_size, static_cast<std::size_t>(used * warp_bytes)};
}

}  // namespace

template <class T>
bool try_tiny_eigh(const CudaContext& context, const Members<T>& a, Index first, Packed<Real<T>> values,
                   Packed<T> vectors, StatusRow statuses) {
  using N = Native<T>;
  const Index n = a.rows();
  if (n > largest_order) return false;
  const int bytes = bytes_for_warp<EighArrays<N>>(n, !vectors.empty());
  if (bytes > most_bytes) return false;
  launch(context, n == 2 ? eigh_kernel<N, 2> : (n == 3 ? eigh_kernel<N, 3> : eigh_kernel<N, 0>),
         grid_for(a.count(), bytes), as_native(a), bytes, static_cast<int>(first), values, as_native(vectors),
         statuses);
  return true;
}

template <class T>
bool try_tiny_svd(const CudaContext& context, const Members<T>& a, Packed<T> u, Packed<Real<T>> s,
                  Packed<T> vh, StatusRow statuses) {
  using N = Native<T>;
  const Index m = std::max(a.rows(), a.cols());
  const Index n = std::min(a.rows(), a.cols());
  if (m * n > largest_order * largest_order) return false;
  const int bytes = bytes_for_warp<SvdArrays<N>>(m, n, a.rows() < a.cols() ? vh.rows : u.cols);
  if (bytes > most_bytes) return false;
  const Index order = m == n ? n : 0;
  launch(context, order == 2 ? svd_kernel<N, 2> : (order == 3 ? svd_kernel<N, 3> : svd_kernel<N, 0>),
         grid_for(a.count(), bytes), as_native(a), bytes, as_native(u), s, as_native(vh), statuses);
  return true;
}

#define INSTANTIATE(T)                                                                                     \
  template bool try_tiny_eigh<T>(const CudaContext&, const Members<T>&, Index, Packed<Real<T>>, Packed<T>, \
                                 StatusRow);                                                               \
  template bool try_tiny_svd<T>(const CudaContext&, const Members<T>&, Packed<T>, Packed<Real<T>>,         \
                                Packed<T>, StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch

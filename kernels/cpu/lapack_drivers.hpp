// LAPACK's whole-problem drivers, with one signature for real and complex types and their own workspace.
#pragma once

#include <eigentile/blas.hpp>
#include <eigentile/context.hpp>
#include <utility>

namespace eigentile::kernels::lapack {

/// Grows to what a driver asks for, and then serves the next problem.
class Workspace {
 public:
  explicit Workspace(const CpuContext& context) : context_(context) {}

  void* at_least(std::size_t bytes) {
    if (bytes > size_) data_ = context_.scratch<std::byte>(static_cast<Index>(size_ = bytes)).data;
    return data_;
  }

 private:
  const CpuContext& context_;
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

// Those that iterate return whether they converged. All overwrite `a`.

template <class T>
bool heevd(Workspace&, Tile<T> a, Real<T>* values);
/// The same without vectors.
template <class T>
bool heev_values(Workspace&, Tile<T> a, Real<T>* values);
/// `diagonals` is n x 2. The values ascend in the first column of `work`, which is n x 2 too.
bool tridiagonal_values(ConstTile<double> diagonals, Tile<double> work);

/// The shapes of `u` and `vh` choose between full, thin and no vectors.
template <class T>
bool gesdd(Workspace&, Tile<T> a, Tile<T> u, Real<T>* s, Tile<T> vh);
/// Slower, but it converges on the rare matrices on which `gesdd` does not.
template <class T>
bool gesvd(Workspace&, Tile<T> a, Tile<T> u, Real<T>* s, Tile<T> vh);

/// These two leave the values in `diagonal`, and rotate the factors of a reduction into the vectors. `work`
/// has four times the order.
template <class T>
bool steqr(Real<T>* diagonal, Real<T>* beside, Tile<T> q, Real<T>* work);
template <class T>
bool bdsqr(Triangle, Index order, Real<T>* diagonal, Real<T>* beside, Tile<T> u, Tile<T> vh, Real<T>* work);

/// lasq1 sorts the singular values, but for the two of a 2 x 2 matrix, which rounding may have exchanged.
template <class R>
void order_lone_pair(R* values, Index count) {
  if (count == 2 && values[0] < values[1]) std::swap(values[0], values[1]);
}

template <class T>
void geqrf(Workspace&, Tile<T> a, T* taus);
template <class T>
void ungqr(Workspace&, Tile<T> a, Index reflectors, const T* taus);

struct GeevOutcome {
  bool converged = false;
  /// Whether balancing scaled any row.
  bool scaled = false;
};

/// `vectors` may be empty.
template <class T>
GeevOutcome geevx(Workspace&, bool may_scale, Tile<T> a, Complex<T>* values, Tile<Complex<T>> vectors);

/// a = z t z^H, with the Schur form t in place of a. That of a real matrix has blocks of order two.
template <class T>
bool gees(Workspace&, Tile<T> a, Tile<T> z);

}  // namespace eigentile::kernels::lapack

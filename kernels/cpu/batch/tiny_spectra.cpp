#include "kernels/cpu/batch/tiny_spectra.hpp"

#include "kernels/batch/tiny_spectra.hpp"
#include "kernels/cpu/vectorize.hpp"

namespace eigentile::kernels::batch {
namespace {

constexpr int largest_side = 4;

template <class T>
class StackMemory {
 public:
  template <class Entry>
  OwnMatrix<Entry> take(int rows, int cols) {
    Entry* const data = reinterpret_cast<Entry*>(entries_.data() + used_);
    used_ += rows * cols;
    return {data, rows, cols, 1, rows};
  }

 private:
  std::array<T, std::size_t{3 * largest_side + 4} * largest_side> entries_{};
  int used_ = 0;
};

template <class T>
void store(OwnMatrix<T> own, Tile<T> target) {
  for (int j = 0; j < target.cols; ++j) {
    for (int i = 0; i < target.rows; ++i) target(i, j) = own(i, j);
  }
}

template <class T>
EIGENTILE_VECTORIZE void solve_eigh(const Members<T>& a, int first, Packed<Real<T>> values, Packed<T> vectors,
                                    StatusRow statuses) {
  StackMemory<T> memory;
  const tiny::EighArrays<T> arrays(memory, static_cast<int>(a.rows()), !vectors.empty());
  for (Index k = 0; k < a.count(); ++k) {
    statuses.set(k, tiny::solve_eigh(a[k], arrays));
    store(arrays.diagonals.corner(first, 0), values[k]);
    store(arrays.z.corner(0, first), vectors[k]);
  }
}

template <class T>
EIGENTILE_VECTORIZE void solve_svd(const Members<T>& a, Packed<T> u, Packed<Real<T>> s, Packed<T> vh,
                                   StatusRow statuses) {
  const bool wide = a.rows() < a.cols();
  const Members<T> tall = wide ? a.adjoint() : a;
  StackMemory<T> memory;
  const tiny::SvdArrays<T> arrays(memory, static_cast<int>(tall.rows()), static_cast<int>(tall.cols()),
                                  static_cast<int>(wide ? vh.rows : u.cols));
  for (Index k = 0; k < a.count(); ++k) {
    if (statuses.is_settled(k)) continue;
    statuses.set(k, tiny::solve_svd(tall[k], wide, arrays));
    store(arrays.diagonals, s[k]);
    store(wide ? arrays.right : arrays.left, u[k]);
    store((wide ? arrays.left : arrays.right).transposed(), vh[k]);
  }
}

}  // namespace

template <class T>
bool try_tiny_eigh(const Members<T>& a, Index first, Packed<Real<T>> values, Packed<T> vectors,
                   StatusRow statuses) {
  if (a.rows() > largest_side) return false;
  solve_eigh(a, static_cast<int>(first), values, vectors, statuses);
  return true;
}

template <class T>
bool try_tiny_svd(const Members<T>& a, Packed<T> u, Packed<Real<T>> s, Packed<T> vh, StatusRow statuses) {
  if (std::max(a.rows(), a.cols()) > largest_side) return false;
  solve_svd(a, u, s, vh, statuses);
  return true;
}

#define INSTANTIATE(T)                                                                             \
  template bool try_tiny_eigh<T>(const Members<T>&, Index, Packed<Real<T>>, Packed<T>, StatusRow); \
  template bool try_tiny_svd<T>(const Members<T>&, Packed<T>, Packed<Real<T>>, Packed<T>, StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch

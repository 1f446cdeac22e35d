#pragma once

#include "codelets/batch/layout.hpp"
#include "codelets/batch/statuses.hpp"
#include "codelets/batch/work.hpp"
#include "kernels/batch/jacobi.hpp"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::codelets::batch {

template <class T>
struct Triplets {
  Packed<T> u;
  Packed<Real<T>> s;
  Packed<T> vh;
};

/// By the kernel that suits the number of members.
template <class T>
void solve_svd(const auto& context, const Members<T>& a, [[maybe_unused]] bool is_few,
               const Triplets<T>& result, StatusRow each) {
  if constexpr (is_gpu<decltype(context)>) {
    if (is_few && kernels::batch::try_jacobi_svd(context, a, result.u, result.s, result.vh, each)) return;
  }
  kernels::batch::svd(context, a, result.u, result.s, result.vh, each);
}

/// The thin SVD, in scratch memory.
template <class T>
Triplets<T> all_triplets(const auto& context, const Members<T>& a, bool is_few, bool vectors,
                         StatusRow each) {
  using kernels::batch::packed_scratch;
  const Index k = std::min(a.rows(), a.cols());
  const Triplets<T> all{packed_scratch<T>(context, a.count(), a.rows(), vectors ? k : 0),
                        packed_scratch<Real<T>>(context, a.count(), k),
                        packed_scratch<T>(context, a.count(), vectors ? k : 0, a.cols())};
  solve_svd(context, a, is_few, all, each);
  return all;
}

/// With fewer values than the order, it gives the largest.
template <class T>
struct Svd {
  static Cost cost(In<T>, Layout layout, bool, Out<T> u, Out<Real<T>>, Out<T> vh, Out<Status>,
                   const FailureFlag&) {
    const Index longer_vectors =
        vh.empty() ? 0 : std::max({layout.result(u).cols, vh.rows, std::min(layout.rows, layout.cols)});
    return chunk_cost(svd_work<T>(layout.rows, layout.cols, longer_vectors), layout.numbering.count);
  }

  static void run(const auto& context, In<T> a, Layout layout, bool is_few, Out<T> u, Out<Real<T>> s,
                  Out<T> vh, Out<Status> statuses, const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      const Index k = std::min(layout.rows, layout.cols);
      const Index top = s.rows;
      if (top == k)
        return solve_svd<T>(context, layout.of(a), is_few,
                            {layout.result(u), layout.result(s), layout.result(vh)}, each);
      const Triplets<T> all = all_triplets(context, layout.of(a), is_few, !vh.empty(), each);
      const Index count = layout.numbering.count;
      keep_first(context, all.u.data, layout.rows * k, u.data, layout.rows * vh.rows, count);
      keep_first(context, all.s.data, k, s.data, top, count);
      keep_first(context, all.vh.data, k, vh.data, vh.rows, layout.cols * count);
    });
  }

 private:
  /// Of each of `runs` runs of `length` entries, copies the first `kept`.
  template <class E>
  static void keep_first(const auto& context, const E* source, Index length, E* target, Index kept,
                         Index runs) {
    if (kept > 0)
      kernels::copy(context, Tile<const E>{source, kept, runs, length}.view(),
                    Tile<E>{target, kept, runs, kept});
  }
};

}  // namespace eigentile::codelets::batch

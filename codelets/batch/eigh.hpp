#pragma once

#include "codelets/batch/layout.hpp"
#include "codelets/batch/statuses.hpp"
#include "codelets/batch/work.hpp"
#include "kernels/batch/jacobi.hpp"

namespace eigentile::codelets::batch {

/// By the kernel that suits the number of members.
template <class T>
void solve_eigh(const auto& context, const Members<T>& a, [[maybe_unused]] bool is_few, Index first,
                Packed<Real<T>> values, Packed<T> vectors, StatusRow each) {
  if constexpr (is_gpu<decltype(context)>) {
    if (is_few && kernels::batch::try_jacobi_eigh(context, a, first, values, vectors, each)) return;
  }
  kernels::batch::eigh(context, a, first, values, vectors, each);
}

template <class T>
struct Eigh {
  static Cost cost(In<T>, Layout layout, bool, Index, Out<Real<T>>, Out<T> vectors, Out<Status>,
                   const FailureFlag&) {
    return chunk_cost(eigh_work<T>(layout.rows, !vectors.empty()), layout.numbering.count);
  }

  static void run(const auto& context, In<T> a, Layout layout, bool is_few, Index first, Out<Real<T>> values,
                  Out<T> vectors, Out<Status> statuses, const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      solve_eigh(context, layout.of(a), is_few, first, layout.result(values), layout.result(vectors), each);
    });
  }
};

}  // namespace eigentile::codelets::batch

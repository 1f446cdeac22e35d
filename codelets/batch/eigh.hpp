#pragma once

#include "codelets/batch/layout.hpp"
#include "codelets/batch/statuses.hpp"
#include "codelets/batch/work.hpp"

namespace eigentile::codelets::batch {

template <class T>
struct Eigh {
  static Cost cost(In<T>, Layout layout, Index, Out<Real<T>>, Out<T> vectors, Out<Status>,
                   const FailureFlag&) {
    return chunk_cost(eigh_work<T>(layout.rows, !vectors.empty()), layout.numbering.count);
  }

  static void run(const auto& context, In<T> a, Layout layout, Index first, Out<Real<T>> values,
                  Out<T> vectors, Out<Status> statuses, const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      kernels::batch::eigh(context, layout.of(a), first, layout.result(values), layout.result(vectors), each);
    });
  }
};

}  // namespace eigentile::codelets::batch

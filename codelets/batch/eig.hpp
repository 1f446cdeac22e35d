#pragma once

#include "codelets/batch/layout.hpp"
#include "codelets/batch/statuses.hpp"
#include "codelets/batch/work.hpp"

namespace eigentile::codelets::batch {

template <class T>
struct Eig {
  static Cost cost(In<T>, Layout layout, Out<Complex<T>>, Out<Complex<T>> vectors, Out<Status>,
                   const FailureFlag&) {
    return chunk_cost(eig_work<T>(layout.rows, !vectors.empty()), layout.numbering.count);
  }

  static void run(const auto& context, In<T> a, Layout layout, Out<Complex<T>> values,
                  Out<Complex<T>> vectors, Out<Status> statuses, const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      kernels::batch::eig(context, layout.of(a), layout.result(values), layout.result(vectors), each);
    });
  }
};

}  // namespace eigentile::codelets::batch

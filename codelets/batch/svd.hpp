#pragma once

#include "codelets/batch/layout.hpp"
#include "codelets/batch/statuses.hpp"
#include "codelets/batch/work.hpp"

namespace eigentile::codelets::batch {

template <class T>
struct Svd {
  static Cost cost(In<T>, Layout layout, Out<T> u, Out<Real<T>>, Out<T> vh, Out<Status>, const FailureFlag&) {
    const Index longer_vectors = std::max(layout.result(u).cols, vh.rows);
    return chunk_cost(svd_work<T>(layout.rows, layout.cols, longer_vectors), layout.numbering.count);
  }

  static void run(const auto& context, In<T> a, Layout layout, Out<T> u, Out<Real<T>> s, Out<T> vh,
                  Out<Status> statuses, const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      kernels::batch::svd(context, layout.of(a), layout.result(u), layout.result(s), layout.result(vh), each);
    });
  }
};

}  // namespace eigentile::codelets::batch

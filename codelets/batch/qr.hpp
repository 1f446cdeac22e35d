#pragma once

#include "codelets/batch/layout.hpp"
#include "codelets/batch/statuses.hpp"
#include "codelets/batch/work.hpp"

namespace eigentile::codelets::batch {

template <class T>
struct Qr {
  static Cost cost(In<T>, Layout layout, Out<T> q, Out<T>, Out<Status>, const FailureFlag&) {
    return chunk_cost(qr_work<T>(layout.rows, layout.cols, layout.result(q).cols), layout.numbering.count);
  }

  static void run(const auto& context, In<T> a, Layout layout, Out<T> q, Out<T> r, Out<Status> statuses,
                  const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      kernels::batch::qr(context, layout.of(a), layout.result(q), layout.result(r), each);
    });
  }
};

}  // namespace eigentile::codelets::batch

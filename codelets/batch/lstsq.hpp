#pragma once

#include "codelets/batch/layout.hpp"
#include "codelets/batch/statuses.hpp"
#include "codelets/batch/work.hpp"

namespace eigentile::codelets::batch {

template <class T>
struct Lstsq {
  static Cost cost(In<T>, Layout of_a, In<T>, Layout of_b, double, Out<T>, Out<Real<T>>, Out<Index>,
                   Out<Real<T>> values, Out<Status>, const FailureFlag&) {
    return chunk_cost(lstsq_work<T>(of_a.rows, of_a.cols, of_b.cols, !values.empty()), of_a.numbering.count);
  }

  static void run(const auto& context, In<T> a, Layout of_a, In<T> b, Layout of_b, double rcond, Out<T> x,
                  Out<Real<T>> residuals, Out<Index> ranks, Out<Real<T>> singular_values,
                  Out<Status> statuses, const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      kernels::batch::lstsq<T>(
          context, of_a.of(a), of_b.of(b), rcond,
          {of_a.result(x), of_a.result(residuals), ranks.data, of_a.result(singular_values)}, each);
    });
  }
};

}  // namespace eigentile::codelets::batch

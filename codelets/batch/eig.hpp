#pragma once

#include "codelets/batch/layout.hpp"
#include "codelets/batch/statuses.hpp"
#include "codelets/batch/work.hpp"
#include "kernels/batch/large_eig.hpp"
#include "kernels/interruptible_lapack.hpp"
#include "runtime/cores/scheduler.hpp"
#include "runtime/executors/cancellation_point.hpp"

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
      solve(context, layout.of(a), layout.result(values), layout.result(vectors), each);
    });
  }

 private:
  static void solve(const CpuContext& context, const Members<T>& a, Packed<Complex<T>> values,
                    Packed<Complex<T>> vectors, StatusRow statuses) {
    const kernels::InterruptibleLapack scope(runtime::cancellation_point);
    kernels::batch::eig(context, a, values, vectors, statuses);
  }

  static void solve(const CudaContext& context, const Members<T>& a, Packed<Complex<T>> values,
                    Packed<Complex<T>> vectors, StatusRow statuses) {
    if (!is_faster_in_turn(eig_work<T>(a.rows(), !vectors.empty()), a.count()) ||
        !kernels::batch::has_large_eig(context))
      return kernels::batch::eig(context, a, values, vectors, statuses);
    const runtime::Token token;
    kernels::batch::large_eig(context, a, values, vectors, statuses);
  }
};

}  // namespace eigentile::codelets::batch

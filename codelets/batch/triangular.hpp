// Cholesky factors, triangular systems, and the eigenproblems that those reduce to standard ones.
#pragma once

#include "codelets/batch/eigh.hpp"
#include "kernels/batch/triangular.hpp"

namespace eigentile::codelets::batch {

template <class T>
struct Cholesky {
  static Cost cost(In<T>, Layout layout, Triangle, Out<T>, Out<Status>, const FailureFlag&) {
    return chunk_cost(triangular_work<T>(layout.rows, layout.rows / 3), layout.numbering.count);
  }

  static void run(const auto& context, In<T> a, Layout layout, Triangle triangle, Out<T> factor,
                  Out<Status> statuses, const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      kernels::batch::cholesky(context, layout.of(a), triangle, layout.result(factor), each);
    });
  }
};

template <class T>
struct SolveTriangular {
  static Cost cost(Op, blas::Diagonal, In<T>, Layout, In<T>, Layout of_b, Out<T>, Out<Status>,
                   const FailureFlag&) {
    return chunk_cost(triangular_work<T>(of_b.rows, of_b.cols), of_b.numbering.count);
  }

  static void run(const auto& context, Op op, blas::Diagonal diagonal, In<T> r, Layout of_r, In<T> b,
                  Layout of_b, Out<T> x, Out<Status> statuses, const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      kernels::batch::solve_triangular(context, op, diagonal, of_r.of(r), of_b.of(b), of_b.result(x), each);
    });
  }
};

template <class T>
struct GeneralizedEigh {
  static Cost cost(In<T>, Layout of_a, In<T>, Layout, int, bool, Index, Out<Real<T>>, Out<T> vectors,
                   Out<Status>, const FailureFlag&) {
    return chunk_cost(pencil_work<T>(of_a.rows, !vectors.empty()), of_a.numbering.count);
  }

  static void run(const auto& context, In<T> a, Layout of_a, In<T> b, Layout of_b, int type, bool is_few,
                  Index first, Out<Real<T>> values, Out<T> vectors, Out<Status> statuses,
                  const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      const Index count = of_a.numbering.count;
      const auto squares = [&](Index order) {
        return kernels::batch::packed_scratch<T>(context, count, order, order);
      };
      const kernels::batch::StandardForm<T> form{type, squares(of_a.rows), squares(of_a.rows),
                                                 squares(type == 1 ? 0 : of_a.rows),
                                                 context.template scratch<Status>(count).data};
      kernels::batch::reduce_pencil(context, of_a.of(a), of_b.of(b), form);
      solve_eigh(context, form.c.members(count), is_few, first, of_a.result(values), of_a.result(vectors),
                 each);
      kernels::batch::restore_vectors(context, form, count, of_a.result(vectors), each);
    });
  }
};

}  // namespace eigentile::codelets::batch

// Results that follow from a decomposition: functions of a Hermitian matrix, polar factors, pseudo-inverses,
// ranks and condition numbers.
#pragma once

#include "codelets/batch/eigh.hpp"
#include "codelets/batch/svd.hpp"
#include "kernels/product/product.hpp"
#include "kernels/spectrum/functions.hpp"

namespace eigentile::codelets::batch {

/// c = a b for each member. The members of a and of b are packed, and may be read as adjoints.
template <class T>
void multiply_members(const auto& context, View<const T> a, View<const T> b, Packed<T> c, Index count) {
  const std::array axes{kernels::MemberAxis{count, a.rows * a.cols, b.rows * b.cols, c.rows * c.cols}};
  kernels::multiply(context, kernels::Product<T>{a, b, c[0]},
                    kernels::MemberAxes(axes).first(count > 1 ? 1 : 0));
}

/// result = v diag(weights) v^H for each member.
template <class T>
void recompose(const auto& context, View<const T> v, const Real<T>* weights, Packed<T> result, Index count) {
  const Packed<T> scaled = kernels::batch::packed_scratch<T>(context, count, v.rows, v.cols);
  kernels::scale_columns(context, v, v.rows * v.cols, weights, scaled.side_by_side(count));
  multiply_members<T>(context, scaled[0].view(), v.adjoint(), result, count);
  kernels::mirror_lower(context, result.side_by_side(count));
}

template <class T>
struct HermitianFunction {
  static Cost cost(In<T>, Layout layout, bool, kernels::SpectralFunction, Out<T>, Out<Status>,
                   const FailureFlag&) {
    return chunk_cost(function_work<T>(layout.rows), layout.numbering.count);
  }

  static void run(const auto& context, In<T> a, Layout layout, bool is_few,
                  kernels::SpectralFunction function, Out<T> result, Out<Status> statuses,
                  const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      using kernels::batch::packed_scratch;
      using R = Real<T>;
      const Index count = layout.numbering.count;
      const Packed<R> values = packed_scratch<R>(context, count, layout.rows);
      const Packed<R> weights = packed_scratch<R>(context, count, layout.rows);
      const Packed<T> vectors = packed_scratch<T>(context, count, layout.rows, layout.rows);
      solve_eigh(context, layout.of(a), is_few, 0, values, vectors, each);
      kernels::apply_function<R>(context, function, values.side_by_side(count), weights.side_by_side(count),
                                 each);
      recompose<T>(context, vectors[0].view(), weights.data, layout.result(result), count);
    });
  }
};

template <class T>
struct Polar {
  static Cost cost(In<T>, Layout layout, bool, Out<T>, Out<T>, Out<Status>, const FailureFlag&) {
    return chunk_cost(polar_work<T>(layout.rows, layout.cols), layout.numbering.count);
  }

  static void run(const auto& context, In<T> a, Layout layout, bool is_few, Out<T> u, Out<T> p,
                  Out<Status> statuses, const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      const Index count = layout.numbering.count;
      const Triplets<T> svd = all_triplets(context, layout.of(a), is_few, true, each);
      const View<const T> vh = svd.vh[0].view();
      multiply_members<T>(context, svd.u[0].view(), vh, layout.result(u), count);
      recompose<T>(context, vh.adjoint(), svd.s.data, layout.result(p), count);
    });
  }
};

template <class T>
struct PseudoInverse {
  static Cost cost(In<T>, Layout layout, bool, kernels::SpectralFunction, Out<T>, Out<Status>,
                   const FailureFlag&) {
    return chunk_cost(polar_work<T>(layout.rows, layout.cols), layout.numbering.count);
  }

  static void run(const auto& context, In<T> a, Layout layout, bool is_few, kernels::SpectralFunction invert,
                  Out<T> result, Out<Status> statuses, const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      using kernels::batch::packed_scratch;
      using R = Real<T>;
      const Index count = layout.numbering.count;
      const Triplets<T> svd = all_triplets(context, layout.of(a), is_few, true, each);
      const View<const T> v = svd.vh[0].view().adjoint();
      const Packed<R> weights = packed_scratch<R>(context, count, v.cols);
      const Packed<T> scaled = packed_scratch<T>(context, count, v.rows, v.cols);
      kernels::apply_function<R>(context, invert, svd.s.side_by_side(count), weights.side_by_side(count),
                                 each);
      kernels::scale_columns(context, v, v.rows * v.cols, weights.data, scaled.side_by_side(count));
      multiply_members<T>(context, scaled[0].view(), svd.u[0].view().adjoint(), layout.result(result), count);
    });
  }
};

/// Ranks or condition numbers. The result that is not wanted is empty.
template <class T>
struct Summary {
  using R = Real<T>;

  static Cost cost(In<T>, Layout layout, bool, bool, kernels::Cutoff, Out<Index>, Out<R>, Out<Status>,
                   const FailureFlag&) {
    return chunk_cost(all_triplets_work<T>(layout.rows, layout.cols, false), layout.numbering.count);
  }

  static void run(const auto& context, In<T> a, Layout layout, bool is_few, bool hermitian,
                  kernels::Cutoff cutoff, Out<Index> ranks, Out<R> conditions, Out<Status> statuses,
                  const FailureFlag& flag) {
    with_statuses(context, statuses, flag, [&](StatusRow each) {
      const Index count = layout.numbering.count;
      const Packed<R> values =
          kernels::batch::packed_scratch<R>(context, count, std::min(layout.rows, layout.cols));
      if (hermitian) {
        solve_eigh<T>(context, layout.of(a), is_few, 0, values, {nullptr, layout.rows, 0}, each);
      } else {
        solve_svd<T>(context, layout.of(a), is_few,
                     {{nullptr, layout.rows, 0}, values, {nullptr, 0, layout.cols}}, each);
      }
      kernels::summarize<R>(context, {cutoff, values.side_by_side(count), ranks, conditions});
    });
  }
};

}  // namespace eigentile::codelets::batch

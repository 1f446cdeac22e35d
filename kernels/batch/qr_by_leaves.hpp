// QR of very tall members as a tree (TSQR): leaves of a bounded height are factored as a batch of their own,
// and then the stack of their triangles. The rounding errors of a constant column's sums all have one sign,
// so over whole columns they would grow with the number of rows until they pass for rank.
#pragma once

#include "kernels/batch/solvers.hpp"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::kernels::batch {

namespace step {
struct Cut {};
struct Stack {};
struct Join {};
}  // namespace step

/// A Team works on one leaf. S is the scalar type as the back end spells it.
template <class S>
struct QrLeaves {
  Members<S> a;
  Packed<S> q;
  /// Of each member.
  Index count;
  Packed<S> leaves, leaf_q, leaf_r, stack, stack_q;

  /// A leaf that is one row short gets a row of zeros.
  template <class Team>
  EIGENTILE_HOST_DEVICE void operator()(step::Cut, Team& team, Index leaf) const {
    const View<const S> member = a[leaf / count];
    const Range rows = rows_of(leaf);
    team.for_each(leaves.rows, leaves.cols, [&](Index i, Index j) {
      leaves[leaf](i, j) = i < rows.size() ? entry_of(member, {}, rows.begin + i, j) : S{};
    });
  }

  template <class Team>
  EIGENTILE_HOST_DEVICE void operator()(step::Stack, Team& team, Index leaf) const {
    const Tile<S> target = share_of(stack, leaf);
    team.for_each(target.rows, target.cols, [&](Index i, Index j) { target(i, j) = leaf_r[leaf](i, j); });
  }

  template <class Team>
  EIGENTILE_HOST_DEVICE void operator()(step::Join, Team& team, Index leaf) const {
    const Range rows = rows_of(leaf);
    team.multiply(Op::none, leaf_q[leaf].block(0, 0, rows.size(), q.cols), share_of(stack_q, leaf),
                  q[leaf / count].block(rows.begin, 0, rows.size(), q.cols));
  }

 private:
  constexpr Range rows_of(Index leaf) const {
    return {leaf % count * a.rows() / count, (leaf % count + 1) * a.rows() / count};
  }
  constexpr Tile<S> share_of(Packed<S> stacked, Index leaf) const {
    return stacked[leaf / count].block(leaf % count * a.cols(), 0, a.cols(), a.cols());
  }
};

/// The members are finite. `q` may be empty. `teams.run(problem, step, count, rows, cols)` has
/// a Team that suits rows x cols entries call `problem(step, team, k)` for each k below `count`.
template <class T>
void qr_by_leaves(const auto& teams, const Members<T>& a, Packed<T> q, Packed<T> r) {
  const auto& context = teams.context;
  const auto factor = [&](const Members<T>& members, Packed<T> to_q, Packed<T> to_r) {
    qr(context, members, to_q, to_r, {context.template scratch<Status>(members.count()).data});
  };
  const Index n = a.cols();
  const Index count = ceil_div(a.rows(), std::max<Index>(512, 8 * n));
  if (count == 1) return factor(a, q, r);

  const Index all = a.count() * count;
  const Index height = ceil_div(a.rows(), count);
  const QrLeaves<T> leaves{a,
                           q,
                           count,
                           packed_scratch<T>(context, all, height, n),
                           packed_scratch<T>(context, all, height, q.cols),
                           packed_scratch<T>(context, all, n, n),
                           packed_scratch<T>(context, a.count(), count * n, n),
                           packed_scratch<T>(context, a.count(), count * n, q.cols)};
  teams.run(leaves, step::Cut{}, all, height, n);
  factor(leaves.leaves.members(all), leaves.leaf_q, leaves.leaf_r);
  teams.run(leaves, step::Stack{}, all, n, n);
  qr_by_leaves(teams, leaves.stack.members(a.count()), leaves.stack_q, r);
  if (!q.empty()) teams.run(leaves, step::Join{}, all, height, n);
}

}  // namespace eigentile::kernels::batch

#include "kernels/batch/triangular_steps.hpp"
#include "kernels/cpu/lapack.hpp"
#include "kernels/cpu/team.hpp"

namespace eigentile::kernels::batch {
namespace {

/// Up to it, a call of LAPACK takes longer than the arithmetic.
constexpr Index largest_unblocked_order = 8;

struct Core : CoreTeam {
  template <class T>
  bool factor(Tile<T> a) const {
    using namespace lapack;
    if (a.rows <= largest_unblocked_order) return factor_unblocked(*this, a);
    int info = 0;
    for_type<T>(spotrf_, dpotrf_, cpotrf_, zpotrf_)("U", Int(a.rows), a.data, Int(a.ld), &info, 1);
    return info == 0;
  }
  template <class T>
  void solve(Op op, ConstTile<T> r, Tile<T> b) const {
    if (r.rows <= largest_unblocked_order && b.cols <= largest_unblocked_order)
      return solve_unblocked(*this, op, r, b);
    blas::trsm<T>(context, Side::left, Triangle::upper, op, blas::Diagonal::stored, r, b);
  }
};

void for_members(const CpuContext& context, Index count, const auto& step) {
  Core team{{context}};
  for (Index k = 0; k < count; ++k) step(team, k);
}

}  // namespace

template <class T>
void cholesky(const CpuContext& context, const Members<T>& a, Triangle triangle, Packed<T> factor,
              StatusRow statuses) {
  for_members(context, a.count(), FactorMember<T>{a, triangle, factor, statuses});
}

template <class T>
void solve_triangular(const CpuContext& context, Op op, blas::Diagonal diagonal, const Members<T>& r,
                      const Members<T>& b, Packed<T> x, StatusRow statuses) {
  const Packed<T> copies = packed_scratch<T>(context, r.count(), r.rows(), r.cols());
  for_members(context, r.count(), SolveMember<T>{op, diagonal, r, b, copies, x, statuses});
}

template <class T>
void reduce_pencil(const CpuContext& context, const Members<T>& a, const Members<T>& b,
                   StandardForm<T> form) {
  for_members(context, a.count(), ReduceMember<T>{a, b, form});
}

template <class T>
void restore_vectors(const CpuContext& context, StandardForm<T> form, Index count, Packed<T> vectors,
                     StatusRow statuses) {
  for_members(context, count, RestoreMember<T>{form, vectors, statuses});
}

template <class T>
void check_diagonal(const CpuContext&, Tile<const T> r, StatusRow status) {
  CoreTeam::for_each(r.rows, 1, CheckPivot<T>{r, status});
}

#define INSTANTIATE(T) EIGENTILE_INSTANTIATE_TRIANGULAR(CpuContext, T)
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch

#include "kernels/batch/least_squares.hpp"

#include "kernels/cpu/batch/member_scratch.hpp"
#include "kernels/cpu/team.hpp"
#include "kernels/cpu/vectorize.hpp"

namespace eigentile::kernels::batch {
namespace {

struct OneCore {
  const CpuContext& context;

  void run(const auto& problem, auto step, Index count, Index /*rows*/, Index /*cols*/) const {
    CoreTeam team{context};
    with_widest_vectors([&]<int>() {
      for (Index k = 0; k < count; ++k) problem(step, team, k);
    });
  }
  static bool knows_all(const bool* flags, Index count) {
    return std::count(flags, flags + count, false) == 0;
  }
};

}  // namespace

template <class T>
void lstsq(const CpuContext& context, const Members<T>& a, const Members<T>& b, double rcond,
           Solutions<T> out, StatusRow statuses) {
  // Each member goes through all steps while it is in the cache.
  for_each_member(context, a.count(), statuses, [&](const CpuContext& own, Index k) {
    Status status = Status::ok;
    solve_least_squares<T>(OneCore{own}, {a[k]}, {b[k]}, rcond,
                           {out.x.from(k), out.residuals.from(k), out.ranks + k, out.singular_values.from(k)},
                           {&status});
    return status;
  });
}

#define INSTANTIATE(T)                                                                                  \
  template void lstsq<T>(const CpuContext&, const Members<T>&, const Members<T>&, double, Solutions<T>, \
                         StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch

#include "kernels/batch/least_squares.hpp"

#include "kernels/cpu/team.hpp"

namespace eigentile::kernels::batch {
namespace {

struct OneCore {
  const CpuContext& context;

  void run(const auto& problem, auto step, Index count, Index /*rows*/, Index /*cols*/) const {
    CoreTeam team{context};
    for (Index k = 0; k < count; ++k) problem(step, team, k);
  }
};

}  // namespace

template <class T>
void lstsq(const CpuContext& context, const Members<T>& a, const Members<T>& b, double rcond,
           Solutions<T> out, StatusRow statuses) {
  solve_least_squares(OneCore{context}, a, b, rcond, out, statuses);
}

#define INSTANTIATE(T)                                                                                  \
  template void lstsq<T>(const CpuContext&, const Members<T>&, const Members<T>&, double, Solutions<T>, \
                         StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch

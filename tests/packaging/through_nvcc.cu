// nvcc rewrites host code before it compiles it. No option of a solver may get lost on the way.
#include <eigentile/eigentile.hpp>

int main() {
  using namespace eigentile;
  using namespace eigentile::detail;
  const Range subset{1, 3};
  const Options plain = eigh_routine(EighOptions{Triangle::upper, subset}, true).options;
  GeneralizedEighOptions general;
  general.type = 2;
  const bool are_kept = plain.triangle == Triangle::upper && plain.subset &&
                        plain.subset->end == subset.end && eigh_routine(general, true).options.type == 2 &&
                        svd_routine(Top(2), true).options.subset;
  return are_kept ? 0 : 1;
}

// LAPACK and OpenBLAS stay inside the results and the workspace that the CPU's kernels give them.
#include <deque>

#include "kernels/batch/solvers.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/dense.hpp"
#include "tests/support/fenced.hpp"

namespace eigentile::test {
namespace {

using namespace kernels::batch;

class FencedScratch : public CpuContext {
  void* allocate(std::size_t bytes) const override {
    constexpr Index alignment = sizeof(Number);
    return blocks_.emplace_back(kernels::ceil_div(static_cast<Index>(bytes), alignment)).data();
  }

  mutable std::deque<Fenced<Number>> blocks_;
};

template <class T>
void solve_fenced(Index m, Index n) {
  const FencedScratch context;
  const auto result = [&](Index rows, Index cols) { return packed_scratch<T>(context, 1, rows, cols); };
  const auto reals = [&](Index count) { return packed_scratch<Real<T>>(context, 1, count); };
  const Matrix<T> input = narrow<T>(random<T>(m, n));
  const Members<T> a{input.view()};
  const Index k = std::min(m, n);
  std::array<Status, 4> statuses{};
  statuses.fill(Status::ok);
  kernels::batch::svd<T>(context, a, result(m, k), reals(k), result(k, n), {&statuses[0]});
  kernels::batch::qr<T>(context, a, result(m, k), result(k, n), {&statuses[1]});
  if (m == n) {
    const auto complex = [&](Index cols) { return packed_scratch<Complex<T>>(context, 1, n, cols); };
    kernels::batch::eigh<T>(context, a, 0, reals(n), result(n, n), {&statuses[2]});
    kernels::batch::eig<T>(context, a, complex(1), complex(n), {&statuses[3]});
  }
  EXPECT_EQ(std::ranges::count(statuses, Status::ok), 4) << m << " x " << n;
}

TEST(CpuSolvers, StayInsideTheirMemory) {
  for_each_scalar([]<class T> {
    for (const Index first : {1, 5, 9, 32, 64, 140}) {
      for (Index n = first; n < first + 4; ++n) {
        for (const Index m : {n, n + 1, n + 2, 3 * n}) solve_fenced<T>(m, n);
        solve_fenced<T>(n, n + 2);
      }
    }
  });
}

}  // namespace
}  // namespace eigentile::test

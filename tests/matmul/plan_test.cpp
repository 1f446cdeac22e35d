// Folding and cutting, on shapes too large to run here.
#include <gtest/gtest.h>

#include "algorithms/matmul/plan.hpp"
#include "runtime/place/cost_model.hpp"

namespace eigentile::algorithms {
namespace {

constexpr ElementType fp32{4, false};

Contraction product(Index m, Index k, Index n) { return {{m, 1, 0}, {k, m, 1}, {{n, 0, k}}}; }

/// [128, 1024, 1, 1, 27] times [1, 1, 160, 27, 27], transposed.
Contraction broadcast_vectors() {
  return {{27, 1, 0}, {27, 27, 1}, {{160, 729, 0}, {1024, 0, 27}, {128, 0, Index{27} * 1024}}};
}

MatmulPlan plan_for_cores(const Contraction& loops, int cores) {
  runtime::Placement placement;
  placement.cores = cores;
  return make_plan(loops, fp32, placement, {});
}

TEST(MatmulPlan, PackingTheSmallFactorFoldsABroadcastIntoOneProduct) {
  Contraction loops = broadcast_vectors();
  const Packing packing = choose_packing(loops, fp32);
  EXPECT_TRUE(packing.a && !packing.b);
  repack(loops, &Loop::a);
  loops = folded(loops);
  EXPECT_EQ(loops.rows.extent, 160 * 27);
  ASSERT_EQ(loops.columns.size(), 1);
  EXPECT_EQ(loops.columns[0].extent, 128 * 1024);
}

TEST(MatmulPlan, ABatchTimesAMatrixFoldsWithNoCopy) {
  const Contraction loops{{30, 1, 0}, {20, 30, 1}, {{10, 0, 20}, {1000, 0, 200}}};
  const Packing packing = choose_packing(loops, fp32);
  EXPECT_FALSE(packing.a || packing.b);
  EXPECT_EQ(folded(loops).columns.size(), 1);
}

TEST(MatmulPlan, CpuTasksAreShortAndEnoughForTheCores) {
  const Contraction members{{2000, 1, 0}, {2000, 2000, 1}, {{2000, 0, 2000}, {7, 4'000'000, 4'000'000}}};
  const Contraction dots{{}, {500, 1, 1}, {{1'000'000, 500, 500}}};
  for (const Contraction& loops :
       {product(1000, 1000, 1000), product(30'000, 30'000, 30'000), product(3, 1'000'000'000, 3),
        product(300, 10'000'000, 300), product(700, 1'000'000, 700), product(3, 3, 1'000'000'000),
        product(50'000, 50'000, 1), broadcast_vectors(), members, dots}) {
    for (const int cores : {1, 16}) {
      const MatmulPlan plan = plan_for_cores(loops, cores);
      const Range rows{0, std::min(plan.tile.rows, loops.rows.extent)};
      const Range cols{0, std::min(plan.tile.cols, loops.column_count())};
      const Contraction task = pieces_of(loops, rows, cols, {0, plan.depth}).at(0).loops;
      EXPECT_LT(runtime::prior_cpu_seconds(task.cost(fp32.size, fp32.complex)), 0.03);
      EXPECT_GE(loops.result_entries() / task.result_entries() * static_cast<double>(plan.partial_sums),
                cores);
      EXPECT_GT(task.multiplications(), 1e5);
    }
  }
}

TEST(MatmulPlan, TheOrderOfALongSumDoesNotDependOnTheCores) {
  const Contraction loops = product(3, 1'000'000, 3);
  EXPECT_EQ(plan_for_cores(loops, 1).depth, plan_for_cores(loops, 64).depth);
  EXPECT_EQ(plan_for_cores(loops, 1).partial_sums, plan_for_cores(loops, 64).partial_sums);
}

}  // namespace
}  // namespace eigentile::algorithms

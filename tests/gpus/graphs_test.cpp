// The graphs that several GPUs and small ones get, on the CPUs, so that they are tested without a GPU too.
#include "algorithms/graph/plan.hpp"
#include "algorithms/stages/trailing_updates.hpp"
#include "tests/gpus/problems.hpp"
#include "tests/support/replaced.hpp"

namespace eigentile::test {
namespace {

void (*edit_plan)(algorithms::Plan&) = nullptr;

class GraphsByColumns : public SettingsTest {
  void TearDown() override {
    edit_plan = nullptr;
    SettingsTest::TearDown();
  }
};

TEST_F(GraphsByColumns, AreRightOnCpus) {
  set_gpus("none");
  edit_plan = [](algorithms::Plan& plan) {
    plan.by_columns = true;
    plan.vector_slab = 2 * plan.slab;
    plan.stripe = plan.slab;
    plan.resident = 4 * plan.slab;
    plan.tile_rows = 3 * plan.slab;
    plan.owners = 2;
    plan.lanes = 2;
    plan.uncut_columns = 2;
  };
  const Inspection is_tiled = [](const std::string&) { EXPECT_GT(last_report().cpu_tasks, 5); };
  solve_square_problems<double>(203, Device::host(), is_tiled, {.tiling = Tiling{0, 32}});
  solve_square_problems<std::complex<float>>(97, Device::host(), is_tiled, {.tiling = Tiling{37, 11}});
  solve_other_problems<double>(90, Device::host(), is_tiled, {.tiling = Tiling{50, 7}});
  solve_other_problems<std::complex<float>>(130, Device::host(), is_tiled, {.tiling = Tiling{0, 16}});
}

using GraphsOnCpus = GraphsByColumns;

TEST_F(GraphsOnCpus, AreRightWhetherOrNotQIsFormedEarly) {
  set_gpus("none");
  static bool is_early = false;
  edit_plan = [](algorithms::Plan& plan) { plan.forms_q_early = is_early; };
  for (const bool early : {false, true}) {
    is_early = early;
    for_each_scalar([]<class T>() {
      const Dense a = hermitian_part(random<T>(203, 203));
      EXPECT_TRUE(valid(a, eigh(narrow<T>(a), {}, {.tiling = Tiling{0, 21}})));
      EXPECT_EQ(std::ranges::count(last_report().stages, "form Q", &StageReport::name), is_early ? 1 : 0);
    });
  }
}

TEST_F(GraphsByColumns, GiveTheSameBitsIfUpdatesArePutOff) {
  set_gpus("none");
  for (const auto& [rows, cols] : {std::pair{203, 203}, {90, 301}, {301, 90}}) {
    const Matrix<double> a = narrow<double>(random<double>(rows, cols));
    const auto factor = [&] { return qr(a, QrMode::r, {.tiling = Tiling{0, 7}}).r; };
    edit_plan = [](algorithms::Plan& plan) { plan.slab *= 2; };
    const Matrix<double> at_once = factor();
    edit_plan = [](algorithms::Plan& plan) { plan.stripe = 2 * (plan.slab *= 2); };
    EXPECT_TRUE(std::ranges::equal(factor(), at_once)) << rows << " x " << cols;
  }
}

TEST(TrailingUpdates, KeepAnEvenPaceAndReachEveryColumnBeforeItIsFactored) {
  constexpr Index panels = 128;
  algorithms::TrailingUpdates trailing({0, panels}, panels / 8, 0);
  // Panels are one column wide. This is how many each has met.
  std::vector<Index> met(panels);
  for (Index panel = 0; panel + 1 < panels; ++panel) {
    ASSERT_EQ(met[panel + 1], panel);
    const auto updates = trailing.after(panel, {panel + 2, panel + 3});
    EXPECT_LE(updates.size(), 5U) << "after panel " << panel;
    for (const auto& [applied, cols] : updates) {
      for (Index col = cols.begin; col < cols.end; ++col) ASSERT_EQ(met[col]++, applied);
    }
  }
}

}  // namespace
}  // namespace eigentile::test

/// Takes the place of the library's planner, and edits what that returns.
eigentile::algorithms::Plan eigentile::algorithms::make_plan(const Shape& shape,
                                                             const runtime::Placement& placement,
                                                             std::optional<Tiling> tiling) {
  Plan plan = test::replaced<make_plan>()(shape, placement, tiling);
  if (test::edit_plan != nullptr) test::edit_plan(plan);
  return plan;
}

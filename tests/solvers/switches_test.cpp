// Sizes on both sides of each switch in the planner. They are found by bisection, and so follow its tuning.
#include <map>

#include "tests/solvers/hostile_matrices.hpp"
#include "tests/solvers/properties.hpp"
#include "tests/support/older_gpus.hpp"

namespace eigentile::test {
namespace {

/// What the reports show of a plan.
using Path = std::pair<bool, std::vector<std::string>>;

/// The sizes in the range after which the path changes.
void find_switches(const std::function<Path(Index)>& path_of, Index low, Index high,
                   std::vector<Index>& found) {
  if (path_of(low) == path_of(high)) return;
  if (high == low + 1) return found.push_back(low);
  find_switches(path_of, low, (low + high) / 2, found);
  find_switches(path_of, (low + high) / 2, high, found);
}

class SwitchAccuracy : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    // So that a matrix that does not fit on the chip is still small.
    policy.most_of_a_gpu = like_t4(3);
    if (GetParam() == Backend::cpu) set_cpu_budget(2);
  }

  /// `shape_at` gives the rows and columns for each size in the range.
  void check(Routine routine, Holds* holds, Range sizes,
             const std::function<std::pair<Index, Index>(Index)>& shape_at) {
    const Route route{.device = device()};
    for (const Precision& type : {precision_of<float>, precision_of<Number>}) {
      std::map<Index, Path> known;
      const auto path_of = [&](Index size) {
        if (known.contains(size)) return known[size];
        const auto [rows, cols] = shape_at(size);
        type.solve(routine, {{identity(rows, cols)}, {identity(rows, 2)}}, route);
        const Report report = last_report();
        Path path{report.scheduled, {}};
        for (const StageReport& stage : report.stages) path.second.push_back(stage.name);
        return known[size] = path;
      };
      std::vector<Index> switches;
      find_switches(path_of, sizes.begin, sizes.end, switches);
      EXPECT_FALSE(switches.empty()) << type.name;
      for (const Index last : switches) {
        for (const Index size : {last, last + 1}) {
          const auto [rows, cols] = shape_at(size);
          const bool hermitian = routine == Routine::eigh;
          const TestMatrix hostile =
              hostile_matrix({rows, cols, type.complex, hermitian, type.epsilon}, random_);
          const Dense plain = gaussian(rows, cols, type.complex);
          const Request request{
              {type.round(hermitian ? hermitian_part(plain) : plain), type.round(hostile.entries)}};
          EXPECT_TRUE(holds(type, request, route))
              << type.name << ", " << rows << " x " << cols << ", " << hostile.name;
        }
      }
    }
  }

  static std::pair<Index, Index> square(Index n) { return {n, n}; }

 private:
  std::mt19937 random_{1};
};
ON_BACKENDS(SwitchAccuracy, Backend::cpu, Backend::gpu);

TEST_P(SwitchAccuracy, Eigh) {
  check(Routine::eigh, eigh_holds, {2, GetParam() == Backend::cpu ? 800 : 200}, square);
}

TEST_P(SwitchAccuracy, SquareSvd) { check(Routine::svd, svd_holds, {2, 200}, square); }

TEST_P(SwitchAccuracy, TallSvd) {
  check(Routine::svd, svd_holds, {200, 400}, [](Index m) { return std::pair(m, 200); });
}

TEST_P(SwitchAccuracy, Qr) {
  check(Routine::qr, qr_holds, {2, GetParam() == Backend::cpu ? 450 : 650},
        [](Index n) { return std::pair(2 * n, n); });
}

TEST_P(SwitchAccuracy, Lstsq) {
  check(Routine::lstsq, lstsq_holds, {2, 150}, [](Index n) { return std::pair(400, n); });
}

}  // namespace
}  // namespace eigentile::test

// Reports, traces and exported graphs.
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <thread>

#include "runtime/trace/trace_file.hpp"
#include "runtime/trace/wording.hpp"
#include "tests/runtime/codelets.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/dense.hpp"
#include "tests/support/process.hpp"

namespace eigentile::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

const std::function<void()> nothing = [] {};
const std::string hostile_name = "a\"b\\N\n<i>&amp;\xff\xc3\xa9";

std::string contents_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

Index occurrences(const std::string& text, const std::string& part) {
  Index count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

Report run_chain(const std::string& name, int length, const Execution& execution = {}) {
  const TiledMatrix<double> tile(1, 1);
  Operation operation(name, {}, execution);
  for (int k = 0; k < length; ++k) operation.submit<Call>(tile, &nothing);
  return operation.wait();
}

TEST(Wording, RoundsToThreeDigits) {
  EXPECT_EQ(runtime::time_text(2.7e-3), "2.7 ms");
  EXPECT_EQ(runtime::time_text(0.9999), "1 s");
  EXPECT_EQ(runtime::time_text(100e-6), "100 us");
  EXPECT_EQ(runtime::time_text(12000), "12000 s");
  EXPECT_EQ(runtime::size_text(24'040'000), "24 MB");
  EXPECT_EQ(runtime::size_text(10), "10 B");
}

TEST(Wording, KeepsValidCharactersOnly) {
  EXPECT_EQ(runtime::trace::json_string("aé€𝄞"), "\"aé€𝄞\"");
  for (const std::string bad : {"\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82"}) {
    const std::string text = runtime::trace::json_string(bad);
    EXPECT_GT(text.size(), 2);
    EXPECT_EQ(2 + 3 * occurrences(text, "\ufffd"), std::ssize(text));
  }
}

using Reports = BackendTest;
ON_EVERY_BACKEND(Reports);

TEST_P(Reports, AddUpByDeviceAndByStage) {
  constexpr Index n = 300;
  constexpr std::size_t bytes = n * n * sizeof(double);
  const Matrix<double> a = narrow<double>(random<double>(n, n), device());
  eigh(a, {}, {.tiling = Tiling{0, 100}});
  const Report report = last_report();
  double unexplained = 0;
  std::size_t peak = 0;
  for (const StageReport& stage : report.stages) unexplained += stage.cpu_seconds + stage.gpu_seconds;
  for (const DeviceReport& each : report.devices) {
    unexplained -= each.kernel_seconds;
    peak = std::max(peak, each.peak_memory);
    EXPECT_EQ(each.tasks, each.device.is_gpu() ? report.gpu_tasks : report.cpu_tasks);
    EXPECT_LE(report.startup_seconds + each.waiting_seconds, report.seconds + 1e-9);
    const bool data_moves = GetParam() == Backend::gpu_from_host || GetParam() == Backend::both;
    EXPECT_TRUE(data_moves ? each.bytes_received >= bytes / 2 : each.bytes_received == 0);
    EXPECT_EQ(each.transfer_seconds > 0, data_moves);
    EXPECT_EQ(each.launch_seconds > 0, each.device.is_gpu());
  }
  EXPECT_NEAR(unexplained, 0, 1e-9);
  EXPECT_GE(peak, 3 * bytes);
  EXPECT_EQ(occurrences(to_string(report), report.reason), 1);
  EXPECT_EQ(occurrences(to_string(report), "divide and conquer"), 1);
}

class Explaining : public SettingsTest {
 protected:
  void SetUp() override { set_gpus("none"); }
  void TearDown() override {
    set_trace("");
    SettingsTest::TearDown();
  }
  void trace(std::size_t events) const { set_trace((directory.path() / "trace-%p.json").string(), events); }

  const TemporaryDirectory directory;
};

TEST_F(Explaining, TheReasonNamesWhatKeptWorkFromAGpu) {
  eigh(Matrix<double>{{1}});
  const std::string reason = last_report().reason;
  EXPECT_TRUE(reason.starts_with("CPU: ")) << reason;
  EXPECT_TRUE(reason.ends_with(built_with_cuda ? "EIGENTILE_GPUS is none" : "built without CUDA")) << reason;
}

TEST_F(Explaining, AGapBetweenTasksIsWaitingOfTheLaterStage) {
  const TiledMatrix<double> tile(1, 1);
  Operation operation("gap");
  operation.submit<Call>(tile, &nothing);
  operation.wait();
  std::this_thread::sleep_for(20ms);
  operation.stage("late");
  operation.submit<Call>(tile, &nothing);
  const Report report = operation.wait();
  EXPECT_GE(report.stages.at(1).waiting_seconds, 0.02);
  EXPECT_GE(report.devices.at(0).waiting_seconds, 0.02);
}

TEST_F(Explaining, TheGraphHasEachDependencyAndNoOther) {
  const TiledMatrix<double> a(narrow<double>(identity(1, 3)), {1, 1});
  Operation operation("graph", {}, {.record_graph = true});
  operation.submit<Call>(a.tile(0, 0), &nothing);
  operation.submit<MultiplyAdd>(a.tile(0, 0), a.tile(0, 0), a.tile(0, 1));
  operation.submit<MultiplyAdd>(a.tile(0, 0), a.tile(0, 0), a.tile(0, 2));
  operation.submit<Call>(a.tile(0, 0), &nothing);
  const std::string dot = operation.wait().graph;
  for (const char* edge : {"0 -> 1", "0 -> 2", "0 -> 3", "1 -> 3", "2 -> 3"})
    EXPECT_EQ(occurrences(dot, edge), 1) << edge;
  EXPECT_EQ(occurrences(dot, "->"), 5);
  EXPECT_EQ(occurrences(dot, "label=\"MultiplyAdd\\ngraph\""), 2);
  EXPECT_EQ(run_chain("unasked", 1).graph, "");
}

TEST_F(Explaining, NamesStayText) {
  trace(100);
  const std::string dot = run_chain(hostile_name, 1, {.record_graph = true}).graph;
  EXPECT_EQ(occurrences(dot, "a\\\"b\\\\N <i>&amp;amp;\ufffdé\""), 2) << dot;
  run_chain(std::string(46, 'x') + "é", 1);
  const std::string json = contents_of(write_trace());
  EXPECT_EQ(occurrences(json, "\"a\\\"b\\\\N\\n<i>&amp;\ufffdé\""), 4) << json;
  EXPECT_EQ(occurrences(json, '"' + std::string(46, 'x') + '"'), 4) << json;
}

TEST_F(Explaining, TheTraceKeepsTheLatestEventsAndCountsTheRest) {
  cpu_budget();
  trace(10);
  run_chain("early", 20);
  run_chain("late", 4);
  const fs::path file = write_trace();
  EXPECT_EQ(file.filename(), "trace-" + std::to_string(getpid()) + ".json");
  const std::string json = contents_of(file);
  EXPECT_EQ(occurrences(json, R"("recorded_events":10,"dropped_events":16)"), 1) << json;
  EXPECT_EQ(occurrences(json, R"("operation":"late")"), 4);
  EXPECT_EQ(occurrences(json, R"("operation":"early")"), 4);
  EXPECT_GE(occurrences(json, "CPU worker"), 1);
}

TEST_F(Explaining, TheTraceFollowsTheBudget) {
  set_cpu_budget(1);
  trace(10);
  set_cpu_budget(0);
  EXPECT_EQ(occurrences(contents_of(write_trace()), R"({"cores":0})"), 2);
}

TEST_F(Explaining, ATraceThatCannotBeWrittenIsRefused) {
  EXPECT_TRUE(throws<InvalidArgument>("EIGENTILE_TRACE", [] { set_trace("/no/such/directory/trace"); }));
  EXPECT_TRUE(throws<InvalidArgument>("EIGENTILE_TRACE", [&] { set_trace(directory.path().string()); }));
  EXPECT_TRUE(throws<InvalidArgument>("events", [&] { trace(0); }));
  EXPECT_TRUE(throws<InvalidArgument>("no trace", write_trace));
  trace(1);
  fs::remove(directory.path());
  EXPECT_TRUE(throws<ResourceError>("No such file", write_trace));
}

TEST(TraceVariable, EachProcessWritesAtExitWithItsWorkInFlight) {
  in_fresh_process([] {
    const TemporaryDirectory directory;
    setenv("EIGENTILE_TRACE", (directory.path() / "%p").c_str(), 1);
    const std::function<void()> slow = [] { std::this_thread::sleep_for(50ms); };
    for (int k = 0; k < 2; ++k) {
      EXPECT_TRUE(succeeds_in_child([&] {
        Operation("slow").submit<Call>(TiledMatrix<double>(1, 1), &slow);
        return true;
      }));
    }
    Index tasks = 0;
    for (const auto& file : fs::directory_iterator(directory.path()))
      tasks += occurrences(contents_of(file), R"("name":"Call")");
    EXPECT_EQ(tasks, 2);
  });
}

}  // namespace
}  // namespace eigentile::test

// Calls inside a CUDA graph.
#include "tests/streams/stream.hpp"
#include "tests/streams/workloads.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {
namespace {

using Capture = StreamTest;

TEST_F(Capture, EverySolverReplaysWithNewInputAndGivesNanForAFailure) {
  OwnStream stream;
  OwnStream other;
  for (const StreamWorkload& work : stream_workloads()) {
    SCOPED_TRACE(work.name);
    const Matrix<float> a = work.input(0);
    Results results;
    // With no call before it, so that CUDA loads the kernels during the capture.
    const CapturedGraph graph(stream, [&] { results = work.call(a, {.stream = stream}); });
    release_cached_memory();
    for (const unsigned seed : {1, 2, 3}) {
      const bool spoilt = seed == 2;
      const Matrix<float> next = work.input(seed, spoilt);
      OwnStream& replaying = seed == 3 ? other : stream;
      replaying.copy(next, a);
      graph.replay(replaying);
      if (spoilt) {
        EXPECT_TRUE(std::isnan(to_vector(results[0])[0]));
      } else {
        EXPECT_TRUE(bits_of(results) == bits_of(work.call(next, {.stream = stream})));
      }
    }
  }
}

TEST_F(Capture, AResultThatIsDroppedLastsAsLongAsTheGraph) {
  OwnStream stream;
  const Matrix<float> a = narrow<float>(hermitian_part(random<float>(100, 100)), Device::gpu());
  const auto in_use = [&] {
    eigvalsh(a, {}, {.stream = stream});
    return memory_usage(Device::gpu()).in_use;
  };
  const std::size_t before = in_use();
  {
    const CapturedGraph graph(stream, [&] { eigh(a, {}, {.stream = stream}); });
    EXPECT_GE(in_use(), before + a.size() * sizeof(float));
  }
  EXPECT_TRUE(eventually(std::chrono::seconds(20), [&] { return in_use() <= before; }));
}

TEST_F(Capture, TakesQAsReflectors) {
  OwnStream stream;
  const Matrix<double> a(500, 400, Device::gpu());
  QrFactors<double> factors;
  Matrix<double> rotated;
  const CapturedGraph graph(stream, [&] {
    factors = qr_factor(a, {.tiling = Tiling{200, 64}, .stream = stream});
    rotated = apply_q(factors, Side::left, Op::adjoint, a, {.stream = stream});
  });
  release_cached_memory();
  const Matrix<double> input = narrow<double>(random<double>(500, 400), Device::gpu());
  stream.copy(input, a);
  graph.replay(stream);
  EXPECT_TRUE(close(block(widen(rotated), {0, 400}, {0, 400}), widen(factors.r), 1e-13));
  EXPECT_GT(norm(widen(factors.r)), 1);
}

TEST_F(Capture, ARefusalLeavesItValid) {
  OwnStream stream;
  const Matrix<double> a = narrow<double>(hermitian_part(random<double>(400, 400)), Device::gpu());
  const TiledMatrix<double> tiled(a);
  const Execution on{.stream = stream};
  const std::array spare{Matrix<double>(1000, 1000, Device::gpu()),
                         Matrix<double>(1000, 1000, Device::gpu())};
  Eigh<double> result;
  const CapturedGraph graph(stream, [&] {
    Statuses statuses;
    for (const std::function<void()>& call :
         std::vector<std::function<void()>>{[&] { async::eigh(a, {}, on); }, [&] { eigh(tiled, {}, on); },
                                            [&] { eigh(a, {}, on, &statuses); }, [&] { lstsq(a, a, {}, on); },
                                            [&] { Operation("own", Device::gpu(), on).wait(); }}) {
      EXPECT_TRUE(throws<InvalidArgument>("a CUDA graph cannot capture", call));
    }
    // This one runs out after its streams have forked.
    const auto twice = [&, calls = 0](std::size_t) mutable {
      return calls++ < 2 ? spare[calls - 1].buffer() : nullptr;
    };
    EXPECT_THROW(eigh(a, {}, {.stream = stream, .workspace = twice}), OutOfMemory);
    result = eigh(a, {}, on);
  });
  graph.replay(stream);
  EXPECT_TRUE(valid(widen(a), result));
}

TEST_F(Capture, LeavesOtherStreamsAlone) {
  OwnStream stream;
  OwnStream other;
  const Matrix<double> a = narrow<double>(hermitian_part(random<double>(400, 400)), Device::gpu());
  Eigh<double> inside;
  Eigh<double> outside;
  const CapturedGraph graph(stream, [&] {
    inside = eigh(a, {}, {.stream = stream});
    outside = eigh(a, {}, {.stream = other});
  });
  EXPECT_TRUE(valid(widen(a), outside));
  graph.replay(stream);
  EXPECT_TRUE(valid(widen(a), inside));
}

}  // namespace
}  // namespace eigentile::test

// Calls on a caller's stream: they need not wait for it, and never wait for another.
#include <eigentile.h>

#include <future>

#include "tests/streams/stream.hpp"
#include "tests/streams/workloads.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {
namespace {

using StreamOrder = StreamTest;

bool is_all_nan(const Dense& a) {
  return std::ranges::all_of(a, [](Number entry) { return std::isnan(entry.real()); });
}

TEST_F(StreamOrder, ACallNeedNotWaitAndGivesTheSameBits) {
  OwnStream stream;
  for (const StreamWorkload& work : stream_workloads()) {
    const Matrix<float> late = work.input(1);
    const Matrix<float> a = work.input(2, true);
    const std::string expected = bits_of(work.call(late, {.stream = stream}));
    // CUDA waits for the whole GPU when it first loads a kernel.
    work.call(a, {.stream = stream, .wait = false});
    stream.hold();
    stream.copy(late, a);
    const Results results = work.call(a, {.stream = stream, .wait = false});
    EXPECT_TRUE(stream.is_held()) << work.name;
    stream.finish();
    EXPECT_TRUE(bits_of(results) == expected) << work.name;
  }
}

TEST_F(StreamOrder, AFailureShowsInTheStatusesAndAsNan) {
  OwnStream stream;
  for (const auto& [count, n] : {std::pair<Index, Index>(1, 6), {1, 300}, {2000, 6}, {2, 700}}) {
    const Dense entries = gaussian(n, count * n, false);
    entries(0, (count - 1) * n) = std::numeric_limits<double>::infinity();
    const Batch<double> a(narrow<double>(entries, Device::gpu()), {count}, n, n);
    const Batch<double> values({count}, n, 1, Device::gpu(), stream);
    const Batch<Status> statuses({count}, 1, 1, Device::gpu(), stream);
    into::eigh(a, values, {}, {}, {.stream = stream, .wait = false}, statuses);
    stream.finish();
    Statuses expected(count, Status::ok);
    expected.back() = Status::non_finite;
    EXPECT_TRUE(std::ranges::equal(statuses.elements().to({}), expected)) << count << " of order " << n;
    const Dense found = widen(values.elements());
    EXPECT_TRUE(is_all_nan(block(found, {0, n}, {count - 1, count})));
    EXPECT_FALSE(std::isnan(norm(block(found, {0, n}, {0, count - 1}))));
  }
}

TEST_F(StreamOrder, CHasTheSameOnRequest) {
  OwnStream stream;
  const Matrix<double> a = narrow<double>(Dense{{2, 1, std::nan(""), 0}, {1, 2, 0, 1}}, Device::gpu());
  const Matrix<double> values(2, 2, Device::gpu());
  const Matrix<eigentile_status> statuses(2, 1, Device::gpu());
  const eigentile_array input{a.data(), EIGENTILE_FLOAT64, 2, 2, 0, 4, EIGENTILE_GPU(0), 0};
  const eigentile_array output{values.data(), EIGENTILE_FLOAT64, 2, 1, 0, 2, EIGENTILE_GPU(0), 0};
  const eigentile_options options{sizeof options, stream, nullptr, 0, 0, statuses.data(), EIGENTILE_NO_WAIT};
  for (const bool held : {false, true}) {
    if (held) stream.hold();
    EXPECT_EQ(eigentile_eigvalsh(2, &input, EIGENTILE_LOWER, &output, &options), EIGENTILE_OK);
    stream.finish();
  }
  EXPECT_EQ(to_vector(statuses), (std::vector<eigentile_status>{EIGENTILE_OK, EIGENTILE_NON_FINITE_INPUT}));
  EXPECT_TRUE(close(block(widen(values), {0, 2}, {0, 1}), Dense{{1}, {3}}, 1e-15));
  EXPECT_TRUE(is_all_nan(block(widen(values), {0, 2}, {1, 2})));
}

TEST_F(StreamOrder, NoCallWaitsForAnotherStream) {
  OwnStream busy;
  OwnStream idle;
  const Matrix<float> on_host = narrow<float>(hermitian_part(random<float>(400, 400)));
  const Matrix<float> a = on_host.to(Device::gpu());
  set_cpu_budget(0);
  for (const bool held : {false, true}) {
    if (held) busy.hold();
    const Eigh<float> queued = eigh(a, {}, {.stream = busy, .wait = false});
    const auto future = async::eigh(a, {}, {.stream = busy});
    auto blocked = std::async(std::launch::async, [&] { return eigh(a, {}, {.stream = busy}); });

    const Eigh<float> prompt = eigh(a, {}, {.stream = idle});
    const Matrix<float> prompt_future = async::eigh(a, {}, {.stream = idle}).vectors.get();
    eigh(on_host);
    busy.finish();
    for (const Matrix<float>& vectors : {queued.vectors, blocked.get().vectors})
      EXPECT_TRUE(bits_of({vectors}) == bits_of({prompt.vectors}));
    EXPECT_TRUE(bits_of({future.vectors.get()}) == bits_of({prompt_future}));
  }
}

TEST_F(StreamOrder, AMatrixIsFreedInTheOrderOfItsStream) {
  OwnStream first;
  OwnStream second;
  release_cached_memory();
  const auto address_for = [](Stream stream) {
    return Matrix<float>(300, 300, Device::gpu(), stream).data();
  };
  const float* const freed = address_for(first);
  EXPECT_EQ(address_for(first), freed);
  EXPECT_NE(address_for(second), freed);
  EXPECT_NE(address_for(nullptr), freed);
  EXPECT_NE(TiledMatrix<float>(300, 300, {}, Device::gpu()).get().data(), freed);
}

TEST_F(StreamOrder, AStreamMayBeDestroyedBeforeItsResults) {
  const Matrix<float> a = narrow<float>(hermitian_part(random<float>(400, 400)), Device::gpu());
  std::vector<Eigh<float>> results;
  for (int k = 0; k < 3; ++k) {
    const OwnStream stream;
    results.push_back(eigh(a, {}, {.stream = stream, .wait = k == 0}));
  }
  for (const Eigh<float>& result : results) EXPECT_TRUE(valid(widen(a), result));
  results.clear();
  EXPECT_TRUE(valid(widen(a), eigh(a)));
}

TEST_F(StreamOrder, WorkspaceComesFromTheCallerAndGoesBackBeforeTheCallReturns) {
  OwnStream stream;
  std::vector<Matrix<std::byte>> blocks;
  const auto lend = [&](std::size_t bytes) {
    return blocks.emplace_back(static_cast<Index>(bytes), 1, Device::gpu(), stream).buffer();
  };
  const Matrix<float> a = narrow<float>(hermitian_part(random<float>(400, 400)), Device::gpu());
  const Eigh<float> result = eigh(a, {}, {.stream = stream, .wait = false, .workspace = lend});
  EXPECT_FALSE(blocks.empty());
  for (const Matrix<std::byte>& block : blocks) EXPECT_EQ(block.buffer().use_count(), 1);
  stream.finish();
  EXPECT_TRUE(valid(widen(a), result));

  // Whichever request is refused, the call fails and the next one works.
  blocks.clear();
  eigh(a, {}, {.stream = stream, .workspace = lend});
  for (std::size_t granted = blocks.size(); granted-- > 0;) {
    blocks.clear();
    const auto ration = [&](std::size_t bytes) { return blocks.size() < granted ? lend(bytes) : nullptr; };
    EXPECT_THROW(eigh(a, {}, {.stream = stream, .workspace = ration}), OutOfMemory) << granted;
  }
  EXPECT_TRUE(valid(widen(a), eigh(a, {}, {.stream = stream})));
}

}  // namespace
}  // namespace eigentile::test

// eigentile-soak SECONDS [gpu]: a mixed, traced loop that must not grow once it is warm.
#include <malloc.h>

#include <array>
#include <chrono>
#include <iostream>
#include <thread>

#include "tests/soak/replays.hpp"
#include "tests/support/process.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

void require(const testing::AssertionResult& result) {
  if (!result) throw std::runtime_error(result.message());
}

template <class Failure>
void require_failure(const auto& call) {
  try {
    call();
  } catch (const Failure&) {
    return;
  }
  throw std::runtime_error("a call that had to fail did not");
}

/// `a` is Hermitian.
void solve_by_composed_solvers(const Dense& a, Device device) {
  const auto order = static_cast<double>(a.rows());
  const Dense unit = identity(a.rows(), a.rows());
  const Dense definite = hermitian_part(a * a - (-order) * unit);
  const Matrix<double> input = narrow<double>(a, device);
  const Matrix<double> b = narrow<double>(definite, device);
  constexpr double tolerance = 1e-10;

  const Dense l = widen(cholesky(b));
  require(close(l * adjoint(l), definite, tolerance));
  const Dense root = widen(matrix_sqrth(b));
  require(close(root * root, definite, tolerance));
  require(close(widen(pinv(b)) * definite, unit, tolerance));
  const Polar<double> factors = polar(input);
  require(close(widen(factors.u) * widen(factors.p), a, tolerance));
  const Dense x = widen(eigh(input, b).vectors);
  require(close(adjoint(x) * definite * x, unit, tolerance));
  require(orthonormal(widen(svd(input, Top(2)).u), epsilon<double>));
  require(valid_lstsq(definite, a, widen(lstsq(b, input).x), epsilon<double>));
}

void mixed_round(Device device, int round) {
  set_cpu_budget(1 + round % 3);
  for (const Index n : {3, 40, 200}) {
    const Dense a = hermitian_part(random<double>(n, n, round));
    const Matrix<double> input = narrow<double>(a, device);
    const auto chained = async::svdvals(async::qr(input).r);
    std::jthread other([&] { require(valid(a, qr(input))); });
    require(valid(a, eigh(input)));
    const Svd<double> factors = svd(input);
    require(valid(a, factors));
    require(close(widen(chained), widen(factors.s), 1e-12));
    require(close(widen(matmul(input, input)), a * a, 1e-12));
    if (round % 4 == 0) solve_by_composed_solvers(a, device);

    require_failure<NonFiniteInput>([&] { eigh(narrow<double>(std::nan("") * a, device)); });
    std::stop_source source;
    source.request_stop();
    require_failure<Cancelled>([&] { svd(input, SvdMode::thin, {.stop = source.get_token()}); });
  }
  if (round % 50 == 0) write_trace();
}

/// Without the caches of the pools and of malloc, which are bounded and come and go.
std::pair<Holdings, std::size_t> sample(int rounds) {
  const std::size_t resident_with_caches = holdings().resident_bytes;
  std::this_thread::sleep_for(Seconds(0.1));
  release_cached_memory();
  malloc_trim(0);
  const Holdings now = holdings();
  const std::size_t gpu_bytes = memory_usage(Device::gpu()).in_use + pinned_memory_usage().in_use;
  std::cout << rounds << " rounds: resident " << now.resident_bytes << " B (" << resident_with_caches
            << " with caches), heap " << now.heap_bytes << " B, GPU and pinned " << gpu_bytes << " B, "
            << now.threads << " threads, " << now.descriptors << " descriptors\n"
            << std::flush;
  return {now, gpu_bytes};
}

bool soak(Seconds duration, Device device) {
  const TemporaryDirectory directory;
  // In a shared ledger, each other process's record would count as a descriptor.
  set_ledger((directory.path() / "ledger").string());
  set_trace((directory.path() / "trace").string(), 8192);
  const Clock::time_point start = Clock::now();
  int rounds = 0;
  // Each tenth has rounds enough to fill the trace's ring, however slow the machine. Three are the warm-up.
  std::array<std::pair<Holdings, std::size_t>, 10> samples;
  for (int tenth = 1; auto& each : samples) {
    std::function<void()> replay = [] {};
    if constexpr (built_with_cuda) {
      if (device.is_gpu()) replay = replays_on_a_busy_gpu();
    }
    while (rounds < 50 * tenth || Clock::now() - start < duration * tenth / 10) {
      mixed_round(device, rounds++);
      replay();
    }
    replay = nullptr;
    each = sample(rounds);
    ++tenth;
  }
  const auto [warm, warm_gpu] = samples[2];
  const auto [end, end_gpu] = samples.back();
  set_trace("");
  return end.resident_bytes * 100 < warm.resident_bytes * 101 && end_gpu == warm_gpu &&
         end.threads == warm.threads && end.descriptors == warm.descriptors;
}

}  // namespace
}  // namespace eigentile::test

int main(int argc, char** argv) {
  using namespace eigentile;
  const double seconds = argc > 1 ? std::strtod(argv[1], nullptr) : 0;
  const bool on_gpu = argc == 3 && std::string_view(argv[2]) == "gpu";
  if (!(seconds > 0) || argc != (on_gpu ? 3 : 2)) {
    std::cerr << "usage: eigentile-soak SECONDS [gpu]\n";
    return 2;
  }
  // malloc_trim does not reach the free memory at the top of other arenas.
  mallopt(M_ARENA_MAX, 1);
  try {
    if (!on_gpu) set_gpus("none");
    const bool level = test::soak(test::Seconds(seconds), on_gpu ? Device::gpu() : Device::host());
    std::cout << (level ? "passed\n" : "FAILED: something has grown\n");
    return level ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "FAILED: " << error.what() << '\n';
    return 1;
  }
}

#include "bench/share/worker.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <eigentile/config.hpp>
#include <eigentile/eigh.hpp>
#include <eigentile/settings.hpp>
#include <thread>

#include "bench/rivals/cuda/gpu.hpp"
#include "bench/rivals/openblas.hpp"
#include "bench/solvers/rival_solver.hpp"

namespace eigentile::bench::share {
namespace {

template <class T>
Matrix<T> make_input(Index order, Device device) {
  return make_matrix<T>(order, order, device, Gaussian{true});
}

template <class T>
std::function<void()> our_solve(const Matrix<T>& a) {
  warm_up();
  return [a] { eigh(a); };
}

template <template <class> class Vendor, class T>
std::function<void()> rival_solve(const Matrix<T>& a) {
  return [solver = std::make_shared<RivalSolver<Vendor, T>>(Work::eigh, a)] {
    Stopwatch ignored;
    solver->solve(ignored);
  };
}

std::function<void()> prepare(Library library, Index order) {
  if (library == Library::ours) return our_solve(make_input<double>(order, Device::host()));
  if (library == Library::openblas)
    return rival_solve<openblas::Lapack>(make_input<double>(order, Device::host()));
  if constexpr (built_with_cuda) {
    const Matrix<float> a = make_input<float>(order, Device::gpu());
    return library == Library::cusolver ? rival_solve<gpu::Cusolver>(a) : our_solve(a);
  }
  throw ResourceError("this benchmark was built without CUDA");
}

void solve_and_count(const std::function<void()>& solve, Controls& controls) {
  const double start = now();
  const std::clock_t cpu_start = std::clock();
  solve();
  const double cpu_seconds = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  const double end = now();
  const double inside =
      std::min(end, controls.window_end.load()) - std::max(start, controls.window_start.load());
  const double fraction = std::max(0.0, inside) / (end - start);
  controls.solves_in_window += fraction;
  controls.cpu_seconds_in_window += fraction * cpu_seconds;
  controls.last_solve_end = end;
}

}  // namespace

Controls* map_controls(int descriptor) {
  void* memory = mmap(nullptr, sizeof(Controls), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) throw ResourceError("cannot map a worker's controls");
  return static_cast<Controls*>(memory);
}

void run_worker() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  Controls& controls = *map_controls(STDIN_FILENO);
  const std::function<void()> solve = prepare(controls.library, controls.order);
  controls.ready = true;
  for (;;) {
    controls.solving = !controls.paused;
    if (controls.solving) {
      solve_and_count(solve, controls);
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
}

}  // namespace eigentile::bench::share

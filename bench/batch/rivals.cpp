#include "bench/batch/rivals.hpp"

#include <eigentile/config.hpp>
#include <future>

#include "bench/rivals/cuda/gpu.hpp"
#include "bench/rivals/openblas.hpp"
#include "bench/solvers/rival_solver.hpp"

namespace eigentile::bench::batches {
namespace {

template <class T>
Matrix<T> like(const Matrix<T>& a) {
  return {a.rows(), a.cols(), a.device()};
}

template <class T>
Index sampled(const Input<T>& input) {
  return std::min(std::ssize(input.members), sample_size);
}

/// Times `solve(member, watch)` on the sample, and scales that to the whole batch.
template <class T>
TimedCall on_sample(const Input<T>& input, const auto& solve) {
  return [&input, solve](Stopwatch& watch) {
    Stopwatch sample;
    for (Index k = 0; k < sampled(input); ++k) solve(k, sample);
    watch.add(sample, static_cast<double>(input.members.size()) / static_cast<double>(sampled(input)));
  };
}

template <template <class> class Vendor, class T>
std::function<Accuracy(Index)> check_alone(const Input<T>& input) {
  return [&input](Index k) {
    RivalSolver<Vendor, T> solver(input.work, input.members[k]);
    Stopwatch ignored;
    solver.solve(ignored);
    return accuracy_of(input.work, input.members[k], solver.finish());
  };
}

/// Members `first`, `first + step`, ... before `end`, with one workspace for as long as their order stays the
/// same.
template <template <class> class Vendor, class T>
void loop(const Input<T>& input, Index first, Index step, Index end, Stopwatch& watch) {
  Matrix<T> current;
  std::optional<RivalSolver<Vendor, T>> solver;
  for (Index k = first; k < end; k += step) {
    const Matrix<T>& member = input.members[k];
    if (member.rows() != current.rows()) solver.emplace(input.work, current = like(member));
    fill(current, CopyOf{member});
    solver->solve(watch);
  }
}

template <class T>
Contender lapack_on_each_core(const Input<T>& input, int threads) {
  const auto solve = [&input, threads](Stopwatch& watch) {
    std::vector<Stopwatch> watches(threads);
    std::vector<std::future<void>> loops(threads);
    for (int thread = 0; thread < threads; ++thread) {
      loops[thread] = std::async(std::launch::async, loop<openblas::Lapack, T>, std::cref(input), thread,
                                 threads, std::ssize(input.members), std::ref(watches[thread]));
    }
    for (auto& each : loops) each.get();
    watch.add(std::ranges::max(watches, {}, &Stopwatch::wall_seconds));
  };
  return {"LAPACK on each core", solve, check_alone<openblas::Lapack>(input)};
}

template <class T>
Contender cusolver_loop(const char* name, const Input<T>& input) {
  const auto solve = [&input](Stopwatch& watch) {
    const Index end = input.work == Work::eigh_list ? std::ssize(input.members) : sampled(input);
    Stopwatch sample;
    loop<gpu::Cusolver>(input, 0, 1, end, sample);
    watch.add(sample, static_cast<double>(input.members.size()) / static_cast<double>(end));
  };
  return {name, solve, check_alone<gpu::Cusolver>(input)};
}

/// `call` overwrites `work`, and leaves `factors`.
template <class T>
Contender whole_batch(const char* name, const Input<T>& input, const Matrix<T>& work,
                      const Factors<T>& factors, const TimedCall& call) {
  return {name,
          [&input, work, call](Stopwatch& watch) {
            fill(work, CopyOf{input.all});
            call(watch);
          },
          [&input, factors](Index k) {
            return accuracy_of(input.work, input.members[k],
                               member_of(factors, std::ssize(input.members), k));
          }};
}

template <class T>
Contender batched_eigh(const Input<T>& input) {
  const Matrix<T> work = like(input.all);
  const Matrix<Real<T>> values(work.rows(), std::ssize(input.members), work.device());
  return whole_batch("syevBatched", input, work, Factors<T>::from_eigenpairs(values, work),
                     gpu::BatchRoutines<T>::eigh(work, values));
}

template <class T>
Factors<T> room_for_svd(const Matrix<T>& a) {
  return {like(a), {a.rows(), a.cols() / a.rows(), a.device()}, like(a), Op::adjoint};
}

template <class T>
Contender batched_jacobi(const Input<T>& input) {
  const Matrix<T> work = like(input.all);
  const Factors<T> factors = room_for_svd(work);
  return whole_batch("gesvdjBatched", input, work, factors, gpu::BatchRoutines<T>::jacobi_svd(work, factors));
}

/// `call` solves `work`, and `judge(member)` its result.
template <class T>
Contender one_by_one(const char* name, const Input<T>& input, const Matrix<T>& work, const TimedCall& call,
                     const auto& judge) {
  const auto solve = [&input, work, call](Index k, Stopwatch& watch) {
    fill(work, CopyOf{input.members[k]});
    call(watch);
  };
  return {name, on_sample(input, solve), [&input, solve, judge](Index k) {
            Stopwatch ignored;
            solve(k, ignored);
            return judge(input.members[k]);
          }};
}

template <class T>
Contender jacobi_loop(const Input<T>& input) {
  const Matrix<T> work = like(input.members[0]);
  const Factors<T> factors = room_for_svd(work);
  return one_by_one("gesvdj in a loop", input, work, gpu::BatchRoutines<T>::jacobi_svd(work, factors),
                    [factors](const Matrix<T>& a) { return accuracy_of(Work::svd, a, factors); });
}

template <class T>
Contender geev_loop(const Input<T>& input) {
  const Matrix<T> work = like(input.members[0]);
  const Matrix<T> packed = like(work);
  const Matrix<Complex<T>> values(work.rows(), 1, work.device());
  const auto judge = [=](const Matrix<T>& a) {
    const Matrix<Complex<T>> on_host = values.to({});
    const auto vectors = make_matrix<Complex<T>>(a.rows(), a.cols(), {}, CopyOf{packed.to({})});
    for (Index j = 0; !is_complex<T> && j + 1 < a.cols(); ++j) {
      for (Index i = 0; on_host[j].imag() > 0 && i < a.rows(); ++i) {
        vectors(i, j).imag(vectors(i, j + 1).real());
        vectors(i, j + 1) = std::conj(vectors(i, j));
      }
    }
    return accuracy_of_eig(a.to({}), on_host, vectors);
  };
  return one_by_one("geev in a loop", input, work, gpu::BatchRoutines<T>::eig(work, values, packed), judge);
}

template <class T>
Contender batched_qr(const Input<T>& input) {
  const Index count = std::ssize(input.members);
  const Matrix<T> work = like(input.all);
  const Matrix<T> taus(work.rows(), count, work.device());
  const Factors<T> factors{.left = like(input.members[0]), .right = like(input.members[0])};
  const Matrix<T> tau(work.rows(), 1, work.device());
  const auto form_q = [=, orgqr = gpu::Cusolver<T>::form_q(factors.left, tau)](Index k, Stopwatch& watch) {
    fill(factors.left, CopyOf{member_of(work, count, k)});
    fill(factors.right, UpperTriangleOf{factors.left});
    fill(tau, CopyOf{member_of(taus, count, k)});
    orgqr(watch);
  };
  const bool with_q = input.work == Work::qr_q;
  return {with_q ? "geqrfBatched, then orgqr in a loop" : "geqrfBatched",
          [=, &input, factorise = gpu::batched_qr(work, taus),
           form_all = on_sample(input, form_q)](Stopwatch& watch) {
            fill(work, CopyOf{input.all});
            factorise(watch);
            if (with_q) form_all(watch);
          },
          [=, &input](Index k) {
            Stopwatch ignored;
            form_q(k, ignored);
            return accuracy_of(input.work, input.members[k], factors);
          }};
}

template <class T>
std::vector<Contender> on_gpu(const Input<T>& input) {
  if (input.work == Work::eigh) return {batched_eigh(input)};
  if (input.work == Work::eigh_list) return {cusolver_loop("syevd in a loop", input)};
  if (input.work == Work::eig) return {geev_loop(input)};
  if (is_qr(input.work)) return {batched_qr(input)};
  if (input.all.rows() <= 32) return {batched_jacobi(input)};
  return {cusolver_loop("gesvdp in a loop", input), jacobi_loop(input)};
}

}  // namespace

template <Scalar T>
std::vector<Contender> rivals_of(const Input<T>& input, const Platform& platform) {
  if constexpr (built_with_cuda) {
    if (platform.target == Target::gpu) return on_gpu(input);
  }
  if (input.work == Work::eig) return {};
  return {lapack_on_each_core(input, platform.threads)};
}

#define EIGENTILE_INSTANTIATE(T) template std::vector<Contender> rivals_of(const Input<T>&, const Platform&);
EIGENTILE_FOR_EACH_SCALAR(EIGENTILE_INSTANTIATE)

}  // namespace eigentile::bench::batches

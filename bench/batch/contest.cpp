#include "bench/batch/contest.hpp"

#include <eigentile/eigentile.hpp>
#include <eigentile/settings.hpp>
#include <future>

#include "bench/batch/rivals.hpp"
#include "bench/common/matrices.hpp"
#include "bench/rivals/gemm.hpp"
#include "bench/solvers/contest_parts.hpp"

namespace eigentile::bench::batches {
namespace {

template <class T>
Input<T> make_input(const Row& row, const Platform& platform) {
  Input<T> input{row.work, {}, {}};
  const Index n = row.rows;
  if (row.work != Work::eigh_list) {
    input.all = on(platform.data(),
                   make_matrix<T>(n, n * row.count, platform.checker(), Gaussian{is_hermitian(row.work), n}));
    for (Index k = 0; k < row.count; ++k) input.members.push_back(member_of(input.all, row.count, k));
    return input;
  }
  const double smallest = std::min(64.0, static_cast<double>(n));
  for (Index k = 0; k < row.count; ++k) {
    const double place = static_cast<double>(k) / static_cast<double>(std::max<Index>(row.count - 1, 1));
    const Index order = std::lround(smallest * std::pow(static_cast<double>(n) / smallest, place));
    const auto factor = make_matrix<T>(order, (order + 1) / 2, platform.checker(), Gaussian{});
    const Matrix<T> product(order, order, platform.checker());
    gemm(T{1}, Op::none, factor, Op::adjoint, factor, T{0}, product);
    input.members.push_back(on(platform.data(), product));
  }
  return input;
}

template <class T>
Matrix<T> side_by_side(const Batch<T>& batch) {
  return batch.elements().reshaped(batch.rows(), batch.cols() * batch.count());
}

/// Our public blocking calls.
template <class T>
class Ours {
 public:
  explicit Ours(const Input<T>& input) : input_(input), count_(std::ssize(input.members)) {
    if (input.work != Work::eigh_list) batch_ = {input.all, {count_}, input.all.rows(), input.all.rows()};
  }

  void solve(Stopwatch& watch) {
    // The previous result must not count towards this call's peak memory.
    forget();
    watch.time([&] { call(); });
  }

  void forget() {
    factors_ = {};
    general_ = {};
    listed_.clear();
  }

  /// The worst of all members. Small ones are checked on the host's cores, and a list where it is.
  Accuracy check(int threads) {
    if (input_.work == Work::eigh_list) {
      return worst(1, [&](Index k) {
        return accuracy_of(Work::eigh, input_.members[k],
                           Factors<T>::from_eigenpairs(listed_[k].values, listed_[k].vectors));
      });
    }
    const Matrix<T> a = on({}, input_.all);
    if (input_.work == Work::eig) {
      const Eig<T> found{on({}, general_.values), on({}, general_.vectors)};
      return worst(threads, [&](Index k) {
        return accuracy_of_eig(member_of(a, count_, k), member_of(found.values, count_, k),
                               member_of(found.vectors, count_, k));
      });
    }
    // R alone is checked with the Q of another call.
    const Matrix<T> left = input_.work == Work::qr ? side_by_side(qr(batch_).q) : factors_.left;
    const Factors<T> found{on({}, left), on({}, factors_.values), on({}, factors_.right), factors_.right_op};
    return worst(threads, [&](Index k) {
      return accuracy_of(input_.work, member_of(a, count_, k), member_of(found, count_, k));
    });
  }

 private:
  void call() {
    if (input_.work == Work::eigh_list) {
      listed_ = eigh(input_.members);
    } else if (input_.work == Work::eigh) {
      const auto [values, vectors] = eigh(batch_);
      factors_ = Factors<T>::from_eigenpairs(side_by_side(values), side_by_side(vectors));
    } else if (input_.work == Work::eig) {
      const auto [values, vectors] = eig(batch_);
      general_ = {side_by_side(values), side_by_side(vectors)};
    } else if (input_.work == Work::svd) {
      const auto [u, s, vh] = svd(batch_);
      factors_ = {side_by_side(u), side_by_side(s), side_by_side(vh)};
    } else {
      const auto [q, r] = qr(batch_, input_.work == Work::qr ? QrMode::r : QrMode::reduced);
      factors_ = {.left = side_by_side(q), .right = side_by_side(r)};
    }
  }

  Accuracy worst(int threads, const std::function<Accuracy(Index)>& check_member) const {
    std::vector<std::future<Accuracy>> parts(threads);
    for (int thread = 0; thread < threads; ++thread) {
      parts[thread] = std::async(std::launch::async, [&, thread] {
        Accuracy part;
        for (Index k = thread; k < count_; k += threads) part = worse(part, check_member(k));
        return part;
      });
    }
    Accuracy all;
    for (auto& part : parts) all = worse(all, part.get());
    return all;
  }

  const Input<T>& input_;
  const Index count_;
  Batch<T> batch_;
  Factors<T> factors_;
  Eig<T> general_;
  std::vector<Eigh<T>> listed_;
};

/// The rival's loops and the checks bring threads of their own.
struct SerialBlas {
  explicit SerialBlas(int threads) : threads(threads) { openblas::set_threads(1); }
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas() { openblas::set_threads(std::max(threads, 1)); }

  int threads;
};

void time_fastest(const std::vector<Contender>& rivals, const Repeats& repeats, Result& result) {
  for (const Contender& rival : rivals) {
    const Timing timing = time_repeatedly(rival.solve, repeats);
    if (result.rival.timing && result.rival.timing->median_seconds <= timing.median_seconds) continue;
    result.rival = {timing};
    result.note = rival.name;
    // Spread out, so that a list's large members are among them.
    const Index step =
        result.row.work == Work::eigh_list ? (result.row.count + sample_size - 1) / sample_size : 1;
    for (Index k = 0; k < std::min(result.row.count, step * sample_size); k += step) {
      result.rival.accuracy = worse(result.rival.accuracy, rival.check(k));
    }
  }
}

}  // namespace

template <Scalar T>
void measure(const Platform& platform, const Repeats& all_repeats, Result& result) {
  const SerialBlas serial(platform.threads);
  const Repeats repeats = all_repeats.shared_among(platform.target == Target::both ? 3 : 2);
  const Input<T> input = make_input<T>(result.row, platform);
  Ours<T> ours(input);
  const TimedCall solve = [&](Stopwatch& watch) { ours.solve(watch); };
  reset_peak_memory();
  result.ours.timing = time_ours(solve, platform, repeats);
  result.report = last_report();
  result.extra_bytes = bytes_held(platform, &MemoryUsage::peak) - bytes_held(platform, &MemoryUsage::in_use);
  result.ours.accuracy = ours.check(static_cast<int>(system_info().cpus.size()));
  ours.forget();

  if (platform.target == Target::both) {
    time_each_alone(solve, platform, repeats, result);
  } else {
    time_fastest(rivals_of(input, platform), repeats, result);
  }
  result.failure = find_fault(result.row.work, result.ours.accuracy, result.rival.accuracy);
}

#define EIGENTILE_INSTANTIATE(T) template void measure<T>(const Platform&, const Repeats&, Result&);
EIGENTILE_FOR_EACH_SCALAR(EIGENTILE_INSTANTIATE)

}  // namespace eigentile::bench::batches

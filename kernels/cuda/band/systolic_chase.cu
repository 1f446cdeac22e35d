// Bulge chasing as a systolic array: block k of threads makes step k of every sweep.
//
// From one sweep to the next, a step's two 32 x 32 blocks move one row and one column down the band. So they
// stay in shared memory, and only their edges travel: a reflector goes down to the next step, and the row
// that leaves at the top goes up. One warp has the block beside the diagonal, and one the diagonal block. A
// lane holds a row to reflect from the right, and a column to reflect from the left, so that only norms are
// summed across lanes. Bound by the latency of a sweep's round trip between two neighbours, through L2.
#include "kernels/cuda/band/systolic_chase.hpp"
#include "kernels/cuda/band/warp_reflector.cuh"
#include "kernels/cuda/exchange.cuh"

namespace eigentile::kernels {
namespace {

constexpr int side = band_width;
constexpr int threads = 2 * warp_size;

/// What one step sends in one sweep. Even and odd sweeps have their own.
template <class T>
struct alignas(128) Messages {
  /// To be applied from the right by the next step.
  TaggedValue<T> reflector[side];
  /// The top row up to the diagonal, for the step before.
  TaggedValue<T> row[side + 1];
  /// Stays zero.
  TaggedValue<T> unused;
};

template <class T>
struct alignas(16) Vector {
  T at[side];

  __device__ void set(T entry) {
    __syncwarp();
    at[lane_id()] = entry;
    __syncwarp();
  }
};

template <class T>
struct Shared {
  /// Reflectors as they are stored: the one from the step before, and the step's own two.
  Vector<T> previous, left, right;
  Vector<T> w;
  /// A sweep finds its two blocks from row and column one on, and leaves them from row and column zero on.
  T window[side + 1][2 * side + 1];
};

/// The sum of x[i] v[i], or of x[i] conj(v[i]), for a stored reflector.
template <bool conjugated, class T>
__device__ __forceinline__ T dot(const T (&x)[side], const Vector<T>& v) {
  T sums[4] = {x[0]};
#pragma unroll
  for (int i = 1; i < side; ++i) sums[i % 4] += x[i] * (conjugated ? conjugate(v.at[i]) : v.at[i]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// x -= multiple v, or multiple conj(v).
template <bool conjugated, class T>
__device__ __forceinline__ void subtract(T (&x)[side], T multiple, const Vector<T>& v) {
  // Makes the compiler load v again: in the wider types it would spill to keep it.
  if constexpr (sizeof(T) > 4) __syncwarp();
  x[0] -= multiple;
#pragma unroll
  for (int i = 1; i < side; ++i) x[i] -= multiple * (conjugated ? conjugate(v.at[i]) : v.at[i]);
}

template <int stride, class T>
__device__ __forceinline__ void load(T (&x)[side], const T& first) {
  __syncwarp();
#pragma unroll
  for (int i = 0; i < side; ++i) x[i] = (&first)[i * stride];
  __syncwarp();
}

template <int stride, class T>
__device__ __forceinline__ void store(const T (&x)[side], T& first) {
#pragma unroll
  for (int i = 0; i < side; ++i) (&first)[i * stride] = x[i];
}

/// As __syncthreads, which the two warps may not call from different places.
__device__ void meet_other_warp() { asm volatile("bar.sync 1, %0;" ::"n"(threads) : "memory"); }

constexpr int along_row = 1;
constexpr int along_column = 2 * side + 1;

template <class T, Problem problem>
class Step {
 public:
  __device__ Step(ChaseWindow window, Band<T> band, Messages<T>* messages, Fault* fault)
      : window_(window), band_(band), messages_(messages + 2 * blockIdx.x), spin_limit_(fault) {}

  /// This step is part of the sweeps before this one.
  __device__ int end_sweep() const {
    return static_cast<int>(std::min(window_.sweeps.end, window_.order - first_row(0)));
  }

  __device__ void load_blocks() {
    const Index sweep = window_.sweeps.begin;
    const Index row = first_row(sweep) + lane_id();
#pragma unroll 8
    for (int j = warp_id(); j < 2 * side; j += 2) {
      const Index col = first_row(sweep) - side + j;
      T entry{};
      if (row < window_.order && col < window_.order && col >= sweep)
        entry = is_hermitian && col > row ? conjugate(band_entry(col, row)) : band_entry(row, col);
      shared().window[lane_id() + 1][j + 1] = is_hermitian && row == col ? T(real_part(entry)) : entry;
    }
  }

  /// For the windows that follow. It stores whole rows, which may hold the bulges of an earlier window.
  __device__ void store_blocks() {
    const Index first_col = first_row(window_.sweeps.end - 1) - side;
    const Index row = first_col + side + lane_id();
    for (Index col = row - (2 * side - 1) + warp_id(); col <= row + (is_hermitian ? 0 : side); col += 2) {
      const Index j = col - first_col;
      if (row < window_.order && col < window_.order && col >= window_.sweeps.end)
        band_entry(row, col) = j >= 0 && j < 2 * side ? shared().window[lane_id()][j] : T{};
    }
  }

  /// Both warps pass two barriers in a sweep: once its left reflector is known, and at its end.
  __device__ __forceinline__ void update_beside(int sweep, T* stored_reflector) {
    const int lane = lane_id();
    auto& window = shared().window;
    T x[side];
    load<along_row>(x, window[lane + 1][1]);
    const bool gets_new_row = sweep > window_.sweeps.begin && lane == side - 1;
#pragma unroll
    for (T& entry : x) entry = gets_new_row ? T{} : entry;
    TaggedValue<T> from_above, from_below;
    const bool waits_for_below = has_row_from_below(sweep);
    // Both loads are always made, so that they overlap. In place of a missing neighbour's stands an unused
    // slot.
    const TaggedValue<T>& above = is_first() ? unused() : sent_by(-1, sweep).reflector[lane];
    const TaggedValue<T>& below = waits_for_below ? sent_by(1, sweep - 1).row[0] : unused();
    const unsigned round_above = is_first() ? 0 : round(sweep);
    const unsigned round_below = waits_for_below ? round(sweep - 1) : 0;
    spin_limit_.wait_together([&] {
      from_above = above.fetch();
      from_below = below.fetch();
      return from_above.is_from(round_above) & from_below.is_from(round_below);
    });
    if (gets_new_row) x[side - 1] = from_below.value();
    shared().previous.set(from_above.value());

    // The first step has only the last of these columns.
    const T product = shared().previous.at[0] * dot<false>(x, shared().previous);
    const auto h = WarpReflector<T>::clearing(is_first() ? x[side - 1] : x[0] - product);
    if (is_hermitian) sent_by(0, sweep).reflector[lane].send(h.packed(), round(sweep));
    if (lane == 0) send_up(sweep, 0, T(h.beta));
    shared().left.set(h.packed());
    meet_other_warp();

    h.store(stored_reflector, window_.order - first_row(sweep));
    if (!is_first()) {
      subtract<true>(x, product, shared().previous);
      store<along_row>(x, window[lane][0]);
      load<along_column>(x, window[0][lane]);
      subtract<false>(x, conjugate(h.tau) * dot<true>(x, shared().left), shared().left);
      if (lane > 0) send_up(sweep, lane, x[0]);
      store<along_column>(x, window[0][lane]);
      __syncwarp();
      window[lane][0] = h.cleared();
    }
    meet_other_warp();
  }

  __device__ __forceinline__ void update_diagonal(int sweep, T* stored_reflector) {
    const int lane = lane_id();
    auto& window = shared().window;
    if (sweep > window_.sweeps.begin) {
      TaggedValue<T> from_below{};
      if (has_row_from_below(sweep)) {
        spin_limit_.wait_together([&] {
          from_below = sent_by(1, sweep - 1).row[lane + 1].fetch();
          return from_below.is_from(round(sweep - 1));
        });
      }
      if (lane < side - 1) window[lane + 1][2 * side] = is_hermitian ? conjugate(from_below.value()) : T{};
      window[side][side + 1 + lane] = from_below.value();
    }
    T x[side];
    is_hermitian ? load<along_row>(x, window[lane + 1][side + 1])
                 : load<along_column>(x, window[1][side + 1 + lane]);
    meet_other_warp();

    const Vector<T>& left = shared().left;
    const auto h = WarpReflector<T>::load(left.at);
    if constexpr (is_hermitian) {
      const T p = dot<false>(x, left);
      const T w = h.tau * p - squared_magnitude(h.tau) * warp_sum(real_part(conjugate(h.v) * p)) / 2 * h.v;
      subtract<true>(x, w, left);
      shared().w.set(conjugate(w));
#pragma unroll
      for (int j = 0; j < side; ++j) x[j] -= h.v * shared().w.at[j];
      if (lane == 0) send_up(sweep, side, T(real_part(x[0])));
      store<along_row>(x, window[lane][side]);
      if constexpr (is_complex<T>) window[lane][side + lane].imag(0);
    } else {
      const T multiple = conjugate(h.tau) * dot<true>(x, left);
      const auto g = WarpReflector<T>::clearing(conjugate(x[0] - multiple));
      sent_by(0, sweep).reflector[lane].send(g.packed(), round(sweep));
      if (lane == 0) send_up(sweep, side, T(g.beta));
      g.store(stored_reflector, window_.order - first_row(sweep));
      shared().right.set(g.packed());
      subtract<false>(x, multiple, left);
      store<along_column>(x, window[0][side + lane]);
      load<along_row>(x, window[lane][side]);
      subtract<true>(x, g.tau * dot<false>(x, shared().right), shared().right);
      store<along_row>(x, window[lane][side]);
      __syncwarp();
      window[0][side + lane] = g.cleared();
    }
    meet_other_warp();
  }

  __device__ static Index first_row(Index sweep) { return sweep + 1 + Index{blockIdx.x} * side; }

 private:
  static constexpr bool is_hermitian = problem == Problem::tridiagonal;

  __device__ static Shared<T>& shared() { return shared_instance<Shared<T>>(); }
  __device__ static bool is_first() { return blockIdx.x == 0; }
  __device__ static unsigned round(int sweep) { return sweep + 1; }

  __device__ Messages<T>& sent_by(int neighbour, int sweep) const {
    return messages_[2 * neighbour + sweep % 2];
  }
  __device__ const TaggedValue<T>& unused() const { return messages_->unused; }
  __device__ bool has_row_from_below(int sweep) const {
    return sweep > window_.sweeps.begin && first_row(sweep) + side <= window_.order;
  }
  __device__ T& band_entry(Index row, Index col) const { return band_.block(row, col, 1, 1)(0, 0); }

  /// The first step's top row is part of the result.
  __device__ void send_up(int sweep, int position, T entry) const {
    if (is_first()) {
      band_entry(sweep + 1, position == side ? sweep + 1 : sweep) = entry;
    } else {
      sent_by(0, sweep).row[position].send(entry, round(sweep));
    }
  }

  const ChaseWindow window_;
  const Band<T> band_;
  Messages<T>* const messages_;
  SpinLimit spin_limit_;
};

template <class T, Problem problem>
__global__ __launch_bounds__(threads, sizeof(T) > 8
                                          ? 4
                                          : 6) void systolic_kernel(MemberOffsets offsets, ChaseWindow window,
                                                                    Band<T> band, Tile<T> left, Tile<T> right,
                                                                    Messages<T>* messages, Fault* fault) {
  offsets.apply(window, band, left, right, messages, fault);
  Step<T, problem> step(window, band, messages, fault);
  step.load_blocks();
  __syncthreads();
  const int first = static_cast<int>(window.sweeps.begin);
  const int end = step.end_sweep();
  for (int sweep = first; sweep < end; ++sweep) {
    if (warp_id() == 0) {
      step.update_beside(sweep, &left(step.first_row(sweep), sweep - first));
    } else {
      step.update_diagonal(sweep, &right(step.first_row(sweep), sweep - first));
    }
  }
  if (end == window.sweeps.end) step.store_blocks();
}

}  // namespace

template <class T>
bool try_systolic_chase(const CudaContext& context, ChaseWindow window, Tile<T> band, Tile<T> left,
                        Tile<T> right) {
  using N = Native<T>;
  const auto steps_in = [&](Index sweep) { return ceil_div(window.order - 1 - sweep, band_width); };
  const Index steps = steps_in(window.sweeps.begin);
  const Index last = window.sweeps.end - 1;
  const auto kernel = window.problem == Problem::tridiagonal ? systolic_kernel<N, Problem::tridiagonal>
                                                             : systolic_kernel<N, Problem::bidiagonal>;
  if (window.steps.begin > 0 || window.steps_of(last).end < steps_in(last) ||
      steps > Index{resident_blocks(kernel, threads)} * context.limits().multiprocessors) {
    return false;
  }
  launch(context, kernel, {steps, threads, 0, true}, window, {native(band), window.columns().begin},
         native(left), native(right), zeroed_scratch<Messages<N>>(context, 2 * steps), context.fault());
  return true;
}

#define INSTANTIATE(T) \
  template bool try_systolic_chase<T>(const CudaContext&, ChaseWindow, Tile<T>, Tile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels

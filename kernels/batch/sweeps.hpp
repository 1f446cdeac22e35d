// Implicit QR on a symmetric tridiagonal or an upper bidiagonal matrix, by one thread, which logs its
// rotations. Bound by the latency of one rotation after another.
//
// The matrix is taken one unreduced block at a time, from the bottom. A block whose values are all of much
// the same size is deflated against its norm. Any other is graded: it is swept from its large end, and split
// only where that is harmless to its smallest value, until what is left is no longer graded.
#pragma once

#include "kernels/batch/line.hpp"
#include "kernels/safe_range.hpp"
#include "kernels/spectrum/problem.hpp"

namespace eigentile::kernels::batch {

/// Columns x and y become c x + s y and c y - s x. A log is a series of sweeps, each headed by its first
/// column in `c` and its length in `s`. A negative length goes towards column zero, and a zero ends the log.
template <class R>
struct alignas(2 * sizeof(R)) Rotation {
  R c;
  R s;
};

/// Writes such a log, unless it is null.
template <class R>
struct RotationLog {
  Rotation<R>* next;

  constexpr bool takes_room() const { return next != nullptr; }
  constexpr void begin_sweep(int first, int length) { add({static_cast<R>(first), static_cast<R>(length)}); }
  constexpr void add(Rotation<R> rotation) {
    if (next != nullptr) *next++ = rotation;
  }
};

struct Progress {
  /// The order of the leading part that is not diagonal yet. Zero for a member that is not finite.
  int open;
  int sweeps;
  /// The sweeps since the last deflation.
  int stalled;
  /// From `load`.
  int exponent;
};

template <class R>
struct Givens : Rotation<R> {
  /// What (x, y) becomes: (r, 0).
  R r;
};

/// A block is graded if its values differ by this many times its order, which a Gaussian's seldom do.
inline constexpr int graded_spread = 64;

template <class R>
EIGENTILE_HOST_DEVICE R inverse_root(R x) {
#ifdef __CUDA_ARCH__
  // The hardware's estimate is biased, which thousands of rotations would add up.
  const R estimate = rsqrt(x);
  return std::fma(std::fma(-x * estimate, estimate, R(1)), estimate / 2, estimate);
#else
  return 1 / std::sqrt(x);
#endif
}

template <class R>
EIGENTILE_HOST_DEVICE Givens<R> make_givens(R x, R y) {
  const auto in_range = [](R a, R b, R square) -> Givens<R> {
    const R inverse = inverse_root(square);
    return {{a * inverse, b * inverse}, square * inverse};
  };
  const R square = x * x + y * y;
  if (is_safe_square(square)) [[likely]]
    return in_range(x, y, square);
  if (y == 0) return {{1, 0}, x};
  const R factor = factor_for_squares(square);
  x *= factor;
  y *= factor;
  const Givens<R> scaled = in_range(x, y, x * x + y * y);
  return {scaled, scaled.r / factor};
}

/// A Log is given each side's rotations, as a RotationLog is.
template <class R, class Log = RotationLog<R>>
class Sweeps {
 public:
  /// `e` is as long as `d`, with a zero at the end, and the entry before its first can be read.
  EIGENTILE_HOST_DEVICE Sweeps(Problem problem, Line<R> d, Line<R> e, Log right, Log left)
      : problem_(problem), whole_d_(d), whole_e_(e), right_(right), left_(left) {}

  /// Until the matrix is diagonal, or logs with `room` entries are full. False if the bound on the sweeps is
  /// reached. There is one loop, so that the lanes of a warp take their sweeps together.
  EIGENTILE_HOST_DEVICE bool run(Progress& progress, Index room) {
    const int most_sweeps = sweeps_per_value * whole_d_.size;
    int sweeps = progress.sweeps;
    stalled_ = progress.stalled;
    open_ = oriented_from_ = progress.open;
    for (; sweeps <= most_sweeps && find_next_sweep(); ++sweeps, ++stalled_) {
      room -= last_ - first_ + 1;
      if (right_.takes_room() && room < 1) break;
      record_header(reversed_ ? open_ - 1 - first_ : begin_ + first_,
                    reversed_ ? first_ - last_ : last_ - first_);
      if (problem_ == Problem::tridiagonal) {
        tridiagonal_sweep();
      } else {
        bidiagonal_sweep();
      }
    }
    record_header(0, 0);
    progress.open = sweeps <= most_sweeps ? open_ : 0;
    progress.sweeps = sweeps;
    progress.stalled = stalled_;
    return sweeps <= most_sweeps;
  }

 private:
  static constexpr int sweeps_per_value = 30;
  static constexpr R roundoff = std::numeric_limits<R>::epsilon() / 2;
  static constexpr R least = std::numeric_limits<R>::min();

  /// False once the matrix is diagonal.
  EIGENTILE_HOST_DEVICE bool find_next_sweep() {
    if (graded_) choose_block();
    while (!graded_) {
      // In a cluster, a sweep's own rounding errors can keep an entry just over the tolerance.
      for (; last_ > 0 && std::abs(e_[last_ - 1]) <= tolerance_ * R(std::clamp(stalled_ - 3, 1, 16));
           --last_) {
        e_[last_ - 1] = 0;
        stalled_ = 0;
      }
      if (last_ > 0) {
        if (first_ >= last_) first_ = first_of_unreduced();
        break;
      }
      open_ = begin_;
      if (open_ <= 1) return false;
      choose_block();
    }
    return true;
  }

  /// Takes the unreduced block that ends at `open_`.
  EIGENTILE_HOST_DEVICE void choose_block() {
    const Line<R> d = whole_d_;
    const Line<R> e = whole_e_;
    int begin = open_ - 1;
    R largest = std::abs(d[begin]);
    // Estimates of the smallest value: of the whole block, and of its rows from `begin` on.
    R smallest = std::numeric_limits<R>::max();
    R local = largest;
    for (; begin > 0; --begin) {
      const R link = std::abs(e[begin - 1]);
      const R above = std::abs(d[begin - 1]);
      const bool tridiagonal = problem_ == Problem::tridiagonal;
      if (link < least ||
          (tridiagonal ? splits(above, link, d[begin], roundoff) : link <= roundoff * local)) {
        e[begin - 1] = 0;
        break;
      }
      largest = std::fmax(largest, std::fmax(above, link));
      smallest = std::fmin(smallest, tridiagonal ? local + link : local);
      // For a bidiagonal matrix, Demmel and Kahan's recurrence.
      local = tridiagonal ? above + link : above * (local / (local + link));
    }
    smallest = std::fmin(smallest, local);

    const int size = open_ - begin;
    if (d_.size > 0 && (size != d_.size || begin != begin_)) stalled_ = 0;
    // Only a block that shares no row with the one before may turn round, or it might never converge.
    if (size > 1 && open_ <= oriented_from_) {
      const auto end_size = [&](int row, int link) { return std::abs(d[row]) + std::abs(e[link]); };
      reversed_ = end_size(open_ - 1, open_ - 2) > 16 * end_size(begin, begin);
      oriented_from_ = begin;
    }
    begin_ = begin;
    d_ = reversed_ ? d.part(begin, size).reversed() : d.part(begin, size);
    e_ = reversed_ ? e.part(begin, size - 1).reversed() : e.part(begin, size - 1);
    first_ = 0;
    last_ = size - 1;
    // Shifts can fail to get through a tridiagonal matrix that is small in the middle.
    graded_ = size > 1 && largest > R(graded_spread * size) * smallest &&
              (problem_ == Problem::bidiagonal || stalled_ < sweeps_per_value / 2);
    if (!graded_) stalled_ = 0;
    tolerance_ = std::fmax(largest * roundoff, least);
    unit_ = std::ldexp(R(1), -std::ilogb(std::fmax(largest, least)));
  }

  EIGENTILE_HOST_DEVICE bool negligible(R x) const { return std::abs(x) <= tolerance_; }

  EIGENTILE_HOST_DEVICE int first_of_unreduced() const {
    int first = last_ - 1;
    while (first > 0 && !negligible(e_[first - 1])) --first;
    return first;
  }

  EIGENTILE_HOST_DEVICE void record_header(int first, int length) {
    right_.begin_sweep(first, length);
    left_.begin_sweep(first, length);
  }
  /// A bidiagonal matrix that is turned round is transposed too.
  EIGENTILE_HOST_DEVICE void record_pair(Rotation<R> right, Rotation<R> left) {
    right_.add(reversed_ ? left : right);
    left_.add(reversed_ ? right : left);
  }

  // A sweep moves `first_` to where the rows that end at `last_` are now split off, unless that is at
  // `last_`.

  /// With Wilkinson's shift.
  EIGENTILE_HOST_DEVICE void tridiagonal_sweep() {
    const int first = first_;
    const R ratio = (d_[last_ - 1] - d_[last_]) / (2 * e_[last_ - 1]);
    const R shift = d_[last_] - e_[last_ - 1] / (ratio + std::copysign(std::sqrt(ratio * ratio + 1), ratio));
    R diagonal = d_[first];
    R beside = e_[first];
    R x = diagonal - shift;
    R bulge = beside;
    for (int k = first; k < last_; ++k) {
      const R next_diagonal = d_[k + 1];
      const R next_beside = e_[k + 1];
      const Givens<R> g = make_givens(x, bulge);
      right_.add(g);
      if (k > first) e_[k - 1] = g.r;
      if (k > first && negligible(g.r)) first_ = k;
      const R t = g.s * (next_diagonal - diagonal) + 2 * g.c * beside;
      d_[k] = diagonal + g.s * t;
      diagonal = next_diagonal - g.s * t;
      x = g.c * t - beside;
      bulge = g.s * next_beside;
      beside = g.c * next_beside;
    }
    d_[last_] = diagonal;
    e_[last_ - 1] = x;
  }

  EIGENTILE_HOST_DEVICE void bidiagonal_sweep() {
    graded_ ? zero_shift_sweep() : shifted_sweep();
    first_ = first_of_unreduced();
  }

  /// Demmel and Kahan's form has no subtraction, so every entry keeps its relative accuracy. It also moves a
  /// zero on the diagonal to the end, and splits it off.
  EIGENTILE_HOST_DEVICE void zero_shift_sweep() {
    Givens<R> right{{1, 0}, 0};
    Givens<R> left{{1, 0}, 0};
    for (int k = first_; k < last_; ++k) {
      right = make_givens(d_[k] * right.c, e_[k]);
      if (k > first_) e_[k - 1] = left.s * right.r;
      left = make_givens(left.c * right.r, d_[k + 1] * right.s);
      d_[k] = left.r;
      record_pair(right, left);
    }
    const R corner = d_[last_] * right.c;
    d_[last_] = corner * left.c;
    e_[last_ - 1] = corner * left.s;
  }

  /// The shift is the smaller singular value of the last two rows.
  EIGENTILE_HOST_DEVICE void shifted_sweep() {
    const R upper = std::abs(d_[last_ - 1]) * unit_;
    const R lower = std::abs(d_[last_]) * unit_;
    const R coupling = squared_magnitude(e_[last_ - 1] * unit_);
    const R shift = 2 * upper * lower /
                    (std::sqrt((upper + lower) * (upper + lower) + coupling) +
                     std::sqrt((upper - lower) * (upper - lower) + coupling));
    R diagonal = d_[first_];
    R beside = e_[first_];
    R x = (std::abs(diagonal) * unit_ - shift) * (std::abs(diagonal) * unit_ + shift);
    R bulge = (diagonal * unit_) * (beside * unit_);
    for (int k = first_; k < last_; ++k) {
      const R next_diagonal = d_[k + 1];
      const R next_beside = e_[k + 1];
      const Givens<R> right = make_givens(x, bulge);
      if (k > first_) e_[k - 1] = right.r;
      const Givens<R> left = make_givens(right.c * diagonal + right.s * beside, right.s * next_diagonal);
      record_pair(right, left);
      d_[k] = left.r;
      const R above = right.c * beside - right.s * diagonal;
      const R below = right.c * next_diagonal;
      x = left.c * above + left.s * below;
      diagonal = left.c * below - left.s * above;
      bulge = left.s * next_beside;
      beside = left.c * next_beside;
    }
    d_[last_] = diagonal;
    e_[last_ - 1] = x;
  }

  Problem problem_;
  Line<R> whole_d_;
  Line<R> whole_e_;
  Log right_;
  Log left_;
  /// The block is the rows from `begin_` up to `open_`, and `reversed_` holds for all from `oriented_from_`
  /// on.
  int begin_ = 0;
  int open_ = 0;
  int oriented_from_ = 0;
  bool reversed_ = false;
  /// A graded block is chosen anew after each sweep.
  bool graded_ = true;
  /// The block in the direction of its sweeps, and the rows of it that the next one takes.
  Line<R> d_{};
  Line<R> e_{};
  int first_ = 0;
  int last_ = 0;
  int stalled_ = 0;
  R tolerance_ = 0;
  /// Brings the block's entries near one.
  R unit_ = 0;
};

}  // namespace eigentile::kernels::batch

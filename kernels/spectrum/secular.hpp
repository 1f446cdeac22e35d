// One node's secular equation, its weights and its vectors, for the host and for a GPU.
//
// A Team works on one root or vector: a single thread on the host, some threads on a GPU. It provides
//   int lanes: how many partial sums it keeps;
//   Pair<R> sum(begin, end, term), R product(begin, end, factor): every member gets the result;
//   void for_each(begin, end, action): the members share the indices, and then meet;
//   bool leads(): true for one member.
#pragma once

#include "kernels/arithmetic.hpp"
#include "kernels/spectrum/merge.hpp"

namespace eigentile::kernels {

template <class R>
struct Pair {
  R first = 0;
  R second = 0;
};

/// a / b, without the branches of a GPU's division in fp32. If `rough`, it may be off by two units in the
/// last place.
template <bool rough = false, class R>
EIGENTILE_HOST_DEVICE R quotient_of(R a, R b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<R, float>) {
    const float estimate = __fdividef(a, b);
    return rough ? estimate : estimate + __fdividef(a - estimate * b, b);
  }
#endif
  return a / b;
}

template <class R>
class SecularEquation {
 public:
  constexpr SecularEquation(const Level& level, Node node, const Equations<R>& equations)
      : poles_(&equations.poles(node.begin, 0)),
        weights_(&equations.poles(node.begin, 1)),
        live_(equations.deflation[node.begin].live),
        exponent_(equations.deflation[node.begin].exponent),
        squared_(level.problem == Problem::bidiagonal ? 1 : 0) {}

  constexpr int live() const { return live_; }
  constexpr R pole(int j) const { return poles_[j]; }

  /// Pole j minus pole i. Branch-free, so that the host's loops vectorise.
  constexpr R gap(int j, int i) const {
    return (poles_[j] - poles_[i]) * (squared_ * (poles_[j] + poles_[i]) + (1 - squared_));
  }
  constexpr R distance(int j, Root<R> root) const { return gap(j, root.origin) - root.offset; }

  EIGENTILE_HOST_DEVICE R value_of(Root<R> root) const {
    const R origin = poles_[root.origin];
    return std::ldexp(squared_ != 0 ? std::sqrt(origin * origin + root.offset) : origin + root.offset,
                      exponent_);
  }

  /// The root above pole i. Each step solves a model with two poles that matches the value and the slope,
  /// inside a bracket that bisection falls back on.
  template <class Team>
  EIGENTILE_HOST_DEVICE Root<R> solve(const Team& team, int i) const {
    constexpr int max_iterations = 400;
    constexpr R epsilon = std::numeric_limits<R>::epsilon();
    if (live_ == 1) return {weights_[0] * weights_[0], 0};
    const bool last = i == live_ - 1;
    const int lower = last ? i - 1 : i;
    const R span =
        last ? team.sum(0, live_, [&](int j) { return Pair<R>{weights_[j] * weights_[j], 0}; }).first *
                   (1 + 8 * epsilon)
             : gap(i + 1, i);

    Root<R> root{span / 2, i};
    Pair<R> bracket{0, span};
    R previous = 0;
    bool exact_nearest_weight = false;
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
      const Pair<R> below = terms(team, 0, lower + 1, root);
      const Pair<R> above = terms(team, lower + 1, live_, root);
      const R value = 1 + below.first + above.first;
      if (iteration == 0 && !last && value < 0) {
        root = {-span / 2, i + 1};
        bracket = {-span, 0};
      }
      if (!(std::abs(value) > 2 * epsilon * (1 + std::abs(below.first) + std::abs(above.first)))) break;
      (value < 0 ? bracket.first : bracket.second) = root.offset;

      // Each way of sharing the slope between the model's poles is slow where the other is fast.
      if (value * previous > 0 && std::abs(value) > std::abs(previous) / 10) exact_nearest_weight ^= true;
      previous = value;
      R next = model_root(lower, last, root, value, {below.second, above.second}, exact_nearest_weight);
      if (std::abs(next - root.offset) <= epsilon * std::abs(root.offset)) break;
      if (!(bracket.first < next && next < bracket.second)) next = (bracket.first + bracket.second) / 2;
      if (next == bracket.first || next == bracket.second) break;
      root.offset = next;
    }
    return root;
  }

  /// Gu and Eisenstat's weight j, from all the roots.
  template <class Team>
  EIGENTILE_HOST_DEVICE R refitted_weight(const Team& team, int j, const Root<R>* roots) const {
    const auto ratio = [&](int i) { return quotient_of(distance(j, roots[i]), gap(j, i)); };
    const R square = -distance(j, roots[j]) * team.product(0, j, ratio) * team.product(j + 1, live_, ratio);
    return std::copysign(std::sqrt(std::abs(square)), weights_[j]);
  }

 private:
  /// The sum of some terms, and of their slopes.
  template <class Team>
  EIGENTILE_HOST_DEVICE Pair<R> terms(const Team& team, int begin, int end, Root<R> root) const {
    return team.sum(begin, end, [&](int j) {
      const R quotient = quotient_of<true>(weights_[j], distance(j, root));
      return Pair<R>{weights_[j] * quotient, quotient * quotient};
    });
  }

  /// The root of c + s / (p - x) + t / (q - x), where p and q are the poles `lower` and `lower + 1`.
  /// One of them is the origin, so a root very near it loses nothing to cancellation.
  EIGENTILE_HOST_DEVICE R model_root(int lower, bool last, Root<R> root, R value, Pair<R> slopes,
                                     bool exact_nearest_weight) const {
    const R p = gap(lower, root.origin);
    const R q = gap(lower + 1, root.origin);
    if (exact_nearest_weight) {
      const R quotient = weights_[root.origin] / root.offset;
      const R own = quotient * quotient;
      const R rest = std::fmax(slopes.first + slopes.second - own, R(0));
      slopes = root.origin == lower ? Pair<R>{own, rest} : Pair<R>{rest, own};
    }
    const R to_p = p - root.offset;
    const R to_q = q - root.offset;
    const R s = to_p * to_p * slopes.first;
    const R t = to_q * to_q * slopes.second;
    const R c = value - to_p * slopes.first - to_q * slopes.second;
    const R a = c * (p + q) + s + t;
    const R b = s * q + t * p;
    const R radical = std::copysign(std::sqrt(std::abs(a * a - 4 * b * c)), R(last ? -1 : 1));
    return a * radical > 0 ? 2 * b / (a + radical) : (a - radical) / (2 * c);
  }

  const R* poles_;
  const R* weights_;
  int live_;
  int exponent_;
  R squared_;
};

template <class Team, class R>
EIGENTILE_HOST_DEVICE void solve_position(const Team& team, const Level& level, Index position,
                                          const Equations<R>& equations, Root<R>& root, R& value) {
  const Node node = level.node_at(position);
  const SecularEquation<R> equation(level, node, equations);
  const int i = static_cast<int>(position - node.begin);
  const Root<R> found = i < equation.live() ? equation.solve(team, i) : Root<R>{0, i};
  if (!team.leads()) return;
  root = found;
  value = i < equation.live() ? equation.value_of(found) : equation.pole(i);
}

template <class Team, class R>
EIGENTILE_HOST_DEVICE void refit_position(const Team& team, const Level& level, Index position,
                                          const Equations<R>& equations, Tile<const Root<R>> roots,
                                          R& weight) {
  const Node node = level.node_at(position);
  const SecularEquation<R> equation(level, node, equations);
  const int j = static_cast<int>(position - node.begin);
  const R refitted = j < equation.live() ? equation.refitted_weight(team, j, &roots[node.begin]) : 0;
  if (team.leads()) weight = refitted;
}

/// `column` is a pointer, or anything else with subscripts.
template <class Team, class R, class Column>
EIGENTILE_HOST_DEVICE void coefficients_at(const Team& team, const Level& level, Index position, Side side,
                                           const Solution<R>& solution, Column column) {
  const Node node = level.node_at(position);
  const SecularEquation<R> equation(level, node, solution.equations);
  const Deflation<R>* records = &solution.equations.deflation[node.begin];
  const R* weights = &solution.weights[node.begin];
  const bool left_singular = level.problem == Problem::bidiagonal && side == Side::left;
  const int i = static_cast<int>(position - node.begin);

  team.for_each(0, static_cast<int>(node.size()), [&](int j) { column[j] = 0; });
  if (i < equation.live()) {
    const Root<R> root = solution.roots[position];
    // A left singular vector has -1 where the pole is zero.
    const int first = left_singular ? 1 : 0;
    const R times_pole = first;
    const auto entry = [&](int j) {
      return quotient_of(weights[j] * (times_pole * equation.pole(j) + (1 - times_pole)),
                         equation.distance(j, root));
    };
    // Keeps the squares in range.
    const R unit = 1 / std::fmax(times_pole, std::abs(entry(root.origin)));
    // In runs, or the squares that follow the largest would be too small to count.
    constexpr int run = 128 * Team::lanes;
    R square = times_pole * unit * unit;
    for (int begin = first; begin < equation.live(); begin += run) {
      square += team.sum(begin, std::min(begin + run, equation.live()),
                         [&](int j) { return Pair<R>{squared_magnitude(entry(j) * unit), 0}; })
                    .first;
    }
    const R scale = unit / std::sqrt(square);
    team.for_each(0, equation.live(),
                  [&](int j) { column[records[j].source] = j < first ? -scale : entry(j) * scale; });
  } else if (team.leads()) {
    column[records[i].source] = 1;
  }

  if (!team.leads()) return;
  // A bidiagonal node's first rotation is that of the null vectors, which have no left partners.
  for (int k = records[0].rotations - 1; k >= (left_singular ? 1 : 0); --k) {
    const Deflation<R>& rotation = records[k];
    const R from = column[rotation.from];
    const R into = column[rotation.into];
    column[rotation.into] = rotation.cosine * into - rotation.sine * from;
    column[rotation.from] = rotation.sine * into + rotation.cosine * from;
  }
}

}  // namespace eigentile::kernels

// One node's secular equation, its weights and its vectors, for the host and for a GPU.
//
// A Team works on one root or vector: a single thread on the host, a warp on a GPU. It provides
//   Pair sum(begin, end, term), double product(begin, end, factor): every member gets the result;
//   void for_each(begin, end, action): the members share the indices, and then meet;
//   bool leads(): true for one member.
#pragma once

#include "kernels/arithmetic.hpp"
#include "kernels/spectrum/merge.hpp"

namespace eigentile::kernels {

struct Pair {
  double first = 0;
  double second = 0;
};

class SecularEquation {
 public:
  constexpr SecularEquation(const Level& level, Node node, const Equations& equations)
      : poles_(&equations.poles(node.begin, 0)),
        weights_(&equations.poles(node.begin, 1)),
        live_(equations.deflation[node.begin].live),
        exponent_(equations.deflation[node.begin].exponent),
        squared_(level.problem == Problem::bidiagonal ? 1 : 0) {}

  constexpr int live() const { return live_; }
  constexpr double pole(int j) const { return poles_[j]; }

  /// Pole j minus pole i. Branch-free, so that the host's loops vectorise.
  constexpr double gap(int j, Index i) const {
    return (poles_[j] - poles_[i]) * (squared_ * (poles_[j] + poles_[i]) + (1 - squared_));
  }
  constexpr double distance(int j, Root root) const { return gap(j, root.origin) - root.offset; }

  EIGENTILE_HOST_DEVICE double value_of(Root root) const {
    const double origin = poles_[root.origin];
    return std::ldexp(squared_ != 0 ? std::sqrt(origin * origin + root.offset) : origin + root.offset,
                      exponent_);
  }

  /// The root above pole i. Each step solves a model with two poles that matches the value and the slope,
  /// inside a bracket that bisection falls back on.
  template <class Team>
  EIGENTILE_HOST_DEVICE Root solve(const Team& team, int i) const {
    constexpr int max_iterations = 400;
    constexpr double epsilon = std::numeric_limits<double>::epsilon();
    if (live_ == 1) return {weights_[0] * weights_[0], 0};
    const bool last = i == live_ - 1;
    const int lower = last ? i - 1 : i;
    const double span =
        last ? team.sum(0, live_, [&](int j) { return Pair{weights_[j] * weights_[j], 0}; }).first *
                   (1 + 8 * epsilon)
             : gap(i + 1, i);

    Root root{span / 2, i};
    Pair bracket{0, span};
    double previous = 0;
    bool exact_nearest_weight = false;
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
      const Pair below = terms(team, 0, lower + 1, root);
      const Pair above = terms(team, lower + 1, live_, root);
      const double value = 1 + below.first + above.first;
      if (iteration == 0 && !last && value < 0) {
        root = {-span / 2, i + 1};
        bracket = {-span, 0};
      }
      if (!(std::abs(value) > 2 * epsilon * (1 + std::abs(below.first) + std::abs(above.first)))) break;
      (value < 0 ? bracket.first : bracket.second) = root.offset;

      // Each way of sharing the slope between the model's poles is slow where the other is fast.
      if (value * previous > 0 && std::abs(value) > std::abs(previous) / 10) exact_nearest_weight ^= true;
      previous = value;
      double next = model_root(lower, last, root, value, {below.second, above.second}, exact_nearest_weight);
      if (std::abs(next - root.offset) <= epsilon * std::abs(root.offset)) break;
      if (!(bracket.first < next && next < bracket.second)) next = (bracket.first + bracket.second) / 2;
      if (next == bracket.first || next == bracket.second) break;
      root.offset = next;
    }
    return root;
  }

  /// Gu and Eisenstat's weight j, from all the roots.
  template <class Team>
  EIGENTILE_HOST_DEVICE double refitted_weight(const Team& team, int j, const Root* roots) const {
    const auto ratio = [&](int i) { return distance(j, roots[i]) / gap(j, i); };
    const double square =
        -distance(j, roots[j]) * team.product(0, j, ratio) * team.product(j + 1, live_, ratio);
    return std::copysign(std::sqrt(std::abs(square)), weights_[j]);
  }

 private:
  /// The sum of some terms, and of their slopes.
  template <class Team>
  EIGENTILE_HOST_DEVICE Pair terms(const Team& team, int begin, int end, Root root) const {
    return team.sum(begin, end, [&](int j) {
      const double quotient = weights_[j] / distance(j, root);
      return Pair{weights_[j] * quotient, quotient * quotient};
    });
  }

  /// The root of c + s / (p - x) + t / (q - x), where p and q are the poles `lower` and `lower + 1`.
  /// One of them is the origin, so a root very near it loses nothing to cancellation.
  EIGENTILE_HOST_DEVICE double model_root(int lower, bool last, Root root, double value, Pair slopes,
                                          bool exact_nearest_weight) const {
    const double p = gap(lower, root.origin);
    const double q = gap(lower + 1, root.origin);
    if (exact_nearest_weight) {
      const double quotient = weights_[root.origin] / root.offset;
      const double own = quotient * quotient;
      const double rest = std::fmax(slopes.first + slopes.second - own, 0.0);
      slopes = root.origin == lower ? Pair{own, rest} : Pair{rest, own};
    }
    const double to_p = p - root.offset;
    const double to_q = q - root.offset;
    const double s = to_p * to_p * slopes.first;
    const double t = to_q * to_q * slopes.second;
    const double c = value - to_p * slopes.first - to_q * slopes.second;
    const double a = c * (p + q) + s + t;
    const double b = s * q + t * p;
    const double radical = std::copysign(std::sqrt(std::abs(a * a - 4 * b * c)), last ? -1.0 : 1.0);
    return a * radical > 0 ? 2 * b / (a + radical) : (a - radical) / (2 * c);
  }

  const double* poles_;
  const double* weights_;
  int live_;
  int exponent_;
  double squared_;
};

template <class Team>
EIGENTILE_HOST_DEVICE void solve_position(const Team& team, const Level& level, Index position,
                                          const Equations& equations, Root& root, double& value) {
  const Node node = level.node_at(position);
  const SecularEquation equation(level, node, equations);
  const int i = static_cast<int>(position - node.begin);
  const Root found = i < equation.live() ? equation.solve(team, i) : Root{0, i};
  if (!team.leads()) return;
  root = found;
  value = i < equation.live() ? equation.value_of(found) : equation.pole(i);
}

template <class Team>
EIGENTILE_HOST_DEVICE void refit_position(const Team& team, const Level& level, Index position,
                                          const Equations& equations, ConstTile<Root> roots, double& weight) {
  const Node node = level.node_at(position);
  const SecularEquation equation(level, node, equations);
  const int j = static_cast<int>(position - node.begin);
  const double refitted = j < equation.live() ? equation.refitted_weight(team, j, &roots[node.begin]) : 0;
  if (team.leads()) weight = refitted;
}

template <class Team, class R>
EIGENTILE_HOST_DEVICE void coefficients_at(const Team& team, const Level& level, Index position, Side side,
                                           const Solution& solution, R* column) {
  const Node node = level.node_at(position);
  const SecularEquation equation(level, node, solution.equations);
  const Deflation* records = &solution.equations.deflation[node.begin];
  const double* weights = &solution.weights[node.begin];
  const bool left_singular = level.problem == Problem::bidiagonal && side == Side::left;
  const int i = static_cast<int>(position - node.begin);

  team.for_each(0, static_cast<int>(node.size()), [&](int j) { column[j] = 0; });
  if (i < equation.live()) {
    const Root root = solution.roots[position];
    // A left singular vector has -1 where the pole is zero.
    const int first = left_singular ? 1 : 0;
    const double times_pole = first;
    const auto entry = [&](int j) {
      return weights[j] * (times_pole * equation.pole(j) + (1 - times_pole)) / equation.distance(j, root);
    };
    const Pair square =
        team.sum(first, equation.live(), [&](int j) { return Pair{squared_magnitude(entry(j)), 0}; });
    const double scale = 1 / std::sqrt(first + square.first);
    team.for_each(0, equation.live(), [&](int j) {
      column[records[j].source] = static_cast<R>(j < first ? -scale : entry(j) * scale);
    });
  } else if (team.leads()) {
    column[records[i].source] = 1;
  }

  if (!team.leads()) return;
  // A bidiagonal node's first rotation is that of the null vectors, which have no left partners.
  for (int k = records[0].rotations - 1; k >= (left_singular ? 1 : 0); --k) {
    const Deflation& rotation = records[k];
    const double from = column[rotation.from];
    const double into = column[rotation.into];
    column[rotation.into] = static_cast<R>(rotation.cosine * into - rotation.sine * from);
    column[rotation.from] = static_cast<R>(rotation.sine * into + rotation.cosine * from);
  }
}

}  // namespace eigentile::kernels

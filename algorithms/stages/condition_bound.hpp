// Shows that a triangular matrix is well conditioned at a small part of the cost of its singular values.
//
// q steps of the power method stretch a probe g to at least s^q |v^H g|, where s is the largest singular
// value and v its vector. For uniform entries, |v^H g| < t with a probability of at most 2 t (from Ball's
// bound on the sections of a cube). So the longest of many probes bounds s from above, and ever more tightly.
#pragma once

#include <cmath>

#include "algorithms/graph/source.hpp"
#include "algorithms/stages/tiled_blas.hpp"
#include "codelets/least_squares/fill_with_probes.hpp"
#include "codelets/least_squares/squared_column_norms.hpp"

namespace eigentile::algorithms {

/// Waits for the graph. Infinite if a column is not finite, or the operation has failed.
template <class T>
double largest_column_norm(GraphBuilder& graph, const Region<T>& a) {
  const TiledMatrix<Real<T>> squares = graph.workspace<Real<T>>(a.cols(), 1);
  for (const Range cols : split(a.cols(), graph.plan().uncut_columns)) {
    graph.submit<codelets::SquaredColumnNorms<T>>(a.col_block(cols), Region<double>{},
                                                  squares.row_block(cols));
  }
  const std::vector<Real<T>> found = graph.read_back(squares);
  return found.empty() ? kernels::infinity : std::sqrt(std::ranges::max(found));
}

/// The power method on a matrix or its inverse, which takes it and its adjoint in turn.
template <class T>
class PowerMethod {
 public:
  PowerMethod(GraphBuilder& graph, const Region<T>& r) : graph_(graph), r_(r), y_(new_probes()) {
    graph.submit<codelets::FillWithProbes<T>>(y_);
  }

  /// Each takes further steps, and bounds a 2-norm. An object serves only one of them.
  double bound_norm(int steps, double frobenius_norm) {
    // That is at most the root of the order times the norm. This keeps the norm's powers in range.
    const auto factor = static_cast<Real<T>>(std::pow(r_.rows(), 0.25) / frobenius_norm);
    for (Region<T> next = new_probes(); steps-- > 0; std::swap(y_, next))
      multiply(graph_, next_op(), r_, y_, next, factor);
    return bound() / factor;
  }
  double bound_norm_of_inverse(int steps) {
    while (steps-- > 0) substitute(graph_, next_op(), r_, y_);
    return bound();
  }

 private:
  // The probability of a bound that is too low is (2 t)^probes, under one in a billion.
  static constexpr Index probes = 32;
  static constexpr double t = 0.25;

  Region<T> new_probes() const { return graph_.workspace<T>(r_.rows(), probes, graph_.slabs()); }
  Op next_op() { return steps_++ % 2 == 0 ? Op::adjoint : Op::none; }
  double bound() const {
    // A shorter vector may have underflowed.
    const double least = std::sqrt(std::numeric_limits<Real<T>>::min());
    return std::pow(std::max(largest_column_norm(graph_, y_), least) / t, 1.0 / steps_);
  }

  GraphBuilder& graph_;
  Region<T> r_;
  Region<T> y_;
  int steps_ = 0;
};

/// For an upper triangle over zeros, whose longest column has a norm of one or more. False means only that
/// there is doubt, which begins at about half the limit. Waits for the graph.
template <class T>
bool is_surely_conditioned_below(GraphBuilder& graph, const Region<T>& r, double frobenius_norm,
                                 double limit) {
  PowerMethod<T> inverse(graph, r);
  double of_inverse = inverse.bound_norm_of_inverse(1);
  if (frobenius_norm * of_inverse < limit) return true;
  // Products are quicker than substitutions.
  PowerMethod<T> direct(graph, r);
  const double norm = std::min(frobenius_norm, direct.bound_norm(6, frobenius_norm));
  if (norm * of_inverse < limit) return true;
  of_inverse = inverse.bound_norm_of_inverse(3);
  return norm * of_inverse < limit ||
         (of_inverse < limit && direct.bound_norm(10, frobenius_norm) * of_inverse < limit);
}

}  // namespace eigentile::algorithms

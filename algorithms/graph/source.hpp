// Reading a solver's input, and copies between matrices.
#pragma once

#include "algorithms/graph/builder.hpp"
#include "algorithms/graph/checks.hpp"
#include "codelets/elementwise/copy.hpp"
#include "codelets/elementwise/fill.hpp"

namespace eigentile::algorithms {

using kernels::Part;

/// A region, read as it is stored or as its transpose, conjugate or adjoint.
template <class T>
struct Source {
  Region<T> stored;
  codelets::Orientation orientation{};

  Index rows() const { return orientation.transposed ? stored.cols() : stored.rows(); }
  Index cols() const { return orientation.transposed ? stored.rows() : stored.cols(); }
  Source block(Range rows, Range cols) const {
    return {orientation.transposed ? stored.block(cols, rows) : stored.block(rows, cols), orientation};
  }
  Source transposed() const { return {stored, {!orientation.transposed, orientation.conjugated}}; }
  Source adjoint(bool take = true) const {
    return {stored, {orientation.transposed != take, orientation.conjugated != take}};
  }
};

/// Of a matrix, for placement.
runtime::InputLocation location_of(const Array& input);

/// With no copy, unless neither stride is one or the rows or columns overlap.
template <class T>
Source<T> open(GraphBuilder& graph, const Array& input);

/// A 1 x 1 matrix: the divisor that brings an input to the safe range. Results are scaled back by it.
using Magnitude = Region<double>;

/// Checks that the source is finite, and finds its magnitude.
template <class T>
Magnitude measure(GraphBuilder& graph, const Source<T>& source, Part::Kind part = Part::Kind::all,
                  Index slab = 0);

/// Measures the source, and copies it divided by its magnitude. Of a Hermitian source it reads
/// the lower triangle, and writes the diagonal blocks of `slab` columns and all below them; for a plan by
/// columns, the rest too.
template <class T>
Magnitude load(GraphBuilder& graph, const Source<T>& source, const Region<T>& target,
               Part::Kind part = Part::Kind::all, Index slab = 0);

struct CopyOptions {
  Part part{};
  Magnitude divide_by{};
  Magnitude multiply_by{};
  bool critical = false;
};

/// As one task.
template <class S, class T>
void copy_block(GraphBuilder& graph, const Source<S>& source, const Region<T>& target,
                const CopyOptions& options = {}) {
  if (target.empty()) return;
  graph.submit_as<codelets::Copy<S, T>>(options.critical, source.stored, source.orientation, options.part,
                                        options.divide_by, options.multiply_by, target);
}

/// Calls `visit(rows, cols)` for each piece of the plan's slabs.
void for_each_slab(const GraphBuilder& graph, const auto& matrix, const auto& visit) {
  for (const Range cols : split(matrix.cols(), graph.plan().slab)) {
    for (const Range rows : split(matrix.rows(), graph.plan().domain)) visit(rows, cols);
  }
}

/// Slab by slab. The part is not `hermitian`.
template <class S, class T>
void copy(GraphBuilder& graph, const Source<S>& source, const Region<T>& target, CopyOptions options = {}) {
  const Index diagonal = options.part.diagonal;
  for_each_slab(graph, target, [&](Range rows, Range cols) {
    options.part.diagonal = diagonal + cols.begin - rows.begin;
    copy_block(graph, source.block(rows, cols), target.block(rows, cols), options);
  });
}

/// Zeros, and `diagonal` on the diagonal that meets the first column in row `first_row`.
template <class T>
void fill(GraphBuilder& graph, const Region<T>& target, std::type_identity_t<T> diagonal = {},
          Index first_row = 0) {
  for_each_slab(graph, target, [&](Range rows, Range cols) {
    graph.submit<codelets::Fill<T>>(target.block(rows, cols), diagonal, first_row + cols.begin - rows.begin);
  });
}

/// Eigenvalues or singular values as the caller gets them: scaled back, and in the input's precision.
template <class R>
void deliver_values(GraphBuilder& graph, const Region<double>& values, const Magnitude& magnitude,
                    const Region<R>& result) {
  copy_block(graph, Source<double>{values}, result, {.multiply_by = magnitude});
}

}  // namespace eigentile::algorithms

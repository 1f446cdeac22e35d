// The steps of one level of divide and conquer. Tiles hold the level's window, or, where they are written
// by a step that takes a range of `positions`, just that range.
#pragma once

#include <eigentile/blas.hpp>

#include "kernels/spectrum/merge_tree.hpp"

namespace eigentile::kernels {

/// Solves the leaves of one position each. `left` may be empty.
template <class R>
void tear(const CpuContext&, Level, ConstTile<double> diagonals, Tile<R> values, Tile<R> right, Tile<R> left);
template <class R>
void tear(const CudaContext&, Level, ConstTile<double> diagonals, Tile<R> values, Tile<R> right,
          Tile<R> left);

/// Sets up the secular equations from the halves' values and (right) vectors. For a level of one node, the
/// first half's last row and the second's first are enough.
template <class R>
void deflate(const CpuContext&, Level, ConstTile<double> diagonals, Tile<const R> vectors,
             ConstTile<R> values, Tile<R> poles, Tile<Deflation<R>> deflation);
template <class R>
void deflate(const CudaContext&, Level, ConstTile<double> diagonals, Tile<const R> vectors,
             ConstTile<R> values, Tile<R> poles, Tile<Deflation<R>> deflation);

/// The merged values: the roots, and after them the deflated poles.
template <class R>
void solve_secular(const CpuContext&, Level, Range positions, Equations<R>, Tile<Root<R>> roots,
                   Tile<R> values);
template <class R>
void solve_secular(const CudaContext&, Level, Range positions, Equations<R>, Tile<Root<R>> roots,
                   Tile<R> values);

/// The weights for which the computed roots are exact. With them the vectors come out orthogonal.
template <class R>
void refit_weights(const CpuContext&, Level, Range positions, Equations<R>, ConstTile<Root<R>> roots,
                   Tile<R> weights);
template <class R>
void refit_weights(const CudaContext&, Level, Range positions, Equations<R>, ConstTile<Root<R>> roots,
                   Tile<R> weights);

template <class R>
struct Solution {
  Equations<R> equations;
  Tile<const Root<R>> roots;
  Tile<const R> weights;
};

/// The merged vectors as combinations of the halves' vectors, in `level.width` rows. Deflation's
/// permutation and rotations are included, so that no later size depends on the data.
/// If there is an `order`, column k is for the position `order[k]`.
template <class R>
void form_coefficients(const CpuContext&, Level, Range positions, Tile<const Index> order, Side, Solution<R>,
                       Tile<R> coefficients);
template <class R>
void form_coefficients(const CudaContext&, Level, Range positions, Tile<const Index> order, Side, Solution<R>,
                       Tile<R> coefficients);

/// merged = the halves' vectors times the coefficients, in each node's own rows.
template <class R>
void combine_halves(const CpuContext&, Level, Range positions, ConstTile<R> vectors,
                    ConstTile<R> coefficients, Tile<R> merged);
template <class R>
void combine_halves(const CudaContext&, Level, Range positions, ConstTile<R> vectors,
                    ConstTile<R> coefficients, Tile<R> merged);

/// Calls `multiply(a, b, c)` for each product c = a b that `combine_halves` consists of.
template <class R>
void for_each_half(Level level, Range positions, ConstTile<R> vectors, ConstTile<R> coefficients,
                   Tile<R> merged, const auto& multiply) {
  for (Index position = positions.begin; position < positions.end;) {
    const Node node = level.node_at(position);
    const Index column = position - positions.begin;
    const Index columns = std::min(node.end, positions.end) - position;
    for (const Range half : {Range{node.begin, node.middle}, Range{node.middle, node.end}}) {
      multiply(vectors.block(half.begin, half.begin, half.size(), half.size()),
               coefficients.block(half.begin - node.begin, column, half.size(), columns),
               merged.block(half.begin, column, half.size(), columns));
    }
    position += columns;
  }
}

/// Both steps, on as many columns at a time as `coefficients` has.
template <class R>
void merge_vectors(const auto& context, Level level, Range positions, Side side, Solution<R> solution,
                   ConstTile<R> vectors, Tile<R> coefficients, Tile<R> merged) {
  for (Index begin = positions.begin; begin < positions.end; begin += coefficients.cols) {
    const Range chunk{begin, std::min(begin + coefficients.cols, positions.end)};
    form_coefficients(context, level, chunk, {}, side, solution, coefficients);
    combine_halves(context, level, chunk, vectors, coefficients,
                   merged.block(0, begin - positions.begin, merged.rows, chunk.size()));
  }
}

}  // namespace eigentile::kernels

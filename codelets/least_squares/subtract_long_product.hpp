#pragma once

#include "codelets/costs.hpp"
#include "kernels/least_squares/least_squares.hpp"
#include "kernels/product/product.hpp"

namespace eigentile::codelets {

/// c -= a' b, with an error that does not grow with the length of the columns: GEMM sums `piece` rows at a
/// time, and the pieces are added in pairs. There is at least one whole piece.
template <class T>
struct SubtractLongProduct {
  static Cost cost(Index, In<T> a, In<T>, InOut<T> c) {
    return product_cost<T>(1, c.rows, c.cols, a.rows, 8);
  }

  static void run(const auto& context, Index piece, In<T> a, In<T> b, InOut<T> c) {
    const Index pieces = a.rows / piece;
    const Tile<T> all_terms = context.template scratch<T>(c.rows, c.cols * pieces);
    const auto terms = [&](Index first, Index count) {
      return all_terms.block(0, first * c.cols, c.rows, count * c.cols);
    };
    const auto product = [&](Index first_row, Index rows, bool accumulate) {
      return kernels::Product<T>{a.block(first_row, 0, rows, a.cols).view().adjoint(),
                                 b.block(first_row, 0, rows, b.cols).view(), terms(0, 1), accumulate};
    };
    const kernels::MemberAxis axis{pieces, piece, piece, all_terms.ld * c.cols};
    kernels::multiply(context, product(0, piece, false), {&axis, 1});
    if (const Index rest = a.rows % piece) kernels::multiply(context, product(a.rows - rest, rest, true), {});
    for (Index left = pieces; left > 1; left -= left / 2)
      kernels::add_multiple<T>(context, 1, terms(left - left / 2, left / 2), terms(0, left / 2));
    kernels::add_multiple<T>(context, -1, terms(0, 1), c);
  }
};

}  // namespace eigentile::codelets

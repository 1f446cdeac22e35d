#pragma once

#include "codelets/product/contraction.hpp"
#include "kernels/product/product.hpp"

namespace eigentile::codelets {

/// How a factor's loops find their entries in the block that a task is given.
struct Window {
  /// Where the loops start, from the block's corner.
  Index offset = 0;
  /// The distance between the block's columns that offset and strides assume.
  Index ld = 1;
  bool conjugated = false;

  template <class T>
  Index distance_in(Tile<const T> block, Index distance) const {
    return distance % ld + distance / ld * block.ld;
  }

  template <class T>
  View<const T> matrix_in(Tile<const T> block, const Loop& rows, const Loop& cols, Stride stride) const {
    return {.data = block.data + distance_in(block, offset),
            .rows = rows.extent,
            .cols = cols.extent,
            .row_stride = distance_in(block, rows.*stride),
            .col_stride = distance_in(block, cols.*stride),
            .conjugated = conjugated};
  }
};

/// Writes a contraction to an Out, or adds it to an InOut.
template <class T, template <class> class Result>
struct Multiply {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a task stores these types
  static Cost cost(Contraction loops, In<T>, Window, In<T>, Window, Result<T>) {
    return loops.cost(sizeof(T), is_complex<T>);
  }

  static void run(const auto& context, const Contraction& loops, In<T> a, Window in_a, In<T> b, Window in_b,
                  Result<T> c) {
    const Loop* longest = loops.matrix_columns();
    const Loop cols = longest != nullptr ? *longest : Loop{};
    kernels::Product<T> first{in_a.matrix_in(a, loops.rows, loops.inner, &Loop::a),
                              in_b.matrix_in(b, loops.inner, cols, &Loop::b),
                              c.block(0, 0, c.rows, cols.extent), std::same_as<Result<T>, InOut<T>>};
    std::vector<kernels::MemberAxis> members;
    Index step = c.ld;
    for (const Loop& loop : loops.columns) {
      if (&loop == longest) {
        first.c.ld = step;
      } else if (loop.extent > 1) {
        members.push_back({loop.extent, in_a.distance_in(a, loop.a), in_b.distance_in(b, loop.b), step});
      }
      step *= loop.extent;
    }
    kernels::multiply(context, first, members);
  }
};

}  // namespace eigentile::codelets

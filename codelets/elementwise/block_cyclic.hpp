#pragma once

#include <eigentile/context.hpp>

#include "codelets/costs.hpp"
#include "codelets/orientation.hpp"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::codelets {

/// The indices along one side that a block-cyclic layout gives to one process.
struct CyclicIndices {
  Index block = 1;
  Index processes = 1;
  /// How many blocks precede the process's first.
  Index turn = 0;

  /// How many of its own lie below `end`.
  constexpr Index count_below(Index end) const {
    const Index period = block * processes;
    return end / period * block + std::clamp<Index>(end % period - turn * block, 0, block);
  }
  constexpr Range own_of(Range range) const { return {count_below(range.begin), count_below(range.end)}; }
  constexpr Index operator[](Index own) const {
    return (own / block * processes + turn) * block + own % block;
  }
};

/// Where a process's entries lie in a block of the whole matrix, which begins at `row` and `col`.
struct CyclicPart {
  CyclicIndices rows;
  CyclicIndices cols;
  Index row = 0;
  Index col = 0;

  /// Calls `visit(i, j, i_in_block, j_in_block)` for a part of this size.
  void for_each(Index height, Index width, const auto& visit) const {
    const Index first_row = rows.count_below(row);
    const Index first_col = cols.count_below(col);
    for (Index j = 0; j < width; ++j) {
      const Index in_block = cols[first_col + j] - col;
      for (Index i = 0; i < height;) {
        const Index end = std::min(height, i + rows.block - (first_row + i) % rows.block);
        for (const Index offset = rows[first_row + i] - row - i; i < end; ++i)
          visit(i, j, i + offset, in_block);
      }
    }
  }
};

template <class T>
struct InsertCyclicPart {
  static Cost cost(CyclicPart, In<T> part, Orientation, InOut<T>) { return pass_cost(part, 2); }

  static void run(const CpuContext&, CyclicPart where, In<T> stored, Orientation orientation,
                  InOut<T> block) {
    const View<const T> part = orientation.of(stored);
    where.for_each(part.rows, part.cols, [&](Index i, Index j, Index row, Index col) {
      block(row, col) = kernels::entry_of(part, {}, i, j);
    });
  }
};

template <class T>
struct ExtractCyclicPart {
  static Cost cost(CyclicPart, In<T>, Orientation, Out<T> part) { return pass_cost(part, 2); }

  static void run(const CpuContext&, CyclicPart where, In<T> stored, Orientation orientation, Out<T> part) {
    const View<const T> block = orientation.of(stored);
    where.for_each(part.rows, part.cols, [&](Index i, Index j, Index row, Index col) {
      part(i, j) = kernels::entry_of(block, {}, row, col);
    });
  }
};

}  // namespace eigentile::codelets

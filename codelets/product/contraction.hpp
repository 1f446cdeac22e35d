// One matrix product or a whole broadcast batch of them, as a nest of loops over strided memory.
#pragma once

#include <eigentile/cost.hpp>
#include <vector>

namespace eigentile::codelets {

/// One loop, and the elements by which a step of it moves in each factor.
struct Loop {
  Index extent = 1;
  Index a = 0;
  Index b = 0;
};

/// `&Loop::a` or `&Loop::b`.
using Stride = Index Loop::*;

/// The result is a matrix with a row for each step of `rows`, and a column for each step of the nest of
/// `columns`, of which the first runs fastest. An entry is the sum of a times b along `inner`.
/// `rows` stands still in b. So with any column loop that stands still in a, it makes a matrix product.
struct Contraction {
  Loop rows;
  Loop inner;
  std::vector<Loop> columns;

  Index column_count() const {
    Index count = 1;
    for (const Loop& loop : columns) count *= loop.extent;
    return count;
  }

  /// The longest column loop that stands still in a, or null.
  const Loop* matrix_columns() const {
    const Loop* longest = nullptr;
    for (const Loop& loop : columns) {
      if (loop.a == 0 && (longest == nullptr || loop.extent > longest->extent)) longest = &loop;
    }
    return longest;
  }

  template <class Visit>
  void for_each_loop(Visit visit) const {
    visit(rows);
    visit(inner);
    for (const Loop& loop : columns) visit(loop);
  }

  /// How many entries a factor has, with no broadcast counted.
  double entries(Stride factor) const {
    double count = 1;
    for_each_loop([&](const Loop& loop) {
      if (loop.*factor != 0 || loop.extent == 0) count *= static_cast<double>(loop.extent);
    });
    return count;
  }
  double result_entries() const {
    return static_cast<double>(rows.extent) * static_cast<double>(column_count());
  }
  double multiplications() const { return result_entries() * static_cast<double>(inner.extent); }

  Cost cost(std::size_t element_size, bool complex) const {
    return {.flops = (complex ? 8 : 2) * multiplications(),
            .bytes = (entries(&Loop::a) + entries(&Loop::b) + result_entries()) *
                     static_cast<double>(element_size)};
  }
};

}  // namespace eigentile::codelets

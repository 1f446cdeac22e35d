// A matrix, or the inverse of a triangle, times right-hand sides, slab by slab.
#pragma once

#include "algorithms/graph/builder.hpp"
#include "codelets/product/gemm.hpp"
#include "codelets/product/substitute.hpp"

namespace eigentile::algorithms {

/// The stored block that is these rows and columns of op(a).
template <class T>
Region<T> block_of(Op op, const Region<T>& a, Range rows, Range cols) {
  return op == Op::none ? a.block(rows, cols) : a.block(cols, rows);
}

/// c = alpha op(a) b + beta c, where b has rows unless c has none.
template <class T>
void multiply(GraphBuilder& graph, Op op, const Region<T>& a, const Region<T>& b, const Region<T>& c,
              Real<T> alpha = 1, Real<T> beta = 0) {
  for (const Range pass : split(b.rows(), graph.plan().terms)) {
    for (const Range cols : split(c.cols(), graph.plan().slab)) {
      for (const Range rows : split(c.rows(), graph.plan().slab)) {
        for (const Range terms : split(pass, graph.plan().domain)) {
          graph.submit<codelets::Gemm<T>>(kernels::Entries::any, op, Op::none, alpha,
                                          block_of(op, a, rows, terms), b.block(terms, cols),
                                          Real<T>(terms.begin == 0 ? beta : 1), c.block(rows, cols));
        }
      }
    }
  }
}

/// b = op(r)^-1 b for upper triangular r. Each step reads one slab of its columns, so with the adjoint it can
/// follow the factorisation that makes them.
template <class T>
void substitute(GraphBuilder& graph, Op op, const Region<T>& r, const Region<T>& b,
                blas::Diagonal diagonal = blas::Diagonal::stored) {
  for (const Range rows : reversed(split(r.rows(), graph.plan().slab), op == Op::none)) {
    const Range above{0, rows.begin};
    for (const Range cols : split(b.cols(), graph.plan().slab)) {
      const auto subtract = [&](Range known, Range target) {
        graph.submit<codelets::Gemm<T>>(kernels::Entries::any, op, Op::none, Real<T>(-1),
                                        r.block(above, rows), b.block(known, cols), Real<T>(1),
                                        b.block(target, cols));
      };
      if (op == Op::adjoint && above.size() > 0) subtract(above, rows);
      graph.submit<codelets::Substitute<T>>(op, diagonal, r.block(rows, rows), b.block(rows, cols));
      if (op == Op::none && above.size() > 0) subtract(rows, above);
    }
  }
}

}  // namespace eigentile::algorithms

// GEMM for any strides: an operand that BLAS cannot read is packed, a block at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "kernels/elementwise/copy.hpp"
#include "kernels/product/product.hpp"

namespace eigentile::kernels {

enum class BlasOp { none, transpose, adjoint };

template <class T>
struct BlasOperand {
  const T* data = nullptr;
  Index ld = 1;
  BlasOp op = BlasOp::none;
};

template <class T>
struct BlasProduct {
  BlasOperand<T> a;
  BlasOperand<T> b;
  Index depth = 0;
  Tile<T> c;
  bool accumulate = false;
};

template <class T>
void gemm(const CpuContext&, const BlasProduct<T>& product);
/// The strides of the axis must not be negative.
template <class T>
void gemm(const CudaContext&, const BlasProduct<T>& first, const MemberAxis& axis = {});

template <class T>
std::optional<BlasOperand<T>> for_blas(const View<const T>& view,
                                       Index largest_ld = std::numeric_limits<Index>::max()) {
  const bool conjugated = is_complex<T> && view.conjugated;
  for (const BlasOp op : {BlasOp::none, conjugated ? BlasOp::adjoint : BlasOp::transpose}) {
    if (op == BlasOp::none && conjugated) continue;
    const View<const T> stored = op == BlasOp::none ? view : view.transposed();
    const Index ld = stored.cols > 1 ? stored.col_stride : stored.rows;
    if ((stored.rows == 1 || stored.row_stride == 1) && stored.rows <= ld && ld <= largest_ld) {
      return BlasOperand<T>{view.data, ld, op};
    }
  }
  return std::nullopt;
}

/// For any number of products of one shape and strides, which share its scratch memory.
template <class T, class AnyContext>
class StridedGemm {
 public:
  /// `largest_size` is the most that this BLAS takes for a dimension.
  StridedGemm(const AnyContext& context, const Product<T>& shape, Index block_bytes,
              Index largest_size = std::numeric_limits<Index>::max())
      : context_(context),
        rows_(std::min(shape.c.rows, largest_size)),
        cols_(shape.c.ld > largest_size ? 1 : std::min(shape.c.cols, largest_size)),
        depth_(std::min(shape.depth(), largest_size)) {
    const bool packs_a = !for_blas(shape.a, largest_size);
    const bool packs_b = !for_blas(shape.b, largest_size);
    if (!packs_a && !packs_b) return;
    const Index entries = block_bytes / static_cast<Index>(sizeof(T));
    const auto square_side = static_cast<Index>(std::sqrt(static_cast<double>(entries)));
    const Index packed_side = std::max(packs_a ? rows_ : 1, packs_b ? cols_ : 1);
    depth_ = std::min(depth_, entries / std::min(packed_side, square_side));
    if (packs_a) {
      rows_ = std::min(rows_, entries / depth_);
      packed_a_ = context.template scratch<T>(rows_, depth_);
    }
    if (packs_b) {
      cols_ = std::min(cols_, entries / depth_);
      packed_b_ = context.template scratch<T>(depth_, cols_);
    }
  }

  void operator()(const Product<T>& product) const {
    for (Index l = 0; l < product.depth(); l += depth_) {
      const Index depth = std::min(depth_, product.depth() - l);
      for (Index j = 0; j < product.c.cols; j += cols_) {
        const Index cols = std::min(cols_, product.c.cols - j);
        const BlasOperand<T> b = readable(product.b.block(l, j, depth, cols), packed_b_);
        for (Index i = 0; i < product.c.rows; i += rows_) {
          const Index rows = std::min(rows_, product.c.rows - i);
          const BlasOperand<T> a = readable(product.a.block(i, l, rows, depth), packed_a_);
          const Tile<T> c{&product.c(i, j), rows, cols, cols == 1 ? rows : product.c.ld};
          gemm(context_, BlasProduct<T>{a, b, depth, c, product.accumulate || l > 0});
        }
      }
    }
  }

 private:
  BlasOperand<T> readable(const View<const T>& block, Tile<T> packed) const {
    if (packed.empty()) return for_blas(block).value();
    copy(context_, block, packed.block(0, 0, block.rows, block.cols));
    return {packed.data, packed.ld};
  }

  const AnyContext& context_;
  // The size of a block.
  Index rows_;
  Index cols_;
  Index depth_;
  Tile<T> packed_a_;
  Tile<T> packed_b_;
};

}  // namespace eigentile::kernels

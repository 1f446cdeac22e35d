// The matrices that task graphs work on.
#pragma once

#include <algorithm>
#include <eigentile/detail/storage.hpp>
#include <eigentile/matrix.hpp>
#include <utility>

namespace eigentile {

template <class T>
struct Adjoint;

/// Any rectangle of a tiled matrix: the argument for a codelet's In, InOut or Out parameter. The task
/// depends on every tile that the rectangle touches, and sees it as one block.
template <class T>
class Region {
 public:
  using Element = T;

  Region() = default;
  explicit Region(detail::Block block) : block_(std::move(block)) {}

  Index rows() const { return block_.rows; }
  Index cols() const { return block_.cols; }
  bool empty() const { return rows() == 0 || cols() == 0; }

  Region block(Range rows, Range cols) const { return Region(block_.block(rows, cols)); }
  Region row_block(Range rows) const { return block(rows, {0, cols()}); }
  Region col_block(Range cols) const { return block({0, rows()}, cols); }
  Adjoint<T> adjoint() const { return {*this}; }

  /// For the library's own templates.
  const detail::Block& untyped() const { return block_; }

 private:
  detail::Block block_;
};

/// The conjugate transpose of a region, as the input of a solver or of a whole-matrix operation. It is no
/// copy.
template <class T>
struct Adjoint {
  using Element = T;

  Region<T> of;
};

/// A matrix whose tiles the runtime moves between the host and GPUs as tasks need them. It is also the
/// future of the operation that writes it: pass it to the next operation at once, or `get` it.
/// Copies share the elements.
template <class T>
class TiledMatrix : public Region<T> {
 public:
  TiledMatrix() : TiledMatrix(0, 0) {}

  /// The elements are not initialised.
  TiledMatrix(Index rows, Index cols, Tiling tiling = {}, Device device = {})
      : Region<T>(detail::make_storage({rows, cols, sizeof(T), tiling, device})) {}

  /// Tiles over the elements of `matrix`, with no copy. Do not write them while the tiles are in use.
  explicit TiledMatrix(const Matrix<T>& matrix, Tiling tiling = {})
      : Region<T>(detail::wrap_storage({matrix.rows(), matrix.cols(), sizeof(T), tiling, matrix.device()},
                                       matrix.buffer(), matrix.rows())) {}

  /// For the library's own templates.
  explicit TiledMatrix(detail::Block whole) : Region<T>(std::move(whole)) {}

  /// Where `get` delivers the elements.
  Device device() const { return layout().device; }
  Tiling tiling() const { return layout().tiling; }
  Index row_tiles() const { return (this->rows() + tiling().rows - 1) / tiling().rows; }
  Index col_tiles() const { return (this->cols() + tiling().cols - 1) / tiling().cols; }

  Region<T> tile(Index i, Index j) const {
    const auto [mb, nb] = tiling();
    return this->block({i * mb, std::min((i + 1) * mb, this->rows())},
                       {j * nb, std::min((j + 1) * nb, this->cols())});
  }

  /// Waits for the operations that write this matrix, and throws their error.
  void wait() const { detail::wait_for_writers(*this->untyped().storage); }

  /// Waits likewise, and returns the elements with no copy.
  Matrix<T> get() const {
    return Matrix<T>(detail::fetch(*this->untyped().storage), this->rows(), this->cols(), device());
  }

 private:
  const detail::Layout& layout() const { return detail::layout_of(*this->untyped().storage); }
};

}  // namespace eigentile

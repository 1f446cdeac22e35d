#pragma once

#include <eigentile/context.hpp>

namespace eigentile::kernels {

inline constexpr Index leaf_width = 32;

/// Factors leaves one after another. They share their slots, which are then zeroed only once.
template <class T>
class Leaves {
 public:
  Leaves(const CudaContext& context, Index most_rows);

  /// factor_tall_panel for at most `leaf_width` columns: by Cholesky QR if they are well enough conditioned,
  /// and else by Householder reflectors. The device decides.
  void factor(Tile<T> panel, Tile<T> r, Tile<T> t);

 private:
  const CudaContext& context_;
  /// Null if no leaf needs any.
  void* slots_ = nullptr;
  unsigned rounds_used_ = 0;
};

}  // namespace eigentile::kernels

#pragma once

#include <eigentile/context.hpp>

namespace eigentile::kernels {

inline constexpr Index leaf_width = 32;

/// Factors a panel from left to right, a run of leaves to each launch. The launches share the memory through
/// which their blocks exchange sums, so that it is zeroed only once.
template <class T>
class Leaves {
 public:
  Leaves(const CudaContext& context, Index most_rows, Index most_cols);

  /// The most columns in a run, a multiple of `leaf_width`.
  Index run_width() const { return std::max(held_cols_, leaf_width); }

  /// As factor_tall_panel, but `t` has one leaf's rows: it gets the leaves' factors side by side, and of
  /// several leaves only the diagonals.
  void factor(Tile<T> run, Tile<T> r, Tile<T> t);

 private:
  const CudaContext& context_;
  /// The columns of which a block holds some rows. Zero if only Householder's method is used.
  Index held_cols_ = 0;
  void* slots_ = nullptr;
  Index householder_slots_ = 0;
  unsigned rounds_used_ = 0;
};

}  // namespace eigentile::kernels

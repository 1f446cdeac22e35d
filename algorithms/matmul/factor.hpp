// A factor of a product, as memory that tasks can depend on and that can be sent to a GPU.
#pragma once

#include "algorithms/graph/builder.hpp"
#include "algorithms/matmul/plan.hpp"
#include "codelets/product/multiply.hpp"

namespace eigentile::algorithms {

/// The loops hold the strides; this is where they start.
template <class T>
class Factor {
 public:
  explicit Factor(const Array& array);

  const T* start() const { return start_; }

  /// Goes on with a packed copy, which is gathered along `axes`.
  void pack(GraphBuilder& graph, const std::vector<Axis>& axes);

  /// Lays tiles over the memory that the loops reach. It may pack the factor, and change its strides.
  void open(GraphBuilder& graph, Contraction& loops, Stride stride, const MatmulPlan& plan);

  struct Part {
    Region<T> block;
    codelets::Window window;
  };
  /// What a piece reads, if it starts at `offset`.
  Part part(const Contraction& piece, Stride stride, Index offset) const;

 private:
  void wrap(const GraphBuilder& graph, Index rows, Index cols, Tiling tiling);

  const T* start_ = nullptr;
  bool conjugated_ = false;
  /// Of the factor, or of a copy that was packed on the host.
  detail::Buffer owner_;
  Region<T> memory_;
  Index ld_ = 1;
  /// Of the start, from the corner of `memory_`.
  Index offset_ = 0;
};

}  // namespace eigentile::algorithms

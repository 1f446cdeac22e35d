#pragma once

#include "codelets/costs.hpp"
#include "kernels/householder/householder.hpp"

namespace eigentile::codelets {

/// QR of a panel, with k = min(rows, cols). Its first k columns become V; r is k x cols, and t is k x k.
template <class T>
struct FactorPanel {
  static Cost cost(InOut<T> panel, Out<T>, Out<T> t) {
    return product_cost<T>(3, panel.rows, panel.cols, t.cols, t.cols);
  }

  static void run(const auto& context, InOut<T> panel, Out<T> r, Out<T> t) {
    const Index k = t.cols;
    const Tile<T> v = panel.block(0, 0, panel.rows, k);
    kernels::factor_tall_panel(context, v, r.block(0, 0, k, k), t);
    if (panel.cols == k) return;
    const Tile<T> rest = panel.block(0, k, k, panel.cols - k);
    kernels::apply_reflectors(context, kernels::Entries::any, Side::left, Op::adjoint, v, t, rest);
    kernels::copy(context, rest.view(), r.block(0, k, k, rest.cols));
  }
};

}  // namespace eigentile::codelets

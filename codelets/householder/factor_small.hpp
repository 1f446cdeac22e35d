#pragma once

#include "codelets/householder/factor_panel.hpp"
#include "codelets/orientation.hpp"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::codelets {

/// Measure, Copy, FactorPanel and Copy for a matrix that is one panel and not wide, where tasks of their own
/// would cost a core more than their work. `r` is `scaled_r` at the source's scale, or empty.
template <class T>
struct FactorSmall {
  static Cost cost(In<T>, Orientation, Out<double>, Out<T> v, Out<T> scaled_r, Out<T> t, Out<T>) {
    return FactorPanel<T>::cost({v}, scaled_r, t);
  }

  static void run(const CpuContext& context, In<T> source, Orientation orientation, Out<double> magnitude,
                  Out<T> v, Out<T> scaled_r, Out<T> t, Out<T> r) {
    kernels::measure(context, orientation.of(source), {}, magnitude,
                     kernels::highest_safe_exponent<T>(v.rows, v.cols));
    kernels::copy(context, orientation.of(source), v, {}, {.divide_by = magnitude});
    kernels::factor_tall_panel(context, v, scaled_r, t);
    if (!r.empty()) kernels::copy(context, scaled_r.view(), r, {}, {.multiply_by = magnitude});
  }
};

}  // namespace eigentile::codelets

#pragma once

#include "codelets/costs.hpp"
#include "kernels/band/update_and_multiply.hpp"

namespace eigentile::codelets {

/// For x = op(c): x -= f g^H, and then y = x v or y += x v.
template <class T>
struct UpdateAndMultiply {
  static Cost cost(Op, InOut<T> c, In<T> f, In<T>, In<T> v, bool, InOut<T>) {
    return product_cost<T>(1, c.rows, c.cols, f.cols + v.cols, 2);
  }

  static void run(const auto& context, Op op, InOut<T> c, In<T> f, In<T> g, In<T> v, bool accumulate,
                  InOut<T> y) {
    kernels::update_and_multiply<T>(context, {op, c, f, g}, v, accumulate, y);
  }
};

/// For x = op(c): x -= f g^H, and then y = x V T. The next panel of x also gets the next update, x -= y V^H.
template <class T>
struct UpdateAndReflect {
  static Cost cost(Op, InOut<T> c, In<T> f, In<T>, In<T> v, In<T>, Out<T>) {
    return product_cost<T>(1, c.rows, c.cols, f.cols + v.cols, 2);
  }

  static void run(const auto& context, Op op, InOut<T> c, In<T> f, In<T> g, In<T> v, In<T> t, Out<T> y) {
    kernels::update_and_reflect<T>(context, {op, c, f, g}, v, t, y);
  }
};

}  // namespace eigentile::codelets

#pragma once

#include "codelets/costs.hpp"
#include "kernels/product/product.hpp"

namespace eigentile::codelets {

/// Adds up, in a fixed order, matrices that lie side by side.
template <class T>
struct AddTerms {
  static Cost cost(In<T> terms, Out<T>) { return pass_cost(terms); }

  static void run(const auto& context, In<T> terms, Out<T> sum) { kernels::add_terms(context, terms, sum); }
};

}  // namespace eigentile::codelets

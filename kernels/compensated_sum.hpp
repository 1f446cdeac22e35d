// A sum of products in twice the precision of a double (Ogita, Rump and Oishi's Dot2).
#pragma once

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels {

template <class T>
class CompensatedSum {
 public:
  EIGENTILE_HOST_DEVICE void add_product(T x, T y) {
    real_.add_product(real_part(x), real_part(y));
    if constexpr (is_complex<T>) {
      real_.add_product(-imag_part(x), imag_part(y));
      imag_.add_product(real_part(x), imag_part(y));
      imag_.add_product(imag_part(x), real_part(y));
    }
  }

  EIGENTILE_HOST_DEVICE T rounded() const {
    return from_parts<T>(real_.sum + real_.error, imag_.sum + imag_.error);
  }

 private:
  struct Part {
    double sum = 0;
    double error = 0;

    EIGENTILE_HOST_DEVICE void add_product(double x, double y) {
      // A plain product could be fused with the addition that follows.
      const double product = std::fma(x, y, 0.0);
      const double next = sum + product;
      const double added = next - sum;
      error += std::fma(x, y, -product) + ((sum - (next - added)) + (product - added));
      sum = next;
    }
  };

  Part real_;
  Part imag_;
};

/// The sum of `term(i)`, with an error that does not grow with its length, at nearly a plain sum's speed.
template <class T, class Term>
EIGENTILE_HOST_DEVICE T blocked_sum(Index begin, Index end, Term term) {
  constexpr Index block = 32;
  CompensatedSum<T> total;
  for (Index first = begin; first < end; first += block) {
    T sum{};
    for (Index i = first; i < first + block && i < end; ++i) sum += term(i);
    total.add_product(sum, T(1));
  }
  return total.rounded();
}

}  // namespace eigentile::kernels

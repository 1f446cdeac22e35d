// The CPU's skinny kernels read and write whole vectors, which may overlap the next row or column, but never
// the end of a matrix. Nor may OpenBLAS.
#include "kernels/product/skinny.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/fenced.hpp"

namespace eigentile::test {
namespace {

class NoScratch : public CpuContext {
  void* allocate(std::size_t) const override { throw OutOfMemory("these products need no scratch"); }
};

template <class T>
void multiply_ones(Index m, Index k, Index n) {
  const Fenced<T> a(m * k);
  const Fenced<T> b(k * n);
  const Fenced<T> c(m * n);
  for (const auto a_order : {row_major<const T>, column_major<const T>}) {
    for (const auto b_order : {row_major<const T>, column_major<const T>}) {
      std::fill_n(c.data(), m * n, T{});
      kernels::multiply<T>(
          NoScratch(), {a_order(a.data(), m, k, {}), b_order(b.data(), k, n, {}), {c.data(), m, n, m}}, {});
      ASSERT_EQ(std::count(c.data(), c.data() + m * n, T(k)), m * n) << m << " x " << k << " x " << n;
    }
  }
}

TEST(SkinnyKernels, StayInsideTheirMatrices) {
  for_each_scalar([]<class T> {
    for (Index width = 1; width <= kernels::widest_skinny; ++width) {
      for (Index length = 128; length < 140; ++length) {
        multiply_ones<T>(width, length, width);
        multiply_ones<T>(length, width, width);
        multiply_ones<T>(width, width, length);
      }
    }
  });
}

TEST(MatrixTimesVector, StaysInsideItsMatrices) {
  for_each_scalar([]<class T> {
    for (const Index depth : {31, 32, 33, 70}) {
      for (Index length = 40; length < 48; ++length) {
        multiply_ones<T>(length, depth, 1);
        multiply_ones<T>(1, depth, length);
      }
    }
  });
}

}  // namespace
}  // namespace eigentile::test

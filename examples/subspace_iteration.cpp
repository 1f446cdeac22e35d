// An algorithm of your own, from the library's whole-matrix operations and one codelet: the largest
// eigenvalues of a Hermitian matrix, by subspace iteration. Nothing waits until the last line asks for them.
#include <cmath>
#include <eigentile/eigentile.hpp>
#include <iostream>
#include <numbers>

namespace {

using namespace eigentile;

/// Entry (i, j) of the whole matrix is min(i, j) + 1.
struct FillTile {
  static Cost cost(Index, Index, Out<double> a) {
    return {.bytes = 8.0 * static_cast<double>(a.rows * a.cols)};
  }
  static void run(const CpuContext&, Index row, Index col, Out<double> a) {
    for (Index j = 0; j < a.cols; ++j) {
      for (Index i = 0; i < a.rows; ++i) a(i, j) = static_cast<double>(std::min(row + i, col + j) + 1);
    }
  }
};

TiledMatrix<double> make_matrix(Index order, Index tile) {
  TiledMatrix<double> a(order, order, {tile, tile});
  Operation operation("fill");
  for (Index j = 0; j < a.col_tiles(); ++j) {
    for (Index i = 0; i < a.row_tiles(); ++i) operation.submit<FillTile>(i * tile, j * tile, a.tile(i, j));
  }
  return a;
}

/// Cholesky QR: with x'x = l l', the columns of x l'^-1 are orthonormal.
TiledMatrix<double> orthonormalize(const Region<double>& x) {
  const auto l = async::cholesky(async::matmul(x.adjoint(), x));
  return async::retile(async::solve_triangular(l, x.adjoint()).adjoint(), {.rows = 256});
}

}  // namespace

int main() {
  constexpr Index n = 1000;
  const TiledMatrix<double> a = make_matrix(n, 256);

  TiledMatrix<double> x = async::qr(a.col_block({n / 2, n / 2 + 6})).q;
  for (int step = 0; step < 12; ++step) {
    // x = (a / n + I) x
    async::add(1.0 / n, async::matmul(a, x), 1, x);
    x = orthonormalize(x);
  }
  const Matrix<double> values = eigvalsh(async::matmul(x.adjoint(), async::matmul(a, x)));

  const double exact = 0.25 / std::pow(std::sin(std::numbers::pi / (4 * n + 2)), 2);
  std::cout << "the largest eigenvalue is " << values[5] << ", and should be " << exact << '\n';
  return std::abs(values[5] / exact - 1) < 1e-9 ? 0 : 1;
}

#include "tests/support/dense.hpp"

#include <random>
#include <stdexcept>

namespace eigentile::test {
namespace {

/// For BLAS calls outside any task, which need no scratch memory.
class CallingThread final : public CpuContext {
  void* allocate(std::size_t /*bytes*/) const override { throw std::logic_error("no scratch memory"); }
};

bool is_real(const Dense& a) {
  return std::ranges::all_of(a, [](Number x) { return x.imag() == 0; });
}

template <class T>
Dense product(const Matrix<T>& a, const Matrix<T>& b) {
  const auto tile = [](const Matrix<T>& m) {
    return Tile<T>{m.data(), m.rows(), m.cols(), std::max<Index>(m.rows(), 1)};
  };
  const Matrix<T> c(a.rows(), b.cols());
  blas::gemm(CallingThread(), Op::none, Op::none, 1, tile(a), tile(b), 0, tile(c));
  return widen(c);
}

}  // namespace

Dense generate(Index rows, Index cols, const std::function<Number(Index, Index)>& entry) {
  const Dense a(rows, cols);
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) a(i, j) = entry(i, j);
  }
  return a;
}

Dense identity(Index rows, Index cols) {
  return generate(rows, cols, [](Index i, Index j) { return i == j ? 1.0 : 0.0; });
}

Dense diagonal(const std::vector<double>& values, Index rows, Index cols) {
  return generate(rows, cols, [&](Index i, Index j) { return i == j ? values.at(i) : 0.0; });
}

Dense gaussian(Index rows, Index cols, bool complex, unsigned seed) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> normal;
  return generate(rows, cols,
                  [&](Index, Index) { return Number{normal(engine), complex ? normal(engine) : 0}; });
}

Dense block(const Dense& a, Range rows, Range cols) {
  return generate(rows.size(), cols.size(),
                  [&](Index i, Index j) { return a(rows.begin + i, cols.begin + j); });
}

Dense adjoint(const Dense& a) {
  return generate(a.cols(), a.rows(), [&](Index i, Index j) { return std::conj(a(j, i)); });
}

Dense hermitian_part(const Dense& a) {
  return generate(a.rows(), a.cols(), [&](Index i, Index j) { return (a(i, j) + std::conj(a(j, i))) / 2.0; });
}

Dense operator*(const Dense& a, const Dense& b) {
  return is_real(a) && is_real(b) ? product(narrow<double>(a), narrow<double>(b)) : product(a, b);
}

Dense operator*(double factor, const Dense& a) {
  return generate(a.rows(), a.cols(), [&](Index i, Index j) { return factor * a(i, j); });
}

Dense operator-(const Dense& a, const Dense& b) {
  if (a.rows() != b.rows() || a.cols() != b.cols()) throw std::logic_error("the shapes differ");
  return generate(a.rows(), a.cols(), [&](Index i, Index j) { return a(i, j) - b(i, j); });
}

Dense residual(const Dense& b, const Dense& a, const Dense& x) {
  using Extended = std::complex<long double>;
  return generate(b.rows(), b.cols(), [&](Index i, Index j) {
    Extended rest = b(i, j);
    for (Index k = 0; k < a.cols(); ++k) rest -= Extended(a(i, k)) * Extended(x(k, j));
    return Number(rest);
  });
}

double norm(const Dense& a) {
  double largest = 0;
  for (Index j = 0; j < a.cols(); ++j) {
    double sum = 0;
    for (Index i = 0; i < a.rows(); ++i)
      sum += a(i, j).imag() == 0 ? std::abs(a(i, j).real()) : std::abs(a(i, j));
    if (std::isnan(sum)) return sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

std::vector<double> real_parts(const Dense& a) {
  std::vector<double> values;
  for (const Number x : a) values.push_back(x.real());
  return values;
}

}  // namespace eigentile::test

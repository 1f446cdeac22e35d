#include "tests/streams/workloads.hpp"

#include <eigentile/eigentile.hpp>

namespace eigentile::test {
namespace {

using Input = const Matrix<float>&;
using On = const Execution&;

Matrix<float> as_reals(const Matrix<float>& a) { return a; }
Matrix<float> as_reals(const Batch<float>& a) { return a.elements(); }
Matrix<float> as_reals(const Matrix<std::complex<float>>& a) {
  return {a.buffer(), 2 * a.rows(), a.cols(), a.device()};
}

Results both(const auto& result) {
  const auto& [first, second] = result;
  return {as_reals(first), as_reals(second)};
}

Results all_three(const auto& factors) {
  return {as_reals(factors.u), as_reals(factors.s), as_reals(factors.vh)};
}

Batch<float> squares(Input a) { return {a, {a.cols() / a.rows()}, a.rows(), a.rows()}; }

Results fit(Input a, On on) {
  const Index n = a.cols() - 2;
  const Matrix<float> x(n, 2, a.device(), on.stream);
  into::lstsq(a.view().block(0, 0, a.rows(), n), a.view().block(0, n, a.rows(), 2), x, {}, {}, {}, {}, on);
  return {x};
}

Results of_a_list(Input a, On on) {
  const auto corner = [&](Index first, Index n) { return a.view().block(0, first, n, n); };
  Results results;
  for (const Eigh<float>& pairs : eigh(std::vector{corner(0, 9), corner(1, 150), corner(2, 9)}, {}, on))
    results.push_back(pairs.vectors);
  return results;
}

Results in_two_stages(Input a, Execution on) {
  on.tiling = Tiling{0, 128};
  return both(eigh(a, {}, on));
}

Results into_rows(Input a, On on) {
  const Matrix<float> q(a.cols(), a.rows(), a.device(), on.stream);
  into::qr(a, q.view().transposed(), {}, on);
  return {q};
}

}  // namespace

Matrix<float> StreamWorkload::input(unsigned seed, bool spoilt) const {
  const Dense a = gaussian(rows, cols, false, seed);
  if (spoilt) a[0] = std::numeric_limits<double>::quiet_NaN();
  return narrow<float>(a, Device::gpu());
}

std::vector<StreamWorkload> stream_workloads() {
  return {
      {"small eigh", 8, 8, [](Input a, On on) { return both(eigh(a, {}, on)); }},
      {"eigh", 400, 400, [](Input a, On on) { return both(eigh(a, {}, on)); }},
      {"eigh in two stages", 260, 260, in_two_stages},
      {"eigvalsh", 100, 100, [](Input a, On on) { return Results{eigvalsh(a, {}, on)}; }},
      {"svd", 300, 130, [](Input a, On on) { return all_three(svd(a, SvdMode::thin, on)); }},
      {"polar", 150, 130, [](Input a, On on) { return both(polar(a, on)); }},
      {"matrix_sqrth", 200, 200, [](Input a, On on) { return Results{matrix_sqrth(a, {.shift = 99}, on)}; }},
      {"generalized eigh", 200, 200,
       [](Input a, On on) { return both(eigh(a, matrix_powerh(a, 2, {.shift = 99}, on), {}, on)); }},
      {"pinv", 150, 130, [](Input a, On on) { return Results{pinv(a, {}, on)}; }},
      {"qr", 700, 600, [](Input a, On on) { return both(qr(a, QrMode::reduced, on)); }},
      {"qr into rows", 200, 150, into_rows},
      {"qr_raw", 200, 150, [](Input a, On on) { return both(qr_raw(a, on)); }},
      {"eig", 30, 30, [](Input a, On on) { return both(eig(a, on)); }},
      {"lstsq", 300, 52, fit},
      {"batched eigh", 110, 11'000, [](Input a, On on) { return both(eigh(squares(a), {}, on)); }},
      {"batched svd", 12, 2400, [](Input a, On on) { return all_three(svd(squares(a), SvdMode::full, on)); }},
      {"lock-step", 450, 1350, [](Input a, On on) { return both(eigh(squares(a), {}, on)); }},
      {"lone members", 40, 120, [](Input a, On on) { return both(qr_raw(squares(a), on)); }},
      {"list", 150, 151, of_a_list},
      {"matmul", 200, 200, [](Input a, On on) { return Results{matmul(a, a, on)}; }},
      {"batched matmul", 6, 600,
       [](Input a, On on) { return Results{matmul(squares(a), squares(a), on).elements()}; }},
  };
}

std::string bits_of(const Results& results) {
  std::string bits;
  for (const Matrix<float>& result : results) {
    const Matrix<float> host = result.to(Device::host());
    bits.append(reinterpret_cast<const char*>(host.data()), host.size() * sizeof(float));
  }
  return bits;
}

}  // namespace eigentile::test

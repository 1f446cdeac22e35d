// Host data that one GPU cannot hold.
#include "runtime/gpu/gpu.hpp"
#include "tests/gpus/problems.hpp"

namespace eigentile::test {
namespace {

class Streaming : public SettingsTest {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    set_cpu_budget(0);
  }

  /// Leaves `bytes` for matrices beside the kernels' scratch memory, and returns a check of that.
  static Inspection cap_at(std::size_t bytes, bool all_stream = true) {
    const std::size_t cap = bytes + (std::size_t{64} << 10) * runtime::start_gpu(0).limits().multiprocessors;
    set_gpu_memory_limit(cap);
    reset_peak_memory();
    return [=](const std::string&) {
      EXPECT_LE(memory_usage(Device::gpu()).peak, cap);
      EXPECT_TRUE(!all_stream || last_report().reason.find("streaming") != std::string::npos);
    };
  }

  /// From too little room to enough for everything: `call` is refused at once, or it ends.
  static void expect_no_cap_fails_half_way(const Dense& largest, const std::function<void()>& call) {
    const auto bytes = static_cast<std::size_t>(largest.rows() * largest.cols()) * sizeof(double);
    int accepted = 0;
    for (std::size_t room = bytes / 8; room < 10 * bytes; room += room / 2) {
      cap_at(room);
      try {
        call();
        ++accepted;
      } catch (const OutOfMemory& error) {
        EXPECT_NE(std::string(error.what()).find("the smallest tasks need"), std::string::npos)
            << error.what();
      }
    }
    EXPECT_GT(accepted, 0);
  }
};

TEST_F(Streaming, SolvesSquareProblems) {
  constexpr std::size_t order = 450;
  solve_square_problems<double>(order, Device::host(), cap_at(330 * order * sizeof(double), false));
}

TEST_F(Streaming, SolvesOtherShapes) {
  solve_other_problems<double>(300, Device::host(), cap_at(std::size_t{1600} << 10, false));
}

TEST_F(Streaming, SolvesBatchesAndProducts) {
  solve_batches_and_products(1000, Device::host(), cap_at(std::size_t{2} << 20, false));
}

TEST_F(Streaming, CutsATallMatrixAcross) {
  const Dense a = random<double>(200'000, 20);
  const Inspection check = cap_at(std::size_t{11} << 20);
  const auto factors = qr(narrow<double>(a));
  check("qr");
  EXPECT_TRUE(valid(a, factors));
}

TEST_F(Streaming, FindsScratchMemoryForTheSplitProducts) {
  using T = std::complex<float>;
  const Dense a = widen(narrow<T>(hermitian_part(random<T>(600, 600))));
  expect_no_cap_fails_half_way(a, [&] { EXPECT_TRUE(valid(a, eigh(narrow<T>(a)))); });
  expect_no_cap_fails_half_way(a, [&] { EXPECT_TRUE(valid(a, svd(narrow<T>(a)))); });
}

TEST_F(Streaming, FitsManyRightHandSides) {
  const Dense a = random<double>(70, 40);
  const Dense b = random<double>(70, 4000, 2);
  expect_no_cap_fails_half_way(b, [&] {
    const auto fit = lstsq(narrow<double>(a), narrow<double>(b));
    EXPECT_TRUE(valid_lstsq(a, b, widen(fit.x), epsilon<double>));
    const Dense last = block(b - a * widen(fit.x), {0, 70}, {3999, 4000});
    EXPECT_NEAR(fit.residuals[3999], (adjoint(last) * last)(0, 0).real(), 1e-10);
  });
}

TEST_F(Streaming, FitsOneLongEquationInTheRoomThatItAsksFor) {
  // So long that the scratch memory of its refinement outweighs what the multiprocessors are allowed.
  constexpr Index unknowns = Index{1} << 24;
  const Matrix<double> a(1, unknowns);
  std::ranges::fill(a, 1.0);
  const Matrix<double> b{{unknowns}};
  cap_at(0);
  std::size_t needed = 0;
  try {
    lstsq(a, b);
  } catch (const OutOfMemory& error) {
    const std::string message = error.what();
    needed = std::stoull(message.substr(message.find("need ") + 5));
  }
  ASSERT_GT(needed, 0);
  set_gpu_memory_limit(needed);
  const auto [least, most] = std::ranges::minmax(lstsq(a, b).x);
  EXPECT_NEAR(least, 1, 1e-9);
  EXPECT_NEAR(most, 1, 1e-9);
}

TEST_F(Streaming, ARefusalGivesTheSizeThatTheCallerPassed) {
  const Matrix<double> wide = narrow<double>(random<double>(30, 500));
  const Matrix<double> b = narrow<double>(random<double>(30, 1));
  cap_at(0);
  EXPECT_TRUE(throws<OutOfMemory>("svd of size 30 x 500", [&] { svd(wide); }));
  EXPECT_TRUE(throws<OutOfMemory>("svd of size 500 x 30", [&] { svd(wide.view().transposed()); }));
  EXPECT_TRUE(throws<OutOfMemory>("lstsq of size 30 x 500", [&] { lstsq(wide, b); }));
  EXPECT_TRUE(throws<OutOfMemory>("qr of size 30 x 500", [&] { qr(wide); }));
}

TEST_F(Streaming, AppliesQToManyRows) {
  const Matrix<double> a = narrow<double>(random<double>(70, 40));
  const Dense c = random<double>(4000, 70, 2);
  const Dense expected = c * widen(qr(a, QrMode::complete).q);
  const auto factors = qr_factor(a);
  expect_no_cap_fails_half_way(c, [&] {
    EXPECT_TRUE(close(widen(apply_q(factors, Side::right, Op::none, narrow<double>(c))), expected, 1e-11));
  });
}

TEST_F(Streaming, AppliesReflectorsThatWereCutForMoreRoom) {
  const Dense a = random<double>(20'000, 8);
  const auto factors = [&] {
    const ScopedCpuBudget on_cpus("auto");
    return qr_factor(narrow<double>(a), {.tiling = Tiling{0, 8}, .stay_on_host = true});
  }();
  expect_no_cap_fails_half_way(a, [&] {
    const Dense r = widen(apply_q(factors, Side::left, Op::adjoint, narrow<double>(a)));
    EXPECT_TRUE(close(block(r, {0, 8}, {0, 8}), widen(factors.r), 1e-10));
  });
}

/// Checks in O(n^2) by the effect on one vector: the ratios would take a core many minutes.
class LargeStreaming : public Streaming {
 protected:
  static constexpr Index order = 8192;
  using Vector = Matrix<double>;

  static Vector times(const View<const double>& a, const Vector& x) {
    const ScopedCpuBudget on_cpus("auto");
    return matmul(a, x, {.stay_on_host = true});
  }
  static Vector scaled(const Vector& x, const Vector& factors) {
    for (Index k = 0; k < order; ++k) x[k] *= factors[k];
    return x;
  }
  static testing::AssertionResult agree(const Vector& actual, const Vector& expected) {
    return within(30, norm(widen(actual) - widen(expected)), order * epsilon<double> * norm(widen(expected)));
  }

  const Vector x = narrow<double>(random<double>(order, 1, 2));
};

TEST_F(LargeStreaming, Order8192In256MiB) {
  const Matrix<double> a = narrow<double>(hermitian_part(random<double>(order, order)));
  const Vector ax = times(a.view(), x);
  const auto expect_orthogonal = [&](const Matrix<double>& q) {
    EXPECT_TRUE(agree(times(q.view().transposed(), times(q.view(), x)), x));
  };
  set_gpu_memory_limit(std::size_t{256} << 20);
  reset_peak_memory();

  const auto [q, r] = qr(a);
  // Thrashing would send the matrix once for each panel.
  EXPECT_LT(last_report().devices.at(1).bytes_received, 10 * a.size() * sizeof(double));
  EXPECT_TRUE(agree(times(q.view(), times(r.view(), x)), ax));
  expect_orthogonal(q);

  const auto [w, v] = eigh(a);
  EXPECT_TRUE(agree(times(v.view(), scaled(times(v.view().transposed(), x), w)), ax));
  expect_orthogonal(v);

  const auto [u, s, vh] = svd(a);
  EXPECT_TRUE(agree(times(u.view(), scaled(times(vh.view(), x), s)), ax));
  expect_orthogonal(u);
  expect_orthogonal(vh);
  EXPECT_LE(memory_usage(Device::gpu()).peak, std::size_t{256} << 20);
}

}  // namespace
}  // namespace eigentile::test

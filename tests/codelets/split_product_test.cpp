// Products from split operands must be as accurate as plain arithmetic, entry by entry.
#include "codelets/product/gemm.hpp"
#include "tests/codelets/codelet_test.hpp"

namespace eigentile::test {
namespace {

using kernels::Entries;

Dense magnitudes(const Dense& a) {
  return generate(a.rows(), a.cols(), [&](Index i, Index j) { return std::abs(a(i, j)); });
}

/// From one down to 2^-bits, in no order.
double grade(Index i, int bits) { return std::ldexp(1, -static_cast<int>(i * 37 % (bits + 1))); }

struct Form {
  Entries entries = Entries::any;
  Op op_a = Op::none;
  Op op_b = Op::none;
  bool accumulates = false;
};

class SplitProduct : public CodeletTest {
 protected:
  /// Large enough to be split, and ragged on every side.
  static constexpr Index rows = 330;
  static constexpr Index cols = 203;
  static constexpr Index depth = 1031;

  /// A sum of n terms in plain arithmetic may be off by n epsilon of the terms' magnitudes, and typically is
  /// by the root of that if they have one sign. A CPU is only held to the latter.
  template <class T>
  static void check(const Dense& wide_a, const Dense& wide_b, Form form = {}) {
    const Dense a = widen(narrow<T>(wide_a));
    const Dense b = widen(narrow<T>(wide_b));
    const Dense sizes = magnitudes(a) * magnitudes(b);
    const Dense before = widen(narrow<T>((form.accumulates ? 0.125 : 0) * sizes));
    const Dense expected = before - a * b;
    const auto stored = [](Op op, const Dense& x) { return input<T>(op == Op::none ? x : adjoint(x)); };
    on_every_device([&] {
      const auto c = form.accumulates ? input<T>(before) : output<T>(a.rows(), b.cols());
      run<codelets::Gemm<T>>(form.entries, form.op_a, form.op_b, -1.0F, stored(form.op_a, a),
                             stored(form.op_b, b), form.accumulates ? 1.0F : 0.0F, c);
      const Dense errors = widen(c) - expected;
      const bool is_split = GetParam() == Backend::gpu && policy.most_of_a_gpu.shared_memory > 99 << 10;
      const double limit = (is_split ? 7 : std::sqrt(a.cols())) * epsilon<T>;
      Index wrong = 0;
      for (Index k = 0; k < errors.size(); ++k)
        wrong += std::abs(errors[k]) <= limit * sizes[k].real() ? 0 : 1;
      EXPECT_EQ(wrong, 0);
    });
  }

  static void for_each_single(const auto& test) {
    test.template operator()<float>();
    SCOPED_TRACE("complex");
    test.template operator()<std::complex<float>>();
  }

  template <class T>
  static Dense scaled_noise(Index m, Index n, const std::function<double(Index, Index)>& scale) {
    const Dense noise = random<T>(m, n);
    return generate(m, n, [&](Index i, Index j) { return noise(i, j) * scale(i, j); });
  }
};
ON_BACKENDS(SplitProduct, Backend::cpu, Backend::gpu);

TEST_P(SplitProduct, EveryForm) {
  for_each_single([]<class T>() {
    // With odd sizes no column is aligned.
    for (const Index odd : {0, 1}) {
      const Dense a = 0.125 * random<T>(332 + odd, 1032 + odd);
      const Dense b = 0.125 * random<T>(1032 + odd, 200 + odd, 2);
      for (const Entries entries : {Entries::any, Entries::near_unit}) {
        check<T>(a, b, {entries, Op::none, odd == 1 ? Op::none : Op::adjoint, true});
        check<T>(a, b, {entries, Op::adjoint, odd == 1 ? Op::adjoint : Op::none, false});
      }
    }
  });
}

TEST_P(SplitProduct, OperandsOfOneSign) {
  for_each_single([]<class T>() {
    for (const Entries entries : {Entries::any, Entries::near_unit})
      check<T>(magnitudes(random<T>(rows, depth)), magnitudes(random<T>(depth, cols, 2)), {entries});
  });
}

TEST_P(SplitProduct, OperandsOfWideRange) {
  for_each_single([]<class T>() {
    // Rows and columns over 30 decades, and terms whose factors are as far apart.
    check<T>(scaled_noise<T>(rows, depth, [](Index i, Index) { return 1e15 * grade(i, 100); }),
             scaled_noise<T>(depth, cols, [](Index, Index j) { return 1e15 * grade(j, 100); }));
    check<T>(scaled_noise<T>(rows, depth, [](Index, Index k) { return grade(k, 100); }),
             scaled_noise<T>(depth, cols, [](Index k, Index) { return 1 / grade(k, 100); }));
  });
}

TEST_P(SplitProduct, OperandsNearUnderflow) {
  for_each_single([]<class T>() {
    const double tiny = 16 * std::numeric_limits<float>::min();
    check<T>(tiny * random<T>(rows, depth), random<T>(depth, cols, 2));
    check<T>(random<T>(rows, depth), tiny * random<T>(depth, cols, 2));
    check<T>(std::sqrt(tiny) * random<T>(rows, depth), std::sqrt(tiny) * random<T>(depth, cols, 2));
  });
}

TEST_P(SplitProduct, SmallEntriesOfUnitVectors) {
  for_each_single([]<class T>() {
    check<T>(scaled_noise<T>(rows, depth, [](Index i, Index) { return grade(i, 14); }),
             scaled_noise<T>(depth, cols, [](Index, Index j) { return grade(j, 14); }), {Entries::near_unit});
  });
}

}  // namespace
}  // namespace eigentile::test

// Runs single codelets, on a CPU and on a GPU.
#pragma once

#include "tests/support/backend.hpp"
#include "tests/support/older_gpus.hpp"
#include "tests/support/ratios.hpp"

namespace eigentile::test {

class CodeletTest : public BackendTest {
 protected:
  template <class Codelet>
  static void run(const auto&... arguments) {
    Operation operation("test", device());
    operation.submit<Codelet>(arguments...);
    operation.wait();
    expect_placement();
  }

  static void on_every_device(const auto& test) { GetParam() == Backend::cpu ? test() : for_each_gpu(test); }

  template <class T>
  static TiledMatrix<T> input(const Dense& a) {
    return TiledMatrix<T>(narrow<T>(a, device()));
  }

  /// Full of NaN, so that an entry that is not written shows.
  template <class T>
  static TiledMatrix<T> output(Index rows, Index cols = 1) {
    if constexpr (Scalar<T>) {
      return input<T>(generate(rows, cols, [](Index, Index) { return std::nan(""); }));
    } else {
      return {rows, cols, {}, device()};
    }
  }
};

#define ON_CPU_AND_GPU(Suite) \
  using Suite = CodeletTest;  \
  ON_BACKENDS(Suite, Backend::cpu, Backend::gpu)

/// The n x 2 form of a tridiagonal or bidiagonal matrix, written out.
inline Dense from_diagonals(const Dense& diagonals, bool symmetric) {
  return generate(diagonals.rows(), diagonals.rows(), [&](Index i, Index j) {
    if (i == j) return diagonals(i, 0);
    return j == i + 1 || (symmetric && i == j + 1) ? diagonals(std::min(i, j), 1) : 0;
  });
}

}  // namespace eigentile::test

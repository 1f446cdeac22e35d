// The STCollection's tridiagonal and bidiagonal matrices, and NIST's certified regressions, read in place
// from the folder that EIGENTILE_TEST_DATA names. tests/cli covers the Matrix Market files.
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/solvers/properties.hpp"

namespace eigentile::test {
namespace {

namespace fs = std::filesystem;

/// The numbers in a line or a file, Fortran's exponents included.
std::vector<double> numbers_in(std::istream&& input) {
  std::vector<double> numbers;
  for (std::string word; input >> word;) {
    std::ranges::replace(word, 'D', 'E');
    numbers.push_back(std::strtod(word.c_str(), nullptr));
  }
  return numbers;
}

Dense read_two_diagonals(const fs::path& file, bool symmetric) {
  const std::vector<double> numbers = numbers_in(std::ifstream(file));
  const auto n = static_cast<Index>(numbers.at(0));
  return generate(n, n, [&](Index i, Index j) {
    if (i == j) return numbers.at(3 * i + 2);
    return j == i + 1 || (symmetric && i == j + 1) ? numbers.at(3 * std::min(i, j) + 3) : 0;
  });
}

struct Regression {
  Dense a;
  Dense b;
  std::vector<double> certified;
};

Regression read_regression(const fs::path& file) {
  constexpr int first_data_line = 61;
  std::vector<double> certified;
  std::vector<std::vector<double>> rows;
  std::ifstream input(file);
  int number = 0;
  for (std::string line; std::getline(input, line);) {
    std::istringstream words(line);
    if (++number >= first_data_line) {
      if (auto row = numbers_in(std::move(words)); !row.empty()) rows.push_back(row);
    } else if (std::string name; words >> name && name == "B" + std::to_string(certified.size())) {
      certified.push_back(numbers_in(std::move(words)).at(0));
    }
  }
  const bool polynomial = rows.at(0).size() == 2;
  return {generate(std::ssize(rows), std::ssize(certified),
                   [&](Index i, Index j) {
                     return polynomial ? std::pow(rows[i][1], j) : (j == 0 ? 1 : rows[i][j]);
                   }),
          generate(std::ssize(rows), 1, [&](Index i, Index) { return rows[i][0]; }), certified};
}

class PublishedData : public BackendTest {
 protected:
  void SetUp() override {
    if (std::getenv("EIGENTILE_TEST_DATA") == nullptr) GTEST_SKIP() << "EIGENTILE_TEST_DATA is not set";
    BackendTest::SetUp();
  }

  static void for_each_file(const char* folder, const auto& test) {
    int count = 0;
    for (const auto& entry : fs::directory_iterator(fs::path(std::getenv("EIGENTILE_TEST_DATA")) / folder)) {
      if (entry.path().extension() != ".dat") continue;
      SCOPED_TRACE(entry.path().filename().string());
      test(entry.path());
      ++count;
    }
    EXPECT_GT(count, 0);
  }
};
ON_BACKENDS(PublishedData, Backend::cpu, Backend::gpu, Backend::both);

TEST_P(PublishedData, StCollection) {
  for_each_file("stcollection", [](const fs::path& file) {
    const bool bidiagonal = file.filename().string().starts_with("B_");
    const Dense a = read_two_diagonals(file, !bidiagonal);
    const Matrix<double> input = narrow<double>(a, device());
    // The planner may give a small one to LAPACK.
    const bool is_small = a.rows() <= 520;
    const Execution tiled{.tiling = Tiling{0, 64}};
    if (a.rows() <= 200) {
      EXPECT_TRUE((bidiagonal ? svd_holds : eigh_holds)(precision_of<double>, {{a, a}},
                                                        {Form::batch, Tiling{0, 2}, device()}));
    }
    if (bidiagonal) {
      EXPECT_TRUE(!is_small || valid(a, svd(input, SvdMode::full, tiled)));
      const Svd<double> result = svd(input);
      EXPECT_TRUE(valid(a, result));
      EXPECT_TRUE(close(widen(svdvals(input)), widen(result.s), 1e-13));
      return;
    }
    EXPECT_TRUE(!is_small || valid(a, eigh(input, {}, tiled)));
    const Eigh<double> result = eigh(input);
    EXPECT_TRUE(valid(a, result));
    const std::vector<double> listed = numbers_in(std::ifstream(fs::path(file).replace_extension(".eig")));
    if (listed.empty()) return;
    const Dense expected = generate(a.rows(), 1, [&](Index i, Index) { return listed.at(i + 1); });
    for (const Dense& values : {widen(result.values), widen(eigvalsh(input))}) {
      EXPECT_TRUE(within(1e-13, norm(adjoint(values - expected)), norm(adjoint(expected))));
    }
  });
}

TEST_P(PublishedData, NistRegressions) {
  // What Householder QR reaches in double precision, less a digit or two; Filip's and Pontius's are targets.
  const std::map<std::string, double> digits{{"Filip", 7},    {"Longley", 10}, {"Norris", 11},
                                             {"Pontius", 11}, {"Wampler1", 8}, {"Wampler2", 11},
                                             {"Wampler3", 8}, {"Wampler4", 7}, {"Wampler5", 5}};
  for_each_file("nist_strd", [&](const fs::path& file) {
    const auto [a, b, certified] = read_regression(file);
    const Request cut{.a = {a, a}, .b = {b, b}};
    const Request uncut{.a = {a, a}, .b = {b, b}, .lstsq = {.rcond = 0}};
    for (const Route& route : every_route(device())) {
      const auto fit_of = [&](const Request& request) {
        return solve<double>(Routine::lstsq, request, route).back();
      };
      for (const Parts& fit : {fit_of(cut), fit_of(uncut)}) {
        const Dense& x = fit[0];
        EXPECT_EQ(fit[2][0].real(), a.cols()) << "is the rank, " << route;
        EXPECT_TRUE(valid_lstsq(a, b, x, epsilon<double>)) << route;
        for (Index k = 0; k < x.size(); ++k) {
          EXPECT_GE(-std::log10(std::abs(x[k] / certified[k] - 1.0)), digits.at(file.stem()))
              << "B" << k << ", " << route;
        }
      }
      // The cut-off changes no bit, but the side that a task runs on does.
      set_deterministic(GetParam() == Backend::both);
      EXPECT_TRUE(close(fit_of(cut)[0], fit_of(uncut)[0], 0)) << route;
      set_deterministic(false);
    }
  });
}

}  // namespace
}  // namespace eigentile::test

#include "program.hpp"

#include <cmath>
#include <eigentile/config.hpp>

#include "cli/io/npy.hpp"
#include "cli/io/read_matrix.hpp"
#include "expectations.hpp"
#include "scratch_directory.hpp"

namespace eigentile::cli_test {
namespace {

template <class T = double>
void expect_near(const Rows<T>& actual, const Rows<T>& expected, double tolerance = 1e-13) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    ASSERT_EQ(actual[i].size(), expected[i].size());
    for (std::size_t j = 0; j < actual[i].size(); ++j) {
      EXPECT_LE(std::abs(actual[i][j] - expected[i][j]), tolerance) << "at " << i << ", " << j;
    }
  }
}

template <class T = double>
Rows<T> printed(const ProgramRun& run) {
  EXPECT_EQ(run.status, 0) << run.err;
  return rows_of<T>(io::parse_delimited(run.out));
}

void expect_refusal(const ProgramRun& run, int status, std::string_view cause) {
  EXPECT_EQ(run.status, status) << run.err;
  EXPECT_TRUE(mentions(run.err, cause));
  EXPECT_EQ(run.out, "");
}

class Program : public testing::Test {
 protected:
  using Shape = std::pair<Index, Index>;

  io::MatrixFile saved(const std::string& name) const { return io::read_matrix(scratch.path("out/" + name)); }

  Shape saved_shape(const std::string& name) const {
    return std::visit([](const auto& a) { return Shape(a.rows(), a.cols()); }, saved(name).array);
  }

  std::string write_npy(const std::string& name, const io::AnyArray& a) const {
    const auto [header, elements, owner] = io::encode_npy(a, false);
    return scratch.write(name, header + std::string(elements));
  }

  /// A batch of 2 x 3 members, of which number k is k + 1 times `first`.
  std::string write_multiples(const std::string& name, const Matrix<double>& first) const {
    const Batch<double> batch({2, 3}, first.rows(), first.cols());
    for (Index k = 0; k < batch.elements().size(); ++k) {
      const Index multiple = k / first.size() + 1;
      batch.elements()[k] = first[k % first.size()] * static_cast<double>(multiple);
    }
    return write_npy(name, batch);
  }

  ScratchDirectory scratch;
  std::string out = scratch.path("out");
  std::string symmetric = scratch.write("symmetric.txt", "5 2\n2 2\n");
  std::string tall = scratch.write("tall.txt", "3 0\n4 0\n0 2\n");
};

TEST_F(Program, SolvesAKnownProblemWithNoArguments) {
  const ProgramRun run = run_program({});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_LT(run.figures("largest error").at(0), 1e-13);
  EXPECT_LT(run.figures("residual").at(0), 50);
  EXPECT_GT(run.figures("time").at(0), 0);
  EXPECT_EQ(run.err, "");
}

TEST_F(Program, DescribesItselfAndTheMachine) {
  EXPECT_EQ(run_program({"--version"}).out, "eigentile " + std::string(version) + '\n');
  EXPECT_TRUE(mentions(run_program({"--help"}).out, "lstsq"));
  EXPECT_TRUE(mentions(run_program({"eigh", "--help"}).out, "--subset"));
  EXPECT_EQ(run_program({"info"}, {{"EIGENTILE_CPU_BUDGET=1"}}).figures("CPU budget").at(0), 1);
}

TEST_F(Program, PrintsOnlyValuesOnRequest) {
  expect_near(printed(run_program({"eigh", symmetric, "--values"})), {{1}, {6}});
  expect_near(printed(run_program({"eigh", symmetric, "--values", "--subset", "1:2"})), {{6}});
  expect_near(printed(run_program({"svd", tall, "--values"})), {{5}, {2}});
  Rows<> diagonal = printed(run_program({"qr", tall, "--values"}));
  for (auto& row : diagonal) row[0] = std::abs(row[0]);
  expect_near(diagonal, {{5}, {2}});
}

TEST_F(Program, ReadsStandardInputAndPrintsEveryDigit) {
  expect_near(printed(run_program({"svd", "-", "--values"}, {.input = "1.2345678901234567\n"})),
              {{1.2345678901234567}}, 5e-16);
}

TEST_F(Program, SavesEigenpairs) {
  ASSERT_EQ(run_program({"eigh", symmetric, "--out", out}).status, 0);
  EXPECT_TRUE(saved("w.npy").is_vector);
  expect_near(rows_of(saved("w.npy")), {{1}, {6}});
  const double c = 1 / std::sqrt(5.0);
  expect_near(rows_of(saved("v.npy")), {{-c, 2 * c}, {2 * c, c}});

  ASSERT_EQ(run_program({"eigh", symmetric, "--out", out, "--subset", "0:1"}).status, 0);
  expect_near(rows_of(saved("v.npy")), {{-c}, {2 * c}});
}

TEST_F(Program, SavesThinFactorsUnlessAskedForSquareOnes) {
  ASSERT_EQ(run_program({"svd", tall, "--out", out, "--values"}).status, 0);
  expect_near(rows_of(saved("u.npy")), {{0.6, 0}, {0.8, 0}, {0, 1}});
  expect_near(rows_of(saved("s.npy")), {{5}, {2}});
  expect_near(rows_of(saved("vh.npy")), {{1, 0}, {0, 1}});
  ASSERT_EQ(run_program({"svd", tall, "--out", out, "--full"}).status, 0);
  EXPECT_EQ(saved_shape("u.npy"), Shape(3, 3));

  ASSERT_EQ(run_program({"qr", tall, "--out", out}).status, 0);
  EXPECT_EQ(saved_shape("q.npy"), Shape(3, 2));
  EXPECT_EQ(saved_shape("r.npy"), Shape(2, 2));
  ASSERT_EQ(run_program({"qr", tall, "--out", out, "--complete"}).status, 0);
  EXPECT_EQ(saved_shape("q.npy"), Shape(3, 3));
  EXPECT_EQ(saved_shape("r.npy"), Shape(3, 2));
}

TEST_F(Program, SolvesGeneralizedEigenproblems) {
  const std::string a = scratch.write("a.txt", "2 0\n0 12\n");
  const std::string b = scratch.write("b.txt", "2 0\n0 4\n");
  expect_near(printed(run_program({"eigh", a, b, "--values"})), {{1}, {3}});
  expect_near(printed(run_program({"eigh", a, b, "--type", "2", "--subset", "1:2", "--values"})), {{48}});
  for (const char* type : {"1", "2", "3"})
    EXPECT_LT(run_program({"eigh", a, b, "--type", type, "--out", out}).figures("residual").at(0), 50);
  EXPECT_EQ(saved_shape("v.npy"), Shape(2, 2));
  expect_refusal(run_program({"eigh", a, scratch.write("c.txt", "1 2\n2 1\n")}), 1,
                 "b that is not positive definite");
  expect_refusal(run_program({"eigh", a, scratch.write("d.txt", "5\n")}), 2, "one size");
  expect_refusal(run_program({"eigh", a, "--type", "2"}), 2, "--type");
}

TEST_F(Program, GivesTheTopTripletsAndThePolarFactors) {
  expect_near(printed(run_program({"svd", tall, "--top", "1", "--values"})), {{5}});
  const ProgramRun top = run_program({"svd", tall, "--top", "1", "--out", out});
  EXPECT_LT(top.figures("residual").at(0), 50);
  EXPECT_EQ(saved_shape("u.npy"), Shape(3, 1));
  expect_refusal(run_program({"svd", tall, "--top", "3"}), 2, "no top 3");
  expect_refusal(run_program({"svd", tall, "--top", "1", "--full"}), 2, "--full");

  expect_near(printed(run_program({"polar", tall, "--values"})), {{0.6, 0}, {0.8, 0}, {0, 1}});
  EXPECT_LT(run_program({"polar", tall, "--out", out}).figures("residual").at(0), 50);
  EXPECT_EQ(saved_shape("p.npy"), Shape(2, 2));
}

TEST_F(Program, SolvesLeastSquaresForAnyRightSide) {
  const auto solve = [&](const char* b) {
    return run_program({"lstsq", tall, "-", "--values", "--out", out}, {.input = b});
  };
  expect_near(printed(solve("3 4\n4 -3\n6 2\n")), {{1, 0}, {3, 1}});
  EXPECT_FALSE(saved("x.npy").is_vector);
  expect_near(printed(solve("3 4 6\n")), {{1}, {3}});
  EXPECT_TRUE(saved("x.npy").is_vector);
  expect_near<Complex>(printed<Complex>(solve("3\n4\n2-6j\n")), {{1}, {{1, -3}}});
}

TEST_F(Program, TruncatesWithRcond) {
  const ProgramRun run =
      run_program({"lstsq", tall, "-", "--rcond", "0.5", "--out", out}, {.input = "3\n4\n6\n"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.figures("rank").at(0), 1);
  expect_near(rows_of(saved("x.npy")), {{1}, {0}});
}

TEST_F(Program, PrintsTheResidualSumOfSquaresAtAnyRankAndShape) {
  const auto summary = [&](const char* a, const char* b) {
    return run_program({"lstsq", scratch.write("a.txt", a), "-"}, {.input = b});
  };
  EXPECT_NEAR(summary("3 0\n4 0\n0 2\n", "4\n-3\n6\n").figures("RSS").at(0), 25, 1e-9);
  EXPECT_NEAR(summary("1 1\n1 1\n1 1\n", "1\n2\n6\n").figures("RSS").at(0), 14, 1e-9);
  EXPECT_NEAR(summary("1 1 1\n1 1 1\n", "1\n5\n").figures("RSS").at(0), 8, 1e-9);
  EXPECT_TRUE(
      mentions(summary("1\n1\n", "1 1\n5 7\n").out, "8, 18 = residual sum of squares of each column"));

  const ProgramRun batch =
      run_program({"lstsq", write_multiples("a.npy", {{1}, {1}}), write_multiples("b.npy", {{1}, {3}})});
  EXPECT_TRUE(mentions(batch.out, "2 for matrix [0, 0] = residual sum of squares; 182 for all matrices"));
}

TEST_F(Program, AlwaysSaysWhenItLowersTheRank) {
  const std::string b = scratch.write("b.txt", "1\n2\n6\n");
  const Surroundings dependent{.input = "1 1\n1 1\n1 1\n"};
  EXPECT_TRUE(mentions(run_program({"lstsq", "-", b}, dependent).err, "rank is lowered to 1 of 2"));
  const ProgramRun values = run_program({"lstsq", "-", b, "--values"}, dependent);
  EXPECT_TRUE(mentions(values.err, "rank is lowered to 1 of 2"));
  expect_near(printed(values), {{1.5}, {1.5}});
  EXPECT_TRUE(mentions(run_program({"lstsq", tall, b, "--rcond", "0.5"}).err, "1 of 2, by --rcond"));
  EXPECT_EQ(run_program({"lstsq", tall, b}).err, "");

  const Batch<double> batch({2, 3}, 2, 2);
  std::ranges::fill(batch.elements(), 1);
  for (const Index k : {0, 1, 2, 4}) batch[k](0, 1) = 0;
  const std::string file = write_npy("batch.npy", batch);
  EXPECT_TRUE(mentions(run_program({"lstsq", file, file, "--values"}).err,
                       "lowered to 1 of 2 in matrix [1, 0], and lowered in 1 more"));
}

TEST_F(Program, KeepsSinglePrecisionUnlessToldOtherwise) {
  const std::string single = write_npy("single.npy", io::as_batch(Matrix<float>{{5, 2}, {2, 2}}));
  EXPECT_TRUE(mentions(run_program({"eigh", single, "--out", out}).out, "single precision"));
  expect_near<float>(rows_of<float>(saved("w.npy")), {{1}, {6}}, 1e-5);
  expect_near(printed(run_program({"eigh", single, "--values", "--precision", "double"})), {{1}, {6}});
  EXPECT_TRUE(mentions(run_program({"qr", tall, "--precision", "single"}).out, "single precision"));
  EXPECT_TRUE(mentions(run_program({"lstsq", single, symmetric}).out, "single.npy: 2 x 2, real, double"));
}

TEST_F(Program, SaysWhichTriangleItRead) {
  const std::string lopsided = scratch.write("lopsided.txt", "0 2\n1 0\n");
  const ProgramRun lower = run_program({"eigh", lopsided, "--values"});
  expect_near(printed(lower), {{-1}, {1}});
  EXPECT_TRUE(mentions(lower.err, "only its lower triangle"));
  const ProgramRun upper = run_program({"eigh", lopsided, "--values", "--upper"});
  expect_near(printed(upper), {{-2}, {2}});
  EXPECT_TRUE(mentions(upper.err, "only its upper triangle"));

  EXPECT_EQ(run_program({"eigh", "-"}, {.input = "0 nan\n1 0\n"}).status, 0);
  EXPECT_EQ(run_program({"eigh", "-"}, {.input = "0 -1j\n1j 0\n"}).err, "");
}

TEST_F(Program, SolvesZeroAndEmptyMatrices) {
  const std::string empty = write_npy("empty.npy", Batch<double>({}, 0, 0));
  const std::string no_members = write_npy("none.npy", Batch<double>({0}, 2, 2));
  for (const char* command : {"eigh", "eig", "svd", "qr"}) {
    EXPECT_EQ(run_program({command, "-"}, {.input = "0 0\n0 0\n"}).figures("residual"), std::vector{0.0})
        << command;
    EXPECT_EQ(run_program({command, empty, "--out", out}).status, 0) << command;
    EXPECT_EQ(run_program({command, no_members, "--out", out}).status, 0) << command;
  }
}

TEST_F(Program, GivesComplexEigenpairsOnlyWhereThereAreAny) {
  const ProgramRun rotation = run_program({"eig", "-", "--out", out}, {.input = "1 -2\n2 1\n"});
  ASSERT_EQ(rotation.status, 0) << rotation.err;
  EXPECT_LT(rotation.figures("residual").at(0), 20);
  expect_near<Complex>(rows_of<Complex>(saved("w.npy")), {{{1, 2}}, {{1, -2}}});
  expect_near<Complex>(printed<Complex>(run_program({"eig", "-", "--values"}, {.input = "1 -2\n2 1\n"})),
                       {{{1, 2}}, {{1, -2}}});

  ASSERT_EQ(run_program({"eig", "-", "--out", out}, {.input = "1 3\n0 5\n"}).status, 0);
  expect_near(rows_of(saved("w.npy")), {{1}, {5}});
  expect_near(rows_of(saved("v.npy")), {{1, 0.6}, {0, 0.8}});
  expect_refusal(run_program({"eig", tall}), 2, "eig needs a square matrix");
}

TEST_F(Program, SolvesAndChecksABatch) {
  const std::string batch = write_multiples("batch.npy", {{5, 2}, {2, 2}});
  for (const char* command : {"eig", "svd", "qr", "eigh"}) {
    const ProgramRun run = run_program({command, batch, "--out", out});
    ASSERT_EQ(run.status, 0) << run.err;
    EXPECT_TRUE(mentions(run.out, "2 x 3 matrices of 2 x 2"));
    EXPECT_TRUE(mentions(run.out, "worst for matrix ["));
  }
  for (const char* name : {"w.npy", "s.npy"})
    EXPECT_TRUE(mentions(scratch.read("out/" + std::string(name)), "(2, 3, 2)"));
  for (const char* name : {"v.npy", "u.npy", "vh.npy", "q.npy", "r.npy"}) {
    EXPECT_TRUE(mentions(scratch.read("out/" + std::string(name)), "(2, 3, 2, 2)"));
  }
  expect_near(rows_of(saved("w.npy"), 1), {{4, 24}, {5, 30}, {6, 36}});
  EXPECT_EQ(rows_of(saved("r.npy"), 5)[1][0], 0);
  expect_near(printed(run_program({"svd", batch, "--values"})),
              {{6, 1}, {12, 2}, {18, 3}, {24, 4}, {30, 5}, {36, 6}});
}

TEST_F(Program, SolvesABatchOfLeastSquaresForVectorsOrMatrices) {
  const std::string a = write_multiples("a.npy", {{3, 0}, {4, 0}, {0, 2}});
  const std::string matrices = write_multiples("b.npy", {{3, 4}, {4, -3}, {6, 2}});
  ASSERT_EQ(run_program({"lstsq", a, matrices, "--out", out}).status, 0);
  expect_near(rows_of(saved("x.npy"), 5), {{1, 0}, {3, 1}});

  const Batch<double> rows({2}, 3, 3);
  for (Index k = 0; k < 18; ++k) rows.elements()[k] = std::array{180, 240, 360}[k % 9 / 3];
  const ProgramRun run = run_program({"lstsq", a, write_npy("vectors.npy", rows), "--values", "--out", out});
  expect_near(printed(run), {{60, 180}, {30, 90}, {20, 60}, {15, 45}, {12, 36}, {10, 30}}, 1e-12);
  EXPECT_TRUE(mentions(scratch.read("out/x.npy"), "(2, 3, 2)"));

  expect_refusal(run_program({"lstsq", a, tall}), 2, "must be 2 x 3 x 3 or 2 x 3 x 3 x N");
  expect_refusal(run_program({"lstsq", tall, matrices}), 2, "must be 3 or 3 x N");
}

TEST_F(Program, NamesTheMemberAtFault) {
  const Batch<double> batch({2, 3}, 2, 2);
  std::ranges::fill(batch.elements(), 1);
  batch[5](0, 1) = std::nan("");
  const std::string file = write_npy("batch.npy", batch);
  expect_refusal(run_program({"svd", file}), 2, "in matrix [1, 2], the entry in row 1, column 2 is NaN");
  EXPECT_TRUE(mentions(run_program({"eigh", file}).err, "matrix [1, 2] is not symmetric"));
}

TEST_F(Program, ExplainsARunAndDrawsItsGraph) {
  const ProgramRun run = run_program({"qr", tall, "--explain", "--graph", scratch.path("qr.dot")});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_TRUE(mentions(run.out, "\nplaced on "));
  EXPECT_TRUE(scratch.read("qr.dot").starts_with("digraph"));
  EXPECT_TRUE(mentions(scratch.read("qr.dot"), "<double>"));

  const ProgramRun values = run_program({"eigh", symmetric, "--explain", "--values"});
  expect_near(printed(values), {{1}, {6}});
  EXPECT_TRUE(mentions(values.err, "\nplaced on "));
  expect_refusal(run_program({"qr", tall, "--graph", scratch.path()}), 2, "names no file");
}

TEST_F(Program, ExitsWith2ForBadInput) {
  expect_refusal(run_program({"invert", tall}), 2, "invert");
  expect_refusal(run_program({"svd"}), 2, "required");
  expect_refusal(run_program({"svd", tall, "--precision", "half"}), 2, "half");
  expect_refusal(run_program({"svd", scratch.path("none.mtx")}), 2, "none.mtx: No such file");
  expect_refusal(run_program({"svd", tall, "--out", tall}), 2, "cannot write to the directory");
  expect_refusal(run_program({"eigh", tall}), 2, "3 x 2");
  expect_refusal(run_program({"eigh", symmetric, "--subset", "3"}), 2, "BEGIN:END");
  expect_refusal(run_program({"eigh", symmetric, "--subset", "0:3"}), 2, "subset");
  expect_refusal(run_program({"lstsq", tall, symmetric}), 2, "has 3 rows");
  expect_refusal(run_program({"qr", "-"}, {.input = "1 2\ninf 3\n"}), 2, "row 2, column 1 is NaN or Inf");
  expect_refusal(run_program({"qr", tall}, {{"EIGENTILE_CPU_BUDGET=many"}}), 2, "EIGENTILE_CPU_BUDGET");
}

TEST_F(Program, ExitsWith1WithNothingToRunOn) {
  expect_refusal(run_program({"qr", tall, "--out", out}, {{"EIGENTILE_CPU_BUDGET=0", "EIGENTILE_GPUS=none"}}),
                 1, "EIGENTILE_CPU_BUDGET");
  EXPECT_TRUE(std::filesystem::is_empty(out));
}

}  // namespace
}  // namespace eigentile::cli_test

// Headers and index columns that look like numbers, and rows that two files must pair, through the program.
#include "expectations.hpp"
#include "program.hpp"
#include "scratch_directory.hpp"

namespace eigentile::cli_test {
namespace {

using Words = std::vector<std::string>;

const std::string people = "31,62.5,1.75\n45,80.25,1.82\n27,55.5,1.6\n";
const std::string counts = "7,2,9\n4,8,1\n3,3,5\n";

ProgramRun values(const std::string& command, const std::string& text, const Words& options = {}) {
  Words words{command, "-", "--values"};
  words.insert(words.end(), options.begin(), options.end());
  return run_program(words, {.input = text});
}

/// Puts `name` and `header` above the rows, and the numbers from `first` before them.
std::string with_index(const std::string& name, int first, const std::string& rows,
                       const std::string& header = "a,b,c") {
  std::string text = name + ',' + header + '\n';
  std::istringstream lines(rows);
  for (std::string line; std::getline(lines, line);) text += std::to_string(first++) + ',' + line + '\n';
  return text;
}

void expect_same(const ProgramRun& run, const ProgramRun& clean) {
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_NE(run.out, "");
  EXPECT_EQ(run.out, clean.out);
}

void expect_choice(const ProgramRun& run, const std::string& option) {
  EXPECT_EQ(run.status, 2);
  EXPECT_EQ(run.out, "");
  EXPECT_TRUE(mentions(run.err, "--" + option + ' '));
  EXPECT_TRUE(mentions(run.err, "--no-" + option + ' '));
}

class Labels : public testing::Test {
 protected:
  ProgramRun fit(const std::string& a, const std::string& b, const Words& options = {}) const {
    Words words{"lstsq", scratch.write("a.csv", a), scratch.write("b.csv", b), "--values"};
    words.insert(words.end(), options.begin(), options.end());
    return run_program(words);
  }

  ScratchDirectory scratch;
};

TEST_F(Labels, NumbersAreAHeaderWhereOnlyThatFits) {
  for (const std::string& rows : {people, counts}) {
    const ProgramRun eig = values("eig", rows);
    const ProgramRun lstsq = fit(rows, "4\n2\n7\n");
    for (const std::string header : {"0,1,2\n", "2019,2020,2021\n", "400,410,420\n"}) {
      SCOPED_TRACE(header + rows);
      const ProgramRun run = values("eig", header + rows);
      expect_same(run, eig);
      EXPECT_TRUE(mentions(run.err, "is skipped as a header"));
      expect_same(fit(header + rows, "4\n2\n7\n"), lstsq);
    }
  }
  expect_same(values("eigh", "0,1\n5,2\n2,2\n"), values("eigh", "5,2\n2,2\n"));
  expect_same(fit("a,b,c\n" + people, "0\n4.5\n2\n7\n"), fit(people, "4.5\n2\n7\n"));
}

TEST_F(Labels, AHeaderOfNumbersIsOtherwiseTheUsersChoice) {
  const ProgramRun without = values("svd", people);
  for (const std::string header : {"0,1,2\n", "2019,2020,2021\n", "400,410,420\n"}) {
    SCOPED_TRACE(header);
    expect_choice(values("svd", header + people), "header");
    expect_same(values("svd", header + people, {"--header"}), without);
    expect_same(values("svd", header + people, {"--skip-lines", "1"}), without);
    expect_same(values("svd", header + people, {"--no-header"}),
                values("svd", "a,b,c\n" + (header + people)));
  }
  expect_same(values("svd", "a,b,c\n" + people, {"--header"}), without);
  expect_choice(values("eig", "2019,2020,2021\n31,62.5,1.75\n45,80.25,1.82\n"), "header");
  EXPECT_EQ(values("svd", people, {"--header", "--no-header"}).status, 2);
}

TEST_F(Labels, EachFileOfAFitHasItsOwnOptions) {
  const ProgramRun clean = fit(people, "4.5\n2\n7\n");
  expect_choice(fit("0,1,2\n" + people, "0\n4.5\n2\n7\n"), "header");
  expect_same(fit("0,1,2\n" + people, "0\n4.5\n2\n7\n", {"--header"}), clean);
  expect_same(fit(people, "9\n4.5\n2\n7\n", {"--b-header"}), clean);

  const std::string b = with_index("id", 1, "4.5\n2\n7\n", "y");
  expect_choice(fit(people, b), "b-index");
  expect_same(fit(with_index("id", 1, people), b, {"--index", "--b-index"}), clean);
}

TEST_F(Labels, AColumnThatCountsTheRowsFollowsTheSameRule) {
  const ProgramRun eig = values("eig", people);
  const ProgramRun svd = values("svd", people);
  for (const std::string& text :
       {with_index("Unnamed: 0", 0, people), with_index("id", 1, people),
        with_index("ID", 101, people, "2019,2020,2021"),
        std::string("a,id,b,c\n31,1.0,62.5,1.75\n45,2.0,80.25,1.82\n27,3.0,55.5,1.6\n")}) {
    SCOPED_TRACE(text);
    const ProgramRun run = values("eig", text);
    expect_same(run, eig);
    EXPECT_TRUE(mentions(run.err, "is skipped as an index"));
    expect_choice(values("svd", text), "index");
    expect_choice(fit(text, "4\n2\n7\n"), "index");
    expect_same(values("svd", text, {"--index"}), svd);
  }
  expect_same(values("svd", with_index("id", 1, people), {"--no-index"}),
              values("svd", with_index("t", 1, people)));
}

TEST_F(Labels, AWeakSuspectIsDataWithANote) {
  const ProgramRun column = values("svd", with_index("t", 1, people));
  EXPECT_EQ(column.status, 0);
  EXPECT_TRUE(mentions(column.err, "the first column is read as data; if it is an index, pass --index"));
  const ProgramRun row = values("svd", "0,1\n0.5,2.5\n");
  EXPECT_EQ(row.status, 0);
  EXPECT_TRUE(mentions(row.err, "line 1: '0,1' is read as data; if it is a header, pass --header"));
}

TEST_F(Labels, PlainMatricesOpenWithoutRemark) {
  for (const char* text : {"1,2,3\n4,5,6\n7,8,10\n", "0,1,2\n3,4,5\n6,7,8\n", "0,1,2\n1,0,3\n4,-3,8\n",
                           "0,1\n-2.5,-0.3\n", "1,2,3\n4,5.5,6\n7,8,10\n"}) {
    const ProgramRun run = values("eig", text);
    EXPECT_EQ(run.status, 0) << text;
    EXPECT_EQ(run.err, "") << text;
  }
  EXPECT_TRUE(mentions(values("eig", "1,2\n3,4\n5,6\n").err, "needs a square matrix"));
}

TEST_F(Labels, EmptyRowsMustBeAtTheSamePlacesInBothFiles) {
  const std::string a = "1,5,2\n,,\n3,1,4\n2,2,7\n9,4,4\n";
  for (const char* b : {"1,8\n2,6\n,\n3,3\n4,1\n", "1\n2\n\n3\n4\n", "1\n2\n\"\"\n3\n4\n"}) {
    const ProgramRun run = fit(a, b);
    EXPECT_EQ(run.status, 2) << b;
    EXPECT_TRUE(mentions(run.err, "line 2 of " + scratch.path("a.csv")));
    EXPECT_TRUE(mentions(run.err, "line 3 of " + scratch.path("b.csv")));
  }
  EXPECT_TRUE(mentions(fit(a, "1\n2\n3\n4\n\"\"\n").err, "line 5 of "));
  EXPECT_TRUE(mentions(fit(a, "0\n1\n2\n3\n7\n").err, "has 4 rows"));

  const ProgramRun clean = fit("1,5,2\n3,1,4\n2,2,7\n9,4,4\n", "1\n2\n3\n4\n");
  expect_same(fit(a, "1\n2\n3\n4\n"), clean);
  expect_same(fit(a + ",,\n", "y\n1\n\n2\n3\n4\n"), clean);
  expect_same(fit("2019,2020,2021\n" + a, "1\n\n2\n3\n4\n"), clean);
}

}  // namespace
}  // namespace eigentile::cli_test

#include "cli/io/matrix_market.hpp"

#include "expectations.hpp"

namespace eigentile::cli_test {
namespace {

io::MatrixFile parse(const std::string& kind, const std::string& body) {
  return io::parse_matrix_market("%%MatrixMarket matrix " + kind + '\n' + body);
}

std::string refusal_of(const std::string& kind, const std::string& body) {
  return refusal([&] { parse(kind, body); });
}

TEST(MatrixMarket, ReadsCoordinatesOfEveryField) {
  EXPECT_EQ(rows_of(parse("coordinate real general", "2 3 2\n1 3 1.5\n2 1 -2\n")),
            (Rows<>{{0, 0, 1.5}, {-2, 0, 0}}));
  EXPECT_EQ(rows_of(parse("coordinate integer general", "1 2 1\n1 2 7\n")), (Rows<>{{0, 7}}));
  EXPECT_EQ(rows_of(parse("coordinate pattern general", "1 2 1\n1 1\n")), (Rows<>{{1, 0}}));
  EXPECT_EQ(rows_of<Complex>(parse("coordinate complex general", "1 1 1\n1 1 2 -3\n")),
            (Rows<Complex>{{{2, -3}}}));
}

TEST(MatrixMarket, ReadsArraysByColumns) {
  EXPECT_EQ(rows_of(parse("array real general", "2 3\n1\n2\n3\n4\n5\n6\n")), (Rows<>{{1, 3, 5}, {2, 4, 6}}));
  EXPECT_EQ(rows_of(parse("array real symmetric", "2 2\n1\n2\n3\n")), (Rows<>{{1, 2}, {2, 3}}));
  EXPECT_EQ(rows_of(parse("array integer skew-symmetric", "3 3\n1\n2\n3\n")),
            (Rows<>{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}));
  EXPECT_EQ(rows_of<Complex>(parse("array complex hermitian", "2 2\n1 0\n2 3\n4 0\n")),
            (Rows<Complex>{{1, {2, -3}}, {{2, 3}, 4}}));
}

TEST(MatrixMarket, MirrorsEitherTriangle) {
  EXPECT_EQ(rows_of(parse("coordinate pattern symmetric", "2 2 1\n2 1\n")), (Rows<>{{0, 1}, {1, 0}}));
  EXPECT_EQ(rows_of(parse("coordinate real skew-symmetric", "2 2 1\n1 2 5\n")), (Rows<>{{0, 5}, {-5, 0}}));
  EXPECT_EQ(rows_of<Complex>(parse("coordinate complex hermitian", "2 2 1\n1 2 1 2\n")),
            (Rows<Complex>{{0, {1, 2}}, {{1, -2}, 0}}));
  EXPECT_EQ(rows_of<Complex>(parse("coordinate complex symmetric", "2 2 1\n2 1 1 2\n")),
            (Rows<Complex>{{0, {1, 2}}, {{1, 2}, 0}}));
}

TEST(MatrixMarket, AddsRepeatedEntries) {
  EXPECT_EQ(rows_of(parse("coordinate real general", "1 1 2\n1 1 1\n1 1 2\n")), (Rows<>{{3}}));
}

TEST(MatrixMarket, TakesAnyCaseLineEndAndExponent) {
  const auto file = io::parse_matrix_market(
      "\r\n%%MATRIXMARKET Matrix Array REAL General\r\n% comment\r\n\r\n 3\t1 "
      "\r\n1.5D+01\r\n\r\n+2.d-0\r\n1e-999");
  EXPECT_EQ(rows_of(file), (Rows<>{{15}, {2}, {0}}));
}

TEST(MatrixMarket, IgnoresWordsAfterTheBanner) {
  EXPECT_EQ(rows_of(parse("array real general written by solver 2.1", "1 2\n3\n4\n")), (Rows<>{{3, 4}}));
}

TEST(MatrixMarket, NamesTheLineAndTheCause) {
  const std::string general = "coordinate real general";
  EXPECT_TRUE(mentions(refusal_of("coordinate real", ""), "line 1: expected a banner"));
  EXPECT_TRUE(mentions(refusal_of("coordinate rael general", ""), "line 1: 'rael'"));
  EXPECT_TRUE(mentions(refusal_of("array pattern general", "1 1\n"), "line 1: a pattern"));
  EXPECT_TRUE(mentions(refusal_of(general, "2 -2 0\n"), "line 2: '-2' is not a size"));
  EXPECT_TRUE(mentions(refusal_of(general, "2 2 1\n0 1 1\n"), "line 3: '0' is not a row"));
  EXPECT_TRUE(mentions(refusal_of(general, "2 2 1\n1 3 1\n"), "line 3: '3' is not a column"));
  EXPECT_TRUE(mentions(refusal_of(general, "2 2 1\n1 1 1,234\n"), "line 3: '1,234' is not a number"));
  EXPECT_TRUE(mentions(refusal_of(general, "2 2 1\n1 1 1 2\n"), "line 3: an entry takes 3 numbers"));
  EXPECT_TRUE(mentions(refusal_of(general, "2 2 2\n1 1 1\n"), "cut short"));
  EXPECT_TRUE(mentions(refusal_of(general, "2 2 1\n1 1 1\n2 2 1\n"), "line 4: more entries"));
}

TEST(MatrixMarket, RefusesWhatContradictsTheSymmetry) {
  EXPECT_TRUE(mentions(refusal_of("coordinate real symmetric", "2 3 0\n"), "line 2: a 2 x 3 matrix"));
  EXPECT_TRUE(
      mentions(refusal_of("coordinate real symmetric", "2 2 2\n2 1 5\n1 2 5\n"), "line 4: this entry's"));
  EXPECT_TRUE(
      mentions(refusal_of("coordinate real skew-symmetric", "2 2 1\n1 1 5\n"), "line 3: the diagonal"));
}

TEST(MatrixMarket, RefusesMoreThanMemoryHolds) {
  for (const char* size : {"10000000 10000000 0", "4294967296 4294967296 0", "0 9223372036854775807 0"}) {
    EXPECT_TRUE(mentions(refusal_of("coordinate real general", size), "memory holds"));
  }
}

}  // namespace
}  // namespace eigentile::cli_test

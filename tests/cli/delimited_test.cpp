#include "cli/io/delimited.hpp"

#include "expectations.hpp"

namespace eigentile::cli_test {
namespace {

const Rows<> sample{{1.5, -2, 3}, {4, 5, 0.25}};

Rows<> read(std::string_view text, const io::TextOptions& options = {}) {
  return rows_of(io::parse_delimited(text, options));
}

std::string notes_on(std::string_view text) {
  std::string all;
  for (const std::string& note : io::parse_delimited(text).notes) all += note + '\n';
  return all;
}

std::string refusal_of(std::string_view text) {
  return refusal([&] { read(text); });
}

TEST(Delimited, ReadsEverySpellingWithoutRemark) {
  for (const char* text : {
           "1.5,-2,3\n4,5,0.25\n",
           "1.5, -2, 3\r\n4, 5, .25",
           "1.5,\t-2,\t3\r4,\t5,\t0.25\r",
           "1.5;-2;3;\n4;5;0.25;\n",
           "1.5\t-2\t3\n4\t5\t0.25\n",
           "| 1.5 | -2 | 3 |\n| 4 | 5 | 0.25 |\n",
           "  1.5D0   -2  +3.\n  4 \t 5  2.5E-1  \n",
           "1,5;-2;3\n4;5;0,25\n",
           "1,5\t-2\t3\n4\t5\t2,5e-1\n",
           "1,5 -2 3\n4 5 0,25\n",
           "\"1,5\",-2,3\n4,5,\"0,25\"\n",
           "\"1.5\",\"-2\",\"3\"\n\"4\",\"5\",\"0.25\"\n",
           "\n1.5,-2,3\n,,\n  \n4,5,0.25\n,,\n",
           ",,1.5,-2,3,,\n,,4,5,0.25,,\n",
           "# comment, 1\n1.5,-2,3\n% another\n4,5,0.25\n",
           "```csv\n1.5,-2,3\n4,5,0.25\n```\n",
           "sep=;\n1.5;-2;3\n4;5;0.25\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(read(text), sample);
    EXPECT_EQ(notes_on(text), "");
  }
}

TEST(Delimited, SkipsHeadingsAndSaysSo) {
  for (const char* text : {
           "x1,x2,x3\n1.5,-2,3\n4,5,0.25\n",
           "Stiffness, 2024\n\na;b;c\n1,5;-2;3\n4;5;0,25\n",
           "Run 3\n1.5 -2 3\n4 5 0.25\n",
           "2024 results,,\n1.5,-2,3\n4,5,0.25\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(read(text), sample);
    EXPECT_TRUE(mentions(notes_on(text), "line 1: "));
  }
  EXPECT_TRUE(mentions(notes_on("a,b,c\n1,2,\n3,4,\n"), "columns with no numbers are left out"));
  EXPECT_EQ(read("Run 3\n1.5\n2\n"), (Rows<>{{1.5}, {2}}));
}

TEST(Delimited, SkipsRowLabelsAndSaysSo) {
  for (const char* text : {
           "north,1.5,-2,3\nsouth,4,5,0.25\n",
           ",0,1,2\n0,1.5,-2,3\n1,4,5,0.25\n",
           "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,3\n\"2\",4,5,0.25\n",
           "\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 -2 3\n\"2\" 4 5 0.25\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(read(text), sample);
    EXPECT_TRUE(mentions(notes_on(text), "row labels"));
  }
}

TEST(Delimited, SkipsALastColumnOfWordsAndSaysSo) {
  for (const char* text : {"a,b,c,kind\n1.5,-2,3,iris setosa\n4,5,0.25,Iris-virginica\n",
                           "north;1,5;-2;3;checked\nsouth;4;5;0,25;open\n", "1.5 -2 3 yes\n4 5 0.25 no\n",
                           "1,5\t-2\t3\tyes\n4\t5\t0,25\tno\n", "1,5 -2 3 yes\n4 5 0,25 no\n"}) {
    SCOPED_TRACE(text);
    EXPECT_EQ(read(text), sample);
    EXPECT_TRUE(mentions(notes_on(text), "the last column is skipped"));
  }
  EXPECT_TRUE(mentions(refusal_of("1,2,x\n3,4,5\n"), "line 1: 'x' in cell 3"));
  EXPECT_TRUE(mentions(refusal_of("1,5 kg\n2,5 kg\n"), "line 1: '5 kg' in cell 2"));
  EXPECT_EQ(refusal_of("1,2,NA\n3,4,NA\n"), "line 1: 'NA' in cell 3 is not a number");
}

TEST(Delimited, ReadsThousandsThatSpacesSetApart) {
  EXPECT_EQ(read("3 000,25;-1 234 567\n1;2\n"), (Rows<>{{3000.25, -1234567}, {1, 2}}));
  EXPECT_EQ(read("3 000.25\t2\n1\t2\n"), (Rows<>{{3000.25, 2}, {1, 2}}));
  EXPECT_EQ(read("1,5 200,5\n2,5 300,5\n"), (Rows<>{{1.5, 200.5}, {2.5, 300.5}}));
  EXPECT_TRUE(mentions(refusal_of("1;2 30\n1;2\n"), "'2 30' in cell 2"));
  EXPECT_TRUE(mentions(notes_on("3 000,25\n4 100,5\n"), "--delimiter semicolon"));
  EXPECT_EQ(read("3 000,25\n4 100,5\n", {.delimiter = ';'}), (Rows<>{{3000.25}, {4100.5}}));
}

TEST(Delimited, ReadsComplexNumbers) {
  EXPECT_EQ(rows_of<Complex>(io::parse_delimited("1 (1e+00-2.5e-01j)\n-2i 3+4i\n")),
            (Rows<Complex>{{1, {1, -0.25}}, {{0, -2}, {3, 4}}}));
}

TEST(Delimited, ReadsGroupedDigitsWhenTheFileShowsItsDecimalMark) {
  EXPECT_EQ(read("1.234;1.234,5\n"), (Rows<>{{1234, 1234.5}}));
  EXPECT_EQ(read("\"1,234\",\"-1,234,567.5\"\n"), (Rows<>{{1234, -1234567.5}}));
}

TEST(Delimited, RefusesAMarkThatCouldMeanEither) {
  EXPECT_TRUE(mentions(refusal_of("1;2\n1.234;5\n"), "line 2: the mark in '1.234'"));
  EXPECT_TRUE(mentions(refusal_of("1,234\t5\n"), "--decimal"));
  EXPECT_EQ(read("1.234;5\n", {.decimal_mark = io::DecimalMark::point}), (Rows<>{{1.234, 5}}));
  EXPECT_EQ(read("1.234;5\n", {.decimal_mark = io::DecimalMark::comma}), (Rows<>{{1234, 5}}));
  EXPECT_EQ(read("1.234,5\n"), (Rows<>{{1.234, 5}}));
  EXPECT_EQ(read("1,234;5\n"), (Rows<>{{1.234, 5}}));
}

TEST(Delimited, RemarksOnAUsualReadingThatMayBeWrong) {
  EXPECT_EQ(read("1,5\n2,25\n"), (Rows<>{{1, 5}, {2, 25}}));
  EXPECT_TRUE(mentions(notes_on("1,5\n2,25\n"), "line 1: '1,5' is read as two numbers"));
  EXPECT_EQ(read("1,5\n2,25\n", {.decimal_mark = io::DecimalMark::comma}), (Rows<>{{1.5}, {2.25}}));
}

TEST(Delimited, ReadsOneColumnUnderAHeaderOfOneCell) {
  EXPECT_EQ(read("weight\n1,5\n2,25\n"), (Rows<>{{1.5}, {2.25}}));
  EXPECT_EQ(read("net weight\n3\n-1,5\n1.002,25\n"), (Rows<>{{3}, {-1.5}, {1002.25}}));
  EXPECT_EQ(read("weight\n1 250\n980\n2 500\n"), (Rows<>{{1250}, {980}, {2500}}));
  EXPECT_TRUE(mentions(refusal_of("weight\n1,250\n2,500\n"), "--decimal"));
  EXPECT_EQ(read("weight\n1,250\n2,500\n", {.decimal_mark = io::DecimalMark::point}),
            (Rows<>{{1250}, {2500}}));

  const Rows<> two_columns{{1, 5}, {2, 25}};
  EXPECT_TRUE(mentions(notes_on("Pairs\n1,5\n2,25\n"), "--delimiter comma"));
  EXPECT_EQ(read("Pairs\n1,5\n2,25\n", {.delimiter = ','}), two_columns);
  for (const char* text : {"x,y\n1,5\n2,25\n", "Pairs,\n1,5\n2,25\n", "Pairs\n\n1,5\n2,25\n"}) {
    EXPECT_EQ(read(text), two_columns) << text;
  }
}

TEST(Delimited, SuspectsAHeaderOfNumbers) {
  for (const char* text : {
           "0,1\n0.5,2.5\n1.5,3.5\n",
           "0,1,2\n7,2,9\n4,8,1\n3,3,5\n",
           "1;2;3\n31;62,5;1,75\n45;80,25;1,82\n",
           "2021,2015,2010\n1500,2300,2800\n900,1200,2000\n",
           "2019.0,2020.0\n3,4\n5,9\n1,1\n",
           "2.019;2.020\n31,5;62\n4;5\n1;2\n",
           "450 532 633\n12 7 9\n3 5 8\n",
           "400.5,401,401.5\n390,520,410\n700,380,405\n",
           "\"7\",\"3\"\n1,2\n5,4\n",
           "Sales\n\n2019,2020,2021\n31,62.5,1.75\n",
           "region,2019,2020\nnorth,5,7\nsouth,8,2\n",
       }) {
    EXPECT_EQ(io::parse_delimited(text).header.suspicion, io::Suspicion::strong) << text;
  }
  EXPECT_TRUE(mentions(notes_on("a,b,c\n2019,2020,2021\n31,62.5,1.75\n"), "--skip-lines 2"));
}

TEST(Delimited, DoesNotSuspectPlainMatrices) {
  for (const char* text : {
           "1,2,3\n4,5,6\n7,8,10\n",
           "0,1,2\n3,4,5\n",
           "1,2\n3,4\n5,7\n",
           "100,200,300\n400,500,600\n700,800,1000\n",
           "1,1990\n1,1990.5\n1,1991\n",
           "1990,2001\n1985,2010\n1970,1999\n",
           "0.1,0.2,0.3\n0.7,0.5,0.9\n",
           "0.000e+00 1.000e+00 2.000e+00\n3.100e+01 6.250e+01 1.750e+00\n",
           "2.019e+03 2.020e+03 2.021e+03\n3.100e+01 6.250e+01 1.750e+00\n",
           "0\n1\n2\n3\n",
       }) {
    const io::MatrixFile file = io::parse_delimited(text);
    EXPECT_EQ(file.header.suspicion, io::Suspicion::none) << text;
    EXPECT_EQ(file.index.suspicion, io::Suspicion::none) << text;
  }
}

TEST(Delimited, KnowsAHeaderOfNumbersByItsCorner) {
  for (const char* text :
       {",2019,2020,2021\n0,1.5,-2,3\n1,4,5,0.25\n", ",7,3,5\nnorth,1.5,-2,3\nsouth,4,5,0.25\n"}) {
    EXPECT_EQ(read(text), sample) << text;
  }
  EXPECT_TRUE(mentions(refusal_of(",2,3\n4,5,6\n7,8,10\n"), "line 1: cell 1 is empty"));
}

TEST(Delimited, TakesTheUsersWordOnLabels) {
  const io::TextOptions both{.labels = {.header = true, .index = true}};
  for (const char* text : {"t,9,3,4\n8,1.5,-2,3\n2,4,5,0.25\n", "a,b,c,d\nnorth,1.5,-2,3\nsouth,4,5,0.25\n",
                           ",Unnamed: 0,a,b,c\n0,0,1.5,-2,3\n1,1,4,5,0.25\n"}) {
    EXPECT_EQ(read(text, both), sample) << text;
  }
  EXPECT_EQ(read(",a\n0,5\n1,6\n", {.labels = {.index = false}}), (Rows<>{{0, 5}, {1, 6}}));
  EXPECT_TRUE(mentions(refusal([&] { read("1,2\n", both); }), "no row below"));
  EXPECT_TRUE(mentions(refusal([&] { read("1\n2\n", both); }), "no column beside"));
}

TEST(Delimited, NeverTakesADamagedRowForAHeadingOrAComment) {
  EXPECT_TRUE(mentions(refusal_of("1,x,3\n4,5,6\n"), "line 1: 'x' in cell 2"));
  EXPECT_TRUE(mentions(refusal_of("l.5,2,3\n4,5,6\n"), "line 1: 'l.5' in cell 1"));
  EXPECT_TRUE(mentions(refusal_of("1.o\n2\n"), "line 1: '1.o'"));
  EXPECT_TRUE(mentions(refusal_of("NA\n2\n"), "line 1: 'NA'"));
  EXPECT_TRUE(mentions(refusal_of("1,2\n#N/A,3\n"), "line 2: '#N/A'"));
}

TEST(Delimited, NamesTheLineAndTheCause) {
  EXPECT_TRUE(mentions(refusal_of(" \n,,\n"), "no numbers"));
  EXPECT_TRUE(mentions(refusal_of("a,b\nc,d\n"), "line 2: 'c,d' is not a row of numbers"));
  EXPECT_TRUE(
      mentions(refusal_of("1,2,3\n\n4,5\n"), "line 3: this row's length is 2, but that of line 1 is 3"));
  EXPECT_TRUE(mentions(refusal_of("1,2\n3,4,5\n"), "line 2: this row's length is 3"));
  EXPECT_TRUE(mentions(refusal_of("1\t2\t3\n4\t\t6\n"), "line 2: cell 2 is empty"));
  EXPECT_TRUE(mentions(refusal_of("1,5;2\n3.5;4\n"),
                       "line 2: '3.5' in cell 1 is not a number in a file with decimal commas"));
  EXPECT_TRUE(mentions(refusal_of("a,b\n,-\n1,2\n"), "pass --skip-lines 2"));
  EXPECT_TRUE(mentions(refusal_of("1,2\n3,4\nTotal,6\n"), "line 3: 'Total'"));
}

}  // namespace
}  // namespace eigentile::cli_test

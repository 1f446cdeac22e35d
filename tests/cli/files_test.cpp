#include <sys/resource.h>
#include <zlib.h>

#include <csignal>

#include "cli/io/output_directory.hpp"
#include "cli/io/read_matrix.hpp"
#include "expectations.hpp"
#include "scratch_directory.hpp"

namespace eigentile::cli_test {
namespace {

using namespace std::string_view_literals;

class Files : public testing::Test {
 protected:
  Rows<> read(std::string_view bytes) const { return rows_of(io::read_matrix(scratch.write("a", bytes))); }

  std::string refusal_of(const std::string& name, std::string_view bytes) const {
    return refusal([&] { io::read_matrix(scratch.write(name, bytes)); });
  }

  std::string compressed(std::string_view bytes) const {
    gzFile file = gzopen(scratch.path("compressed").c_str(), "wb");
    gzfwrite(bytes.data(), 1, bytes.size(), file);
    gzclose(file);
    return scratch.read("compressed");
  }

  ScratchDirectory scratch;
};

TEST_F(Files, ContentsDecideTheFormatInAnyEncoding) {
  const Rows<> expected{{-1, 2}};
  EXPECT_EQ(read("\uFEFF%%MatrixMarket matrix array real general\n1 2\n-1\n2\n"), expected);
  EXPECT_EQ(read("\uFEFF\u22121,\u00A02.0\r\n\x1A"), expected);
  EXPECT_EQ(read("\uFF0D\uFF11\uFF0E\uFF10\u3000\uFF0B\uFF12\n"), expected);
  EXPECT_EQ(read("1\u202F250,5;2\n"), (Rows<>{{1250.5, 2}}));
  EXPECT_EQ(read("\xFF\xFE\x12\x22"
                 "1\0\t\0"
                 "2\0\n\0"sv),
            expected);
  EXPECT_EQ(read("\xFE\xFF\0-\0"
                 "1\0\t\0"
                 "2\0\n"sv),
            expected);
}

TEST_F(Files, AHeaderMayBeInAnyEncodingButANumberIsNeverRespelled) {
  EXPECT_EQ(read("Gr\xF6\xDF"
                 "e;\xB5m\n1;2\n"),
            (Rows<>{{1, 2}}));
  EXPECT_EQ(read("\u20131\u200E;2\n\u20133;4\n"), (Rows<>{{-1, 2}, {-3, 4}}));
  EXPECT_TRUE(mentions(refusal_of("a", "1,2\n3,10\u00B3\n"), "'10\u00B3' in cell 2 is not a number"));
  EXPECT_TRUE(mentions(refusal_of("a",
                                  "1,2\n3,4\xFF"
                                  "5\n"),
                       "in cell 2 is not a number"));
}

TEST_F(Files, ALongFileKeepsEveryWideCharacter) {
  std::string text;
  for (int i = 0; i < 5000; ++i) text += "\u2212\uFF17\n";
  EXPECT_EQ(read(text), Rows<>(5000, {-7}));
}

TEST_F(Files, AreReadThroughGzip) {
  const std::string bytes = compressed("%%MatrixMarket matrix array real general\n1 2\n-1\n2\n");
  EXPECT_EQ(rows_of(io::read_matrix(scratch.write("a.mtx.gz", bytes))), (Rows<>{{-1, 2}}));
  EXPECT_EQ(read(compressed("1,") + compressed("2\n")), (Rows<>{{1, 2}}));
  EXPECT_TRUE(mentions(refusal_of("a.mtx.gz", compressed("2 2 1\n1 1 5\n")), "expected a banner"));

  EXPECT_TRUE(mentions(refusal_of("a.gz", bytes.substr(0, bytes.size() - 4)), "cut short"));
  std::string wrong_checksum = bytes;
  wrong_checksum[bytes.size() - 8] ^= 1;
  EXPECT_TRUE(mentions(refusal_of("a.gz", wrong_checksum), "damaged"));
}

TEST_F(Files, RefusalsNameThePathAndTheCause) {
  EXPECT_TRUE(mentions(refusal([&] { io::read_matrix(scratch.path("none")); }), "none: No such file"));
  EXPECT_TRUE(mentions(refusal([&] { io::read_matrix(scratch.path()); }), "Is a directory"));
  EXPECT_TRUE(mentions(refusal_of("a.mtx", "2 2 1\n1 1 5\n"), "a.mtx: line 1: expected a banner"));
  EXPECT_TRUE(mentions(refusal_of("a.npy", "1 2 3 4 5 6\n"), "not a .npy file"));
  EXPECT_TRUE(mentions(refusal_of("a.tar.gz", compressed("a/a.mtx")), "tar archive"));
  EXPECT_TRUE(mentions(refusal_of("a.npz", "PK\x03\x04"), "zip archive"));
  EXPECT_TRUE(mentions(refusal_of("a.bin", "1\0\0"sv), "neither text"));
}

/// Makes writes beyond a size fail, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &old_limit_);
    const rlimit limit{bytes, old_limit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &old_limit_);
    std::signal(SIGXFSZ, old_handler_);
  }

 private:
  rlimit old_limit_{};
  decltype(SIG_IGN) old_handler_ = std::signal(SIGXFSZ, SIG_IGN);
};

TEST_F(Files, AFailedWriteLeavesTheEarlierResult) {
  const io::OutputDirectory out(scratch.path("new/out"));
  out.write(std::vector<io::NamedArray>{{"w.npy", io::as_batch(Matrix<double>{{1}})}});

  const Matrix<double> large(100, 100);
  std::ranges::fill(large, 0);
  const std::vector<io::NamedArray> second{{"w.npy", io::as_batch(Matrix<double>{{2}})},
                                           {"v.npy", io::as_batch(large)}};
  EXPECT_THROW(
      {
        const FileSizeLimit limit(4096);
        out.write(second);
      },
      ResourceError);

  EXPECT_EQ(rows_of(io::read_matrix(scratch.path("new/out/w.npy"))), (Rows<>{{1}}));
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(scratch.path("new/out"))), 1);
}

TEST_F(Files, AFailedWriteLeavesTheEarlierText) {
  const io::OutputFile file(scratch.path("new/graph.dot"));
  file.write("first");
  EXPECT_THROW(
      {
        const FileSizeLimit limit(4096);
        file.write(std::string(10000, 'x'));
      },
      ResourceError);
  EXPECT_EQ(scratch.read("new/graph.dot"), "first");
}

TEST_F(Files, ALinkIsWrittenThroughAndNotReplaced) {
  std::filesystem::create_symlink(scratch.write("target", "old"), scratch.path("link"));
  io::OutputFile(scratch.path("link")).write("new");
  EXPECT_EQ(scratch.read("target"), "new");
}

}  // namespace
}  // namespace eigentile::cli_test

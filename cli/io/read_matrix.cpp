#include "cli/io/read_matrix.hpp"

#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <memory>
#include <new>
#include <system_error>
#include <utility>

#include "cli/io/capacity.hpp"
#include "cli/io/encoding.hpp"
#include "cli/io/matrix_market.hpp"
#include "cli/io/npy.hpp"
#include "cli/io/text.hpp"

namespace eigentile::io {
namespace {

void require_no_error(gzFile file) {
  int code = Z_OK;
  gzerror(file, &code);
  if (code == Z_ERRNO) throw BadFile(std::generic_category().message(errno));
  if (code == Z_MEM_ERROR) throw std::bad_alloc();
  if (code != Z_OK) throw BadFile("this gzip file is damaged or cut short");
}

/// zlib passes a file that is not compressed through unchanged.
std::string read_bytes(const std::filesystem::path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw BadFile(std::generic_category().message(errno));
  std::string bytes;
  std::error_code has_no_size;  // as for a pipe
  if (const auto size = std::filesystem::file_size(path, has_no_size); !has_no_size) {
    require_memory(static_cast<double>(size), "the file");
    bytes.reserve(size);
  }
  std::array<char, 1 << 16> chunk{};
  while (const std::size_t count = gzfread(chunk.data(), 1, chunk.size(), file.get())) {
    require_memory(static_cast<double>(bytes.size() + count), "the file");
    bytes.append(chunk.data(), count);
  }
  require_no_error(file.get());
  return bytes;
}

/// ".mtx" for a.MTX and for a.mtx.gz.
std::string format_extension(const std::filesystem::path& path) {
  const std::filesystem::path name = lower_case(path.filename().string());
  return (name.extension() == ".gz" ? name.stem() : name).extension().string();
}

MatrixFile parse(std::string bytes, const std::string& extension, const TextOptions& options) {
  if (extension == ".tar" || extension == ".tgz") throw BadFile("this is a tar archive; unpack it first");
  if (bytes.starts_with("PK\x03\x04")) {
    throw BadFile("this is a zip archive, such as .npz or .xlsx; save the matrix as .npy or .csv");
  }
  // The extension counts too, or a damaged file could pass for a table of numbers.
  if (has_npy_magic(bytes) || extension == ".npy") return parse_npy(bytes);
  const std::string text = decode_text(std::exchange(bytes, {}));
  if (text.find('\0') != std::string::npos) throw BadFile("this is neither text nor a .npy file");
  if (has_matrix_market_banner(text) || extension == ".mtx") return parse_matrix_market(text);
  return parse_delimited(text, options);
}

}  // namespace

MatrixFile read_matrix(const std::filesystem::path& path, const TextOptions& options) {
  const std::string prefix = path.string() + ": ";
  try {
    MatrixFile file = parse(read_bytes(path), format_extension(path), options);
    for (std::string& note : file.notes) note.insert(0, prefix);
    return file;
  } catch (const BadFile& error) {
    throw BadFile(prefix + error.what());
  }
}

}  // namespace eigentile::io

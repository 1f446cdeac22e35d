#include "tests/fuzz/readers.hpp"

#include <unicode/ucnv.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "cli/io/capacity.hpp"
#include "cli/io/encoding.hpp"
#include "cli/io/npy.hpp"

namespace eigentile {

// In place of the library: exact allocations that the sanitizer can guard, on a machine so small that any
// array which fits is quickly filled.
double io::machine_memory() { return 1 << 20; }

detail::Buffer detail::allocate(Device, Index rows, Index cols, std::size_t element_size, Stream) {
  return {std::malloc(static_cast<std::size_t>(rows * cols) * element_size), std::free};
}

Index detail::checked_product(std::span<const Index> extents) {
  return std::accumulate(extents.begin(), extents.end(), Index{1}, std::multiplies());
}

namespace fuzz {

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "violated: %s\n", what);
  std::abort();
}

std::optional<std::string> fingerprint(const std::function<io::MatrixFile()>& read) {
  try {
    const io::MatrixFile file = read();
    const io::NpyBytes bytes = io::encode_npy(file.array, file.is_vector);
    return bytes.header + std::string(bytes.elements);
  } catch (const io::BadFile&) {
    return std::nullopt;
  }
}

void read_text(const std::string& bytes, const std::function<io::MatrixFile(const std::string&)>& parse) {
  const auto read = [&](const std::string& text) {
    return fingerprint([&] { return parse(io::decode_text(text)); });
  };
  const auto result = read(bytes);
  UErrorCode status = U_ZERO_ERROR;
  const bool has_mark =
      ucnv_detectUnicodeSignature(bytes.data(), static_cast<int>(bytes.size()), nullptr, &status) != nullptr;
  if (has_mark || bytes.find('\r') != std::string::npos) return;
  std::string from_windows = "\uFEFF";
  for (const char c : bytes) from_windows += c == '\n' ? "\r\n" : std::string(1, c);
  require(read(from_windows) == result, "a byte-order mark and CRLF change nothing");
}

}  // namespace fuzz
}  // namespace eigentile

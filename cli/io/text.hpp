// Lines and words, for the two text formats.
#pragma once

#include <eigentile/scalar.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace eigentile::io {

struct Line {
  /// Counted from 1, as editors do.
  Index number = 0;
  std::string_view text;
};

/// Walks over lines that end in LF, CRLF or CR.
class LineReader {
 public:
  explicit LineReader(std::string_view text) : rest_(text) {}

  std::optional<Line> next();

 private:
  std::string_view rest_;
  Index number_ = 0;
};

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string_view> split_words(std::string_view text);
/// A piece of a file as a message shows it: in quotes, short, and without control characters.
std::string quote(std::string_view text);

}  // namespace eigentile::io

// Parsing of variables and of the kernel's small text files.
#pragma once

#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <vector>

namespace eigentile::runtime {

/// Nothing unless all of `text` is the number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);  // NOLINT(*-stringview-data-usage)
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

inline std::vector<std::string_view> split_at(char separator, std::string_view text) {
  std::vector<std::string_view> fields;
  for (std::size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    fields.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  fields.push_back(text);
  return fields;
}

/// An empty variable counts as unset.
inline std::optional<std::string_view> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace eigentile::runtime

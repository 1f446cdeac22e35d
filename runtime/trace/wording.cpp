#include "runtime/trace/wording.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <span>

namespace eigentile::runtime {
namespace {

/// `amount` is in the first of `units`, and each is a thousand of the one before.
std::string with_unit(double amount, std::span<const char* const> units) {
  for (; amount >= 999.5 && units.size() > 1; units = units.subspan(1)) amount /= 1000;
  std::array<char, 320> digits{};
  const int decimals = amount < 9.995 ? 2 : (amount < 99.95 ? 1 : 0);
  std::string text(
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), amount, std::chars_format::fixed, decimals).ptr);
  if (decimals > 0) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + " " + units.front();
}

/// Zero if `text` does not begin with a character.
std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t k) { return k < text.size() ? static_cast<unsigned char>(text[k]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  // The second byte's range rules out overlong forms, surrogates and what lies beyond Unicode.
  if (byte(1) < (lead == 0xe0 ? 0xa0 : (lead == 0xf0 ? 0x90 : 0x80))) return 0;
  if (byte(1) > (lead == 0xed ? 0x9f : (lead == 0xf4 ? 0x8f : 0xbf))) return 0;
  const std::size_t length = lead < 0xe0 ? 2 : (lead < 0xf0 ? 3 : 4);
  for (std::size_t k = 2; k < length; ++k) {
    if ((byte(k) & 0xc0) != 0x80) return 0;
  }
  return length;
}

}  // namespace

std::string time_text(double seconds) {
  return seconds == 0 ? "0" : with_unit(seconds * 1e6, std::array{"us", "ms", "s"});
}

std::string size_text(double bytes) { return with_unit(bytes, std::array{"B", "kB", "MB", "GB", "TB"}); }

std::string codelet_name(const char* mangled) {
  char* demangled = abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr);
  const std::unique_ptr<char, void (*)(void*)> owner(demangled, std::free);
  const std::string_view name = demangled != nullptr ? demangled : mangled;
  std::size_t begin = 0;
  int depth = 0;
  for (std::size_t k = 0; k < name.size(); ++k) {
    if (name[k] == '<' || name[k] == '(') ++depth;
    if (name[k] == '>' || name[k] == ')') --depth;
    if (name[k] == ':' && depth == 0) begin = k + 1;
  }
  return std::string(name.substr(begin));
}

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    valid += length > 0 ? text.substr(0, length) : "\xef\xbf\xbd";
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return valid;
}

}  // namespace eigentile::runtime

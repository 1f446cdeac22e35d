#include "runtime/trace/wording.hpp"

#include <fmt/format.h>

#include <cxxabi.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <span>

namespace eigentile::runtime {
namespace {

/// `amount` is in the first of `units`, and each is a thousand of the one before.
std::string with_unit(double amount, std::span<const char* const> units) {
  for (; amount >= 999.5 && units.size() > 1; units = units.subspan(1)) amount /= 1000;
  return amount < 999.5 ? fmt::format("{:.3g} {}", amount, units.front())
                        : fmt::format("{:.0f} {}", amount, units.front());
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

}  // namespace eigentile::runtime

// Numbers and names as people read them, whatever the host program's locale.
#pragma once

#include <string>
#include <string_view>

namespace eigentile::runtime {

/// Such as "2.7 ms" and "24 MB", with up to three digits.
std::string time_text(double seconds);
std::string size_text(double bytes);

/// The name of a codelet's type, from `typeid`'s, without its namespaces.
std::string codelet_name(const char* mangled);

}  // namespace eigentile::runtime

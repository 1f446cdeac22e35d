#pragma once

#include <dlfcn.h>

namespace eigentile::test {

/// The library's own definition of a function that this program defines too.
template <auto function>
auto replaced() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(function), &own);
  return reinterpret_cast<decltype(function)>(dlsym(RTLD_NEXT, own.dli_sname));
}

}  // namespace eigentile::test

#include "lapack_api/next.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>

namespace eigentile::lapack_api {
namespace {

Dl_info object_at(const void* address) {
  Dl_info object{};
  dladdr(address, &object);
  return object;
}

/// A handle that searches an object and what it needs, and keeps them loaded.
void* handle_of(const void* address) {
  const char* path = object_at(address).dli_fname;
  return path == nullptr ? nullptr : dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
}

void* theirs_in(void* handle, const char* symbol) {
  void* address = handle == nullptr ? nullptr : dlsym(handle, symbol);
  const bool is_ours = address != nullptr && object_at(address).dli_fbase ==
                                                 object_at(reinterpret_cast<void*>(theirs_in)).dli_fbase;
  return is_ours ? nullptr : address;
}

/// The library shows the width itself, by how much of a wide integer its `ilaver` overwrites.
bool has_32_bit_integers(const void* routine) {
  void* const ilaver = theirs_in(handle_of(routine), "ilaver_");
  if (ilaver == nullptr) return false;
  std::array<std::array<Int, 2>, 3> version{{{-1, -1}, {-1, -1}, {-1, -1}}};
  reinterpret_cast<void (*)(void*, void*, void*)>(ilaver)(version.data(), &version[1], &version[2]);
  return version[0][1] == -1;
}

NextRoutine search(const char* symbol, const void* caller) {
  void* address = dlsym(RTLD_NEXT, symbol);
  // R, Python and Octave load their modules privately, and those modules' LAPACK with them.
  if (address == nullptr) address = theirs_in(handle_of(caller), symbol);
  // A linker drops a LAPACK of which a program calls only what we have.
  if (address == nullptr) address = theirs_in(dlopen("liblapack.so.3", RTLD_LAZY), symbol);
  if (address != nullptr) return {address, has_32_bit_integers(address)};
  static_cast<void>(
      std::fprintf(stderr, "libeigentile_lapack: no other library has %s; link a LAPACK after it\n", symbol));
  std::_Exit(127);
}

}  // namespace

NextRoutine find_next(const std::string& symbol, const void* caller) {
  // For each thread, so that neither a lock nor a fork can hold a call up.
  thread_local std::map<std::pair<const void*, std::string>, NextRoutine> found;
  auto entry = found.find({caller, symbol});
  if (entry == found.end())
    entry = found.emplace(std::pair(caller, symbol), search(symbol.c_str(), caller)).first;
  return entry->second;
}

}  // namespace eigentile::lapack_api

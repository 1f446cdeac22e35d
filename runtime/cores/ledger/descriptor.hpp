#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace eigentile::runtime::ledger {

/// Owns a file descriptor, or the -1 of a call that failed.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

[[noreturn]] inline void throw_errno(const char* failure) {
  throw std::system_error(errno, std::generic_category(), failure);
}

}  // namespace eigentile::runtime::ledger

// Pooled memory has room to spare, so a sanitizer would not notice a read past the end of a matrix.
#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <eigentile/scalar.hpp>

namespace eigentile::test {

/// Ones, before memory that cannot be touched.
template <class T>
class Fenced {
 public:
  explicit Fenced(Index count) : bytes_(page_ * (count * sizeof(T) / page_ + 1) + fence_) {
    memory_ =
        static_cast<char*>(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    EXPECT_EQ(mprotect(memory_ + bytes_ - fence_, fence_, PROT_NONE), 0);
    data_ = reinterpret_cast<T*>(memory_ + bytes_ - fence_) - count;
    std::fill_n(data_, count, T{1});
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(memory_, bytes_); }

  T* data() const { return data_; }

 private:
  const std::size_t page_ = sysconf(_SC_PAGESIZE);
  /// Longer than a column, which is how far a read along a row oversteps.
  const std::size_t fence_ = 4 * page_;
  const std::size_t bytes_;
  char* memory_;
  T* data_;
};

}  // namespace eigentile::test

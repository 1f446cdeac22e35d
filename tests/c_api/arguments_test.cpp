// What the C API refuses, and how it says so.
#include <thread>

#include "padded_array.hpp"

namespace eigentile::test {
namespace {

class CArguments : public testing::Test {
 protected:
  static testing::AssertionResult refused(eigentile_status status, std::string_view text) {
    return fails(status, EIGENTILE_INVALID_ARGUMENT, text);
  }

  /// Two matrices of 3 x 2, and room for their singular values.
  std::array<double, 12> elements{3, 4, 0, 0, 0, 2, 6, 8, 0, 0, 0, 4};
  std::array<double, 4> values{};
  const eigentile_array a{elements.data(), EIGENTILE_FLOAT64, 3, 2, 0, 6, EIGENTILE_HOST, 0};
  const eigentile_array s{values.data(), EIGENTILE_FLOAT64, 2, 1, 0, 2, EIGENTILE_HOST, 0};
};

template <class Member>
eigentile_array with(eigentile_array array, Member eigentile_array::* member,
                     std::type_identity_t<Member> value) {
  array.*member = value;
  return array;
}

TEST_F(CArguments, ABadArrayIsNamed) {
  using A = eigentile_array;
  void* misaligned = reinterpret_cast<char*>(elements.data()) + 1;
  for (const auto& [input, fault] : std::initializer_list<std::pair<A, const char*>>{
           {with(a, &A::data, nullptr), "`a` has a null data pointer"},
           {with(a, &A::data, misaligned), "`a` is not aligned to 8 bytes"},
           {with(a, &A::type, 0), "`a` has the unknown type 0"},
           {with(a, &A::type, EIGENTILE_INT64), "`a` must hold floating-point numbers"},
           {with(a, &A::rows, -1), "`a` cannot be -1 x 2"},
           {with(a, &A::ld, 2), "`a` has an ld of 2, but needs at least 3"},
           {with(a, &A::ld, INT64_MAX), "`a` spans more than any memory holds"},
           {with(a, &A::stride, -6), "`a` has a negative stride"},
           {with(a, &A::device, -1), "EIGENTILE_HOST or EIGENTILE_GPU"},
           {with(a, &A::flags, 4), "`a` has an unknown flag"}}) {
    EXPECT_TRUE(refused(eigentile_svdvals(2, &input, &s, nullptr), fault));
  }
  for (const auto& [output, fault] : std::initializer_list<std::pair<A, const char*>>{
           {with(s, &A::type, EIGENTILE_FLOAT32), "`s` is EIGENTILE_FLOAT32, but must be EIGENTILE_FLOAT64"},
           {with(s, &A::rows, 1), "`s` is 1 x 1, but must be 2 x 1"},
           {with(s, &A::stride, 0), "its matrices overlap"},
           {with(s, &A::stride, 1), "its matrices overlap"},
           {with(s, &A::device, EIGENTILE_GPU(0)), "`s` is on GPU 0, but must be on the host"},
           {with(s, &A::flags, EIGENTILE_CONJUGATED), "`s` is written"}}) {
    EXPECT_TRUE(refused(eigentile_svdvals(2, &a, &output, nullptr), fault));
  }
  EXPECT_EQ(values, (std::array<double, 4>{}));
}

TEST_F(CArguments, OtherBadArgumentsAreNamed) {
  const eigentile_array square = with(a, &eigentile_array::rows, 2);
  const eigentile_options beyond{sizeof beyond, nullptr, nullptr, 1, 3, nullptr, 0};
  EXPECT_TRUE(refused(eigentile_svdvals(1, nullptr, &s, nullptr), "`a` is null"));
  EXPECT_TRUE(refused(eigentile_svdvals(-1, &a, &s, nullptr), "`count` cannot be -1"));
  EXPECT_TRUE(refused(eigentile_eigvals(1, &a, &s, nullptr), "must be square"));
  EXPECT_TRUE(refused(eigentile_eigvalsh(1, &square, 'U', &s, nullptr), "`triangle`"));
  EXPECT_TRUE(refused(eigentile_eigvalsh(1, &square, EIGENTILE_LOWER, &s, &beyond), "subset 1:3"));
  EXPECT_TRUE(refused(eigentile_qr(1, &a, nullptr, nullptr, &beyond), "svdvals take a subset"));
  const eigentile_options second{sizeof second, nullptr, nullptr, 1, 2, nullptr, 0};
  EXPECT_TRUE(refused(eigentile_svdvals(1, &a, &s, &second), "must begin with the largest"));
  EXPECT_TRUE(refused(eigentile_matmul(1, &a, &a, nullptr, nullptr), "`b` is 3 x 2, but must be 2 x 2"));
}

TEST_F(CArguments, MembersMayInterleave) {
  const eigentile_array by_position{values.data(),  EIGENTILE_FLOAT64,  2, 1, 2, 1,
                                    EIGENTILE_HOST, EIGENTILE_ROW_MAJOR};
  ASSERT_TRUE(succeeds(eigentile_svdvals(2, &a, &by_position, nullptr)));
  EXPECT_TRUE(close(Dense{{values[0], values[1], values[2], values[3]}}, Dense{{5, 10, 2, 4}}, 1e-15));
}

TEST_F(CArguments, EmptyArraysNeedNoMemory) {
  using A = eigentile_array;
  const A no_a = with(a, &A::data, nullptr), no_s = with(s, &A::data, nullptr);
  const A no_rows = with(no_a, &A::rows, 0), no_values = with(no_s, &A::rows, 0);
  for (const auto solver : {eigentile_svdvals, eigentile_geqrf}) {
    EXPECT_TRUE(succeeds(solver(0, &no_a, &no_s, nullptr)));
    EXPECT_TRUE(succeeds(solver(2, &no_rows, &no_values, nullptr)));
  }
}

TEST_F(CArguments, TheOptionsOfTheFirstReleaseAreReadNoFurtherThanTheirEnd) {
  const eigentile_options options{
      offsetof(eigentile_options, device_statuses), nullptr, nullptr, 0, 0, nullptr, ~0U};
  EXPECT_TRUE(succeeds(eigentile_svdvals(2, &a, &s, &options)));
}

TEST_F(CArguments, LaterOptionsAreAcceptedUntilOneIsSet) {
  struct {
    eigentile_options known;
    std::int64_t later;
  } options{};
  EXPECT_TRUE(refused(eigentile_svdvals(2, &a, &s, &options.known), "sizeof(eigentile_options)"));
  options.known.size = sizeof options;
  EXPECT_TRUE(succeeds(eigentile_svdvals(2, &a, &s, &options.known)));
  options.later = 1;
  EXPECT_TRUE(refused(eigentile_svdvals(2, &a, &s, &options.known), "later release"));
}

TEST_F(CArguments, AResultThatNoMemoryHoldsIsACode) {
  const eigentile_array repeated = with(a, &eigentile_array::stride, 0);
  EXPECT_TRUE(fails(eigentile_svdvals(INT64_MAX / 4, &repeated, nullptr, nullptr), EIGENTILE_OUT_OF_MEMORY,
                    "no memory holds"));
}

TEST_F(CArguments, TheMessageBelongsToItsThread) {
  ASSERT_NE(eigentile_svdvals(-7, &a, &s, nullptr), EIGENTILE_OK);
  std::jthread([&] {
    EXPECT_STREQ(eigentile_last_error(), "");
    EXPECT_TRUE(refused(eigentile_svdvals(-8, &a, &s, nullptr), "-8"));
  }).join();
  EXPECT_STREQ(eigentile_last_error(), "`count` cannot be -7");
}

}  // namespace
}  // namespace eigentile::test

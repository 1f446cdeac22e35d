// Runs a test once for each way of placing work.
#pragma once

#include <gtest/gtest.h>

#include <eigentile/eigentile.hpp>
#include <string>
#include <typeinfo>

#include "tests/support/policy.hpp"

namespace eigentile::test {

enum class Backend {
  cpu,
  /// Data on the GPU.
  gpu,
  /// Data on the host, with a budget of 0.
  gpu_from_host,
  /// Data on the host, with tasks scattered over both sides so that tiles move as much as they can.
  both,
};

/// Empty if there is a GPU.
std::string why_no_gpu();

#define SKIP_WITHOUT_GPU() \
  if (const std::string why = ::eigentile::test::why_no_gpu(); !why.empty()) GTEST_SKIP() << why

/// Puts the settings back as they were.
class SettingsTest : public testing::Test {
 protected:
  void TearDown() override;
};

/// With EIGENTILE_TEST_ALL_GPUS set, each back end that has a GPU spreads all its work over all of them.
class BackendTest : public SettingsTest, public testing::WithParamInterface<Backend> {
 protected:
  void SetUp() override;

  static Device device() { return GetParam() == Backend::gpu ? Device::gpu() : Device::host(); }
  /// Checks that the last operation's tasks ran where the back end says. `both` needs many tasks.
  static void expect_placement();
};

std::string backend_name(const testing::TestParamInfo<Backend>& info);

#define ON_BACKENDS(Suite, ...) INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), backend_name)
#define ON_EVERY_BACKEND(Suite) \
  ON_BACKENDS(Suite, Backend::cpu, Backend::gpu, Backend::gpu_from_host, Backend::both)

/// Calls `test.operator()<T>()` for every scalar type.
void for_each_scalar(const auto& test) {
#define RUN_FOR(T)                 \
  {                                \
    SCOPED_TRACE(#T);              \
    test.template operator()<T>(); \
  }
  EIGENTILE_FOR_EACH_SCALAR(RUN_FOR)
}

void for_each_real(const auto& test) {
  EIGENTILE_FOR_EACH_REAL(RUN_FOR)
#undef RUN_FOR
}

/// Passes if `call` throws an Exception whose message contains `text`.
template <class Exception>
testing::AssertionResult throws(const std::string& text, const auto& call) {
  try {
    call();
  } catch (const Exception& error) {
    if (std::string(error.what()).find(text) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message lacks \"" << text << "\": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace eigentile::test

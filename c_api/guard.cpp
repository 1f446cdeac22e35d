#include "c_api/guard.hpp"

#include <array>
#include <cstdio>
#include <eigentile/error.hpp>
#include <new>
#include <system_error>

namespace eigentile::c_api {
namespace {

/// Of fixed size, as it must also hold the news that memory has run out.
thread_local std::array<char, 1024> last_error{};

eigentile_status fail(eigentile_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

}  // namespace

eigentile_status status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const NonFiniteInput& error) {
    return fail(EIGENTILE_NON_FINITE_INPUT, error.what());
  } catch (const InvalidArgument& error) {
    return fail(EIGENTILE_INVALID_ARGUMENT, error.what());
  } catch (const NotPositiveDefinite& error) {
    return fail(EIGENTILE_NOT_POSITIVE_DEFINITE, error.what());
  } catch (const SingularMatrix& error) {
    return fail(EIGENTILE_SINGULAR_MATRIX, error.what());
  } catch (const NumericalError& error) {
    return fail(EIGENTILE_NUMERICAL_ERROR, error.what());
  } catch (const OutOfMemory& error) {
    return fail(EIGENTILE_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return fail(EIGENTILE_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const ResourceError& error) {
    return fail(EIGENTILE_RESOURCE_ERROR, error.what());
  } catch (const std::system_error& error) {
    return fail(EIGENTILE_RESOURCE_ERROR, error.what());
  } catch (const std::exception& error) {
    return fail(EIGENTILE_INTERNAL_ERROR, error.what());
  } catch (...) {
    return fail(EIGENTILE_INTERNAL_ERROR, "an unknown exception");
  }
}

}  // namespace eigentile::c_api

const char* eigentile_last_error() { return eigentile::c_api::last_error.data(); }

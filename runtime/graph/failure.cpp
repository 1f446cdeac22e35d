#include "runtime/graph/failure.hpp"

#include <eigentile/error.hpp>
#include <new>

namespace eigentile::runtime {
namespace {

template <class Failure>
std::exception_ptr make_failure(const std::string& operation, const char* what) noexcept {
  try {
    return std::make_exception_ptr(Failure(operation + what));
  } catch (...) {
    return current_failure();
  }
}

}  // namespace

std::exception_ptr current_failure() noexcept {
  try {
    try {
      throw;
    } catch (const std::bad_alloc&) {
      throw OutOfMemory("the host is out of memory");
    }
  } catch (...) {
    return std::current_exception();
  }
}

std::exception_ptr failure_for(Fault fault, const std::string& operation) noexcept {
  switch (fault) {
    case Fault::none: return nullptr;
    case Fault::non_finite: return make_failure<NonFiniteInput>(operation, ": the input contains NaN or Inf");
    case Fault::numerical:
      return make_failure<NumericalError>(operation,
                                          ": a factorisation broke down or an iteration did not converge");
    case Fault::not_positive_definite:
      return make_failure<NotPositiveDefinite>(operation, ": the input is not positive definite");
    case Fault::singular: return make_failure<SingularMatrix>(operation, ": the input is singular");
    case Fault::stalled: break;
  }
  return make_failure<ResourceError>(operation, ": a GPU kernel gave up waiting for its other blocks");
}

std::exception_ptr cancellation(const std::string& operation) noexcept {
  return make_failure<Cancelled>(operation, " was cancelled");
}

}  // namespace eigentile::runtime

// The exceptions that the library throws. Each belongs to one operation: the next call works.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace eigentile {

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::optional<std::int64_t> member = {})
      : std::runtime_error(message), member_(member) {}

  /// The number of the member at fault, if one member of a batch or a list is.
  std::optional<std::int64_t> member() const { return member_; }

 private:
  std::optional<std::int64_t> member_;
};

/// A wrong shape, option, setting or environment variable.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// NaN or Inf in the part of an input that is read.
class NonFiniteInput : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// A factorisation that does not exist, or an iteration that did not converge.
class NumericalError : public Error {
 public:
  using Error::Error;
};

/// A Hermitian matrix has no Cholesky factor, or an eigenvalue at which the function is not defined.
class NotPositiveDefinite : public NumericalError {
 public:
  using NumericalError::NumericalError;
};

/// A triangular matrix has a zero on its diagonal.
class SingularMatrix : public NumericalError {
 public:
  using NumericalError::NumericalError;
};

/// Nothing to run on, or a failure of CUDA or of the operating system.
class ResourceError : public Error {
 public:
  using Error::Error;
};

class OutOfMemory : public ResourceError {
 public:
  using ResourceError::ResourceError;
};

/// The caller stopped the operation.
class Cancelled : public Error {
 public:
  using Error::Error;
};

}  // namespace eigentile

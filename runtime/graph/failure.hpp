// The exceptions that an operation keeps for its caller. Making one never throws.
#pragma once

#include <eigentile/context.hpp>
#include <exception>
#include <string>

namespace eigentile::runtime {

/// For a handler: the exception in flight, as the caller is to get it.
std::exception_ptr current_failure() noexcept;
/// Null for `Fault::none`.
std::exception_ptr failure_for(Fault fault, const std::string& operation) noexcept;
std::exception_ptr cancellation(const std::string& operation) noexcept;

}  // namespace eigentile::runtime

// The product of two matrices, or of two batches whose axes broadcast.
#pragma once

#include <eigentile/detail/routine.hpp>

#include "runtime/place/call.hpp"

namespace eigentile::algorithms {

using Factors = std::span<const detail::Array, 2>;

/// Packed, with no address. Throws InvalidArgument for shapes that do not match.
detail::Array layout_of_product(const detail::Array& a, const detail::Array& b, bool row_major);

/// As `detail::solve`.
detail::Array multiply(Factors factors, bool row_major, const Execution& execution,
                       runtime::Completion completion, const detail::Provider& provider);

/// As `detail::start`.
detail::Block start_product(Factors factors, const runtime::Call& call);

}  // namespace eigentile::algorithms

// Reads a command's files. Where a first row or column of numbers may be labels, the shapes that the
// command needs decide, or else the user must.
#pragma once

#include <utility>

#include "cli/arguments.hpp"
#include "cli/operand.hpp"

namespace eigentile::cli {

/// All print the readers' notes, and throw InvalidArgument for a file that is bad or ambiguous.
Operand read_matrix_operand(const Arguments& arguments);
std::pair<Operand, Operand> read_pencil_operands(const Arguments& arguments);
std::pair<Operand, Operand> read_lstsq_operands(const Arguments& arguments);

}  // namespace eigentile::cli

// The solver commands.
#pragma once

#include "cli/arguments.hpp"
#include "cli/operand.hpp"
#include "cli/outcome.hpp"

namespace eigentile::cli {

Outcome run_eigh(Operand a, const Arguments& arguments);
Outcome run_generalized_eigh(Operand a, Operand b, const Arguments& arguments);
Outcome run_eig(Operand a, const Arguments& arguments);
Outcome run_svd(Operand a, const Arguments& arguments);
Outcome run_polar(Operand a, const Arguments& arguments);
Outcome run_qr(Operand a, const Arguments& arguments);
Outcome run_lstsq(Operand a, Operand b, const Arguments& arguments);

}  // namespace eigentile::cli

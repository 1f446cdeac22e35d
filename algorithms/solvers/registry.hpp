// All solvers, by the names that routines have.
#pragma once

#include <array>

#include "algorithms/solvers/description.hpp"

namespace eigentile::algorithms {

using SolverFactory = std::unique_ptr<Solver>(detail::Type, const Options&);
SolverFactory make_eig, make_eigh, make_exph, make_logh, make_lstsq, make_polar, make_powerh, make_qr,
    make_qr_raw, make_sqrth, make_svd;

struct RegisteredSolver {
  std::string_view name;
  std::size_t inputs;
  SolverFactory* make;
};

inline constexpr auto solvers = std::to_array<RegisteredSolver>({
    {"eig", 1, make_eig},
    {"eigh", 1, make_eigh},
    {"lstsq", 2, make_lstsq},
    {"matrix_exph", 1, make_exph},
    {"matrix_logh", 1, make_logh},
    {"matrix_powerh", 1, make_powerh},
    {"matrix_sqrth", 1, make_sqrth},
    {"polar", 1, make_polar},
    {"qr", 1, make_qr},
    {"qr_raw", 1, make_qr_raw},
    {"svd", 1, make_svd},
});

}  // namespace eigentile::algorithms

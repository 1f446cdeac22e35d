// All solvers, by the names that routines have.
#pragma once

#include <array>

#include "algorithms/solvers/description.hpp"

namespace eigentile::algorithms {

using SolverFactory = std::unique_ptr<Solver>(detail::Type, const Options&);
SolverFactory make_cholesky, make_cond, make_eig, make_eigh, make_exph, make_generalized_eigh, make_logh,
    make_lstsq, make_matrix_rank, make_pinv, make_polar, make_powerh, make_q_from_raw, make_qr, make_qr_raw,
    make_solve_triangular, make_sqrth, make_svd;

struct RegisteredSolver {
  std::string_view name;
  std::size_t inputs;
  SolverFactory* make;
};

inline constexpr auto solvers = std::to_array<RegisteredSolver>({
    {"cholesky", 1, make_cholesky},
    {"cond", 1, make_cond},
    {"eig", 1, make_eig},
    {"eigh", 1, make_eigh},
    {"eigh", 2, make_generalized_eigh},
    {"lstsq", 2, make_lstsq},
    {"matrix_exph", 1, make_exph},
    {"matrix_logh", 1, make_logh},
    {"matrix_powerh", 1, make_powerh},
    {"matrix_rank", 1, make_matrix_rank},
    {"matrix_sqrth", 1, make_sqrth},
    {"pinv", 1, make_pinv},
    {"polar", 1, make_polar},
    {"q_from_raw", 2, make_q_from_raw},
    {"qr", 1, make_qr},
    {"qr_raw", 1, make_qr_raw},
    {"solve_triangular", 2, make_solve_triangular},
    {"svd", 1, make_svd},
});

}  // namespace eigentile::algorithms

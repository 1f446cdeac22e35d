// Makes a file's matrix, or its batch of them, ready for a solver.
#pragma once

#include <string>

#include "cli/arguments.hpp"
#include "cli/io/matrix_file.hpp"

namespace eigentile::cli {

struct Operand {
  /// What messages call it.
  std::string name;
  /// Its members are column-major.
  io::AnyArray array;
  bool is_vector = false;

  std::vector<Index> batch_shape() const;
  Index rows() const;
  Index cols() const;
  bool has_complex_elements() const;
  Precision precision() const;
};

/// Changes the scalar type. A complex matrix stays complex.
void convert(Operand& operand, Precision precision, bool to_complex = false);

/// Throws InvalidArgument.
void require_square(const Operand& operand, const std::string& command);

/// Overwrites the other triangle with the mirror image of `triangle`, and says so if that changes it.
void make_hermitian(const Operand& operand, Triangle triangle);

/// Gives a right-hand side the batch dimensions and the rows of `a`, if its vectors were saved as rows.
/// Throws InvalidArgument if it cannot have them.
void fit_right_side(Operand& b, const Operand& a);

/// Throws NonFiniteInput. The solvers check too, but cannot name the file.
void require_finite(const Operand& operand);

/// "name: 3 x 4, real, double precision"
std::string describe(const Operand& operand);

}  // namespace eigentile::cli

// What the readers return, and how they refuse a file.
#pragma once

#include <string>
#include <vector>

#include "cli/io/array.hpp"

namespace eigentile::io {

/// How much some numbers look like labels. Ordinary matrices often raise a weak suspicion, and seldom a
/// strong one.
enum class Suspicion { none, weak, strong };

/// A row or column that was read as data, but may be labels.
struct Suspect {
  Suspicion suspicion = Suspicion::none;
  /// What messages call it.
  std::string description{};
  /// In the matrix, from 0.
  Index position = 0;
};

/// A row of a table whose cells are all empty.
struct EmptyRow {
  Index line = 0;
  /// The number of the matrix's rows before it.
  Index rows_above = 0;
};

struct MatrixFile {
  /// Its members are column-major.
  AnyArray array;
  /// The file holds a vector, which `array` has as its one column.
  bool is_vector = false;
  /// Choices that the reader made and the user should hear of.
  std::vector<std::string> notes{};
  /// Only delimited text has the rest.
  Suspect header{};
  Suspect index{};
  std::vector<EmptyRow> empty_rows{};
};

/// Remove the suspects from the matrix.
void drop_header(MatrixFile& file);
void drop_index(MatrixFile& file);

/// A file that is unreadable, malformed or ambiguous.
class BadFile : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
  BadFile(Index line, const std::string& cause)
      : InvalidArgument("line " + std::to_string(line) + ": " + cause) {}
};

}  // namespace eigentile::io

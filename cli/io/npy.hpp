// NumPy's .npy format.
#pragma once

#include <string>
#include <string_view>

#include "cli/io/matrix_file.hpp"

namespace eigentile::io {

bool has_npy_magic(std::string_view bytes);

/// float32 and complex64 stay in single precision. Every other type becomes double or complex double.
/// Dimensions before the last two are those of a batch.
MatrixFile parse_npy(std::string_view bytes);

// For a file that is read or written in parts.
struct NpyHeader {
  /// A kind and a size, such as "f8".
  std::string type;
  bool swap_bytes = false;
  bool fortran_order = false;
  std::vector<Index> shape;
};
/// Removes it from the bytes.
NpyHeader take_npy_header(std::string_view& bytes);
AnyArray decode_npy(const NpyHeader& header, std::string_view data);
/// For Fortran's order.
std::string encode_npy_header(const std::string& type, const std::vector<Index>& shape);

/// A .npy file is `header` followed by `elements`, which points into `owner`.
struct NpyBytes {
  std::string header;
  std::string_view elements;
  AnyArray owner;
};

/// `as_vector` drops the last dimension, which is then 1.
NpyBytes encode_npy(const AnyArray& array, bool as_vector);

}  // namespace eigentile::io

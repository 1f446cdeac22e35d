// Reads a matrix in any of the supported formats.
#pragma once

#include <filesystem>

#include "cli/io/delimited.hpp"
#include "cli/io/matrix_file.hpp"

namespace eigentile::io {

/// The contents decide the format. They may be compressed with gzip. "-" is standard input. Notes and the
/// message of a BadFile begin with the path.
MatrixFile read_matrix(const std::filesystem::path& path, const TextOptions& options = {});

}  // namespace eigentile::io

// .npy files that all ranks see, as distributed matrices. Each rank reads and writes only its own tiles.
#pragma once

#include <eigentile/mpi.hpp>
#include <filesystem>

#include "cli/io/npy.hpp"

namespace eigentile::cli {

/// Runs `action` on every rank, and throws InvalidArgument on all if it throws on one.
void on_every_rank(const std::function<void()>& action);

class InputFile {
 public:
  /// Reads the header. Throws InvalidArgument unless a whole matrix or vector follows it.
  explicit InputFile(std::string path);

  Index rows() const { return header_.shape[0]; }
  Index cols() const { return is_vector() ? 1 : header_.shape[1]; }
  bool is_vector() const { return header_.shape.size() == 1; }
  bool has_complex_elements() const { return header_.type.starts_with('c'); }
  bool is_single_precision() const { return header_.type == "f4" || header_.type == "c8"; }

  template <Scalar T>
  TiledMatrix<T> read(const mpi::Communicator& ranks) const;

  /// Of the array as it is stored, which is the transpose unless that is in Fortran's order.
  io::AnyArray read_block(Range rows, Range cols) const;

 private:
  bool is_transposed() const { return !header_.fortran_order && !is_vector(); }

  std::string path_;
  io::NpyHeader header_;
  Index offset_ = 0;
  Index element_size_ = 0;
};

/// No file takes its name before all are on disk.
class OutputFiles {
 public:
  explicit OutputFiles(std::filesystem::path directory);
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  template <Scalar T>
  void write(const std::string& name, const TiledMatrix<T>& a, bool is_vector = false);
  void publish();

 private:
  std::filesystem::path staged(const std::string& name) const;

  std::filesystem::path directory_;
  bool is_first_rank_ = false;
  unsigned suffix_ = 0;
  std::vector<std::string> names_;
};

}  // namespace eigentile::cli

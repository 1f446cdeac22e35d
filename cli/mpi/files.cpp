#include "cli/mpi/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "cli/io/number.hpp"
#include "cli/io/output_directory.hpp"

namespace eigentile::cli {
namespace {

namespace fs = std::filesystem;

template <class T>
Cost pass_over(Tile<T> tile) {
  return {.bytes = static_cast<double>(tile.rows * tile.cols) * sizeof(T)};
}

template <class T>
struct ReadTile {
  static Cost cost(const InputFile*, Index, Index, bool, Out<T> tile) { return pass_over(tile); }

  static void run(const CpuContext&, const InputFile* file, Index row, Index col,
                  [[maybe_unused]] bool conjugates, Out<T> tile) {
    std::visit(
        [&]<class S>(const Batch<S>& block) {
          for (Index j = 0; j < tile.cols; ++j) {
            for (Index i = 0; i < tile.rows; ++i) {
              const S entry = block.elements()[i + j * tile.rows];
              tile(i, j) = static_cast<Real<T>>(std::real(entry));
              if constexpr (is_complex<T>)
                tile(i, j).imag(static_cast<Real<T>>(conjugates ? -std::imag(entry) : std::imag(entry)));
            }
          }
        },
        file->read_block({row, row + tile.rows}, {col, col + tile.cols}));
  }
};

/// Writes runs of bytes at given places, and has them on disk when it returns.
void write_runs(const fs::path& path, Index count,
                const std::function<std::pair<Index, std::string_view>(Index)>& run) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  bool succeeded = file >= 0;
  for (Index k = 0; succeeded && k < count; ++k) {
    for (auto [offset, bytes] = run(k); succeeded && !bytes.empty();) {
      const ssize_t written = pwrite(file, bytes.data(), bytes.size(), offset);
      succeeded = written > 0;
      offset += written;
      bytes.remove_prefix(std::max<ssize_t>(written, 0));
    }
  }
  const std::error_code error(succeeded && fdatasync(file) == 0 ? 0 : errno, std::generic_category());
  if (file >= 0) close(file);
  if (error) throw ResourceError("cannot write in " + path.parent_path().string() + ": " + error.message());
}

template <class T>
struct WriteTile {
  static Cost cost(const fs::path&, Index, Index, In<T> tile) { return pass_over(tile); }

  static void run(const CpuContext&, const fs::path& path, Index offset, Index pitch, In<T> tile) {
    write_runs(path, tile.cols, [&](Index j) {
      return std::pair(offset + j * pitch,
                       std::string_view(reinterpret_cast<const char*>(&tile(0, j)), tile.rows * sizeof(T)));
    });
  }
};

}  // namespace

void on_every_rank(const std::function<void()>& action) {
  int first = std::numeric_limits<int>::max();
  std::string what;
  try {
    action();
  } catch (const std::exception& error) {
    MPI_Comm_rank(MPI_COMM_WORLD, &first);
    what = error.what();
  }
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (first == std::numeric_limits<int>::max()) return;
  auto length = static_cast<int>(what.size());
  MPI_Bcast(&length, 1, MPI_INT, first, MPI_COMM_WORLD);
  what.resize(length);
  MPI_Bcast(what.data(), length, MPI_CHAR, first, MPI_COMM_WORLD);
  throw InvalidArgument(first == 0 ? what : what + " (on rank " + std::to_string(first) + ")");
}

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  on_every_rank([&] {
    try {
      const auto size = static_cast<Index>(fs::file_size(path_));
      constexpr Index longest_header = 1 << 16;
      std::string start(std::min(size, longest_header), '\0');
      if (!std::ifstream(path_, std::ios::binary).read(start.data(), std::ssize(start)))
        throw InvalidArgument("it cannot be read");
      std::string_view rest = start;
      header_ = io::take_npy_header(rest);
      if (header_.shape.size() > 2)
        throw InvalidArgument("it holds a batch, and this program takes one matrix");
      offset_ = std::ssize(start) - std::ssize(rest);
      read_block({}, {});
      element_size_ = io::parse_count(header_.type.substr(1)).value_or(0);
      const Index bytes = detail::checked_product({{rows(), cols(), element_size_}});
      if (size - offset_ != bytes)
        throw InvalidArgument("its array takes " + std::to_string(bytes) + " bytes, but " +
                              std::to_string(size - offset_) + " follow the header");
    } catch (const fs::filesystem_error& error) {
      throw InvalidArgument(path_ + ": " + error.code().message());
    } catch (const std::exception& error) {
      throw InvalidArgument(path_ + ": " + error.what());
    }
  });
}

io::AnyArray InputFile::read_block(Range rows, Range cols) const {
  const Index height = is_transposed() ? this->cols() : this->rows();
  const Index length = rows.size() * element_size_;
  std::string bytes(length * cols.size(), '\0');
  std::ifstream file(path_, std::ios::binary);
  for (Index j = 0; j < cols.size(); ++j)
    file.seekg(offset_ + (rows.begin + (cols.begin + j) * height) * element_size_)
        .read(&bytes[j * length], length);
  if (!file) throw ResourceError("cannot read " + path_);
  return io::decode_npy({header_.type, header_.swap_bytes, true, {rows.size(), cols.size()}}, bytes);
}

template <Scalar T>
TiledMatrix<T> InputFile::read(const mpi::Communicator& ranks) const {
  const TiledMatrix<T> stored =
      mpi::DistributedMatrix<T>(ranks, is_transposed() ? cols() : rows(), is_transposed() ? rows() : cols());
  Operation operation("read");
  for (Index j = 0; j < stored.col_tiles(); ++j) {
    for (Index i = 0; i < stored.row_tiles(); ++i) {
      operation.submit<ReadTile<T>>(this, i * stored.tiling().rows, j * stored.tiling().cols, is_transposed(),
                                    stored.tile(i, j));
    }
  }
  operation.wait();
  return is_transposed() ? mpi::retile(stored.adjoint(), {}) : stored;
}

OutputFiles::OutputFiles(fs::path directory)
    : directory_(std::move(directory)), suffix_(std::random_device{}()) {
  is_first_rank_ = mpi::Communicator(MPI_COMM_WORLD).rank() == 0;
  MPI_Bcast(&suffix_, 1, MPI_UNSIGNED, 0, MPI_COMM_WORLD);
  on_every_rank([&] {
    if (is_first_rank_) io::OutputDirectory{directory_};
  });
}

OutputFiles::~OutputFiles() {
  for (const std::string& name : is_first_rank_ ? names_ : std::vector<std::string>{})
    unlink(staged(name).c_str());
}

fs::path OutputFiles::staged(const std::string& name) const {
  return directory_ / ('.' + name + '.' + std::to_string(suffix_));
}

template <Scalar T>
void OutputFiles::write(const std::string& name, const TiledMatrix<T>& a, bool is_vector) {
  const std::string header =
      io::encode_npy_header((is_complex<T> ? 'c' : 'f') + std::to_string(sizeof(T)),
                            is_vector ? std::vector{a.rows()} : std::vector{a.rows(), a.cols()});
  names_.push_back(name);
  on_every_rank([&] {
    if (is_first_rank_ && !(std::ofstream(staged(name), std::ios::binary) << header << std::flush))
      throw ResourceError("cannot write " + (directory_ / name).string());
  });
  constexpr auto size = static_cast<Index>(sizeof(T));
  Operation operation("write");
  for (Index j = 0; j < a.col_tiles(); ++j) {
    for (Index i = 0; i < a.row_tiles(); ++i) {
      const Index first = i * a.tiling().rows + j * a.tiling().cols * a.rows();
      operation.submit<WriteTile<T>>(staged(name), std::ssize(header) + first * size, a.rows() * size,
                                     a.tile(i, j));
    }
  }
  operation.wait();
}

void OutputFiles::publish() {
  on_every_rank([&] {
    for (const std::string& name : is_first_rank_ ? names_ : std::vector<std::string>{})
      fs::rename(staged(name), directory_ / name);
  });
}

#define INSTANTIATE(T)                                                        \
  template TiledMatrix<T> InputFile::read<T>(const mpi::Communicator&) const; \
  template void OutputFiles::write<T>(const std::string&, const TiledMatrix<T>&, bool);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::cli

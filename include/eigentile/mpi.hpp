// One problem on several machines. See docs/mpi.md, and link eigentile::mpi.
//
// Every call here is collective: all ranks of the communicator make it, in the same order, with the same
// arguments. If it fails on one, it throws the same error on all.
#pragma once

#include <mpi.h>

#include <eigentile/eigentile.hpp>
#include <span>

namespace eigentile {

namespace detail {
RanksPtr join_communicator(MPI_Comm communicator);

template <class T>
std::pair<Array, BlockCyclic> described(T* local, std::span<const int, 9> descriptor, const auto& grid) {
  const auto pair_at = [&](std::size_t k) { return Tiling{descriptor[k], descriptor[k + 1]}; };
  return {array_of(column_major(local, descriptor[8], descriptor[3])),
          {descriptor[2],
           descriptor[3],
           pair_at(4),
           {grid.rows, grid.cols},
           pair_at(6),
           {grid.my_row, grid.my_col}}};
}

}  // namespace detail

namespace mpi {

/// The ranks of an MPI communicator. MPI must have been initialised with MPI_THREAD_SERIALIZED or more. Our
/// messages go on a duplicate.
class Communicator {
 public:
  Communicator(MPI_Comm communicator) : ranks_(detail::join_communicator(communicator)) {}

  int rank() const { return detail::rank_in(ranks_); }
  int size() const { return detail::size_of(ranks_); }
  /// By this rank, so far.
  std::size_t bytes_sent() const { return detail::bytes_sent_by(ranks_); }

  /// For `Execution::ranks`.
  operator const detail::RanksPtr&() const { return ranks_; }

 private:
  detail::RanksPtr ranks_;
};

/// A TiledMatrix of which each rank holds only its own tiles: the columns of tiles are dealt in turn, or
/// their rows if there is only one column. The solvers' results are such matrices too, and `get` gives all
/// ranks all of one.
template <class T>
class DistributedMatrix : public TiledMatrix<T> {
 public:
  /// The elements are not initialised. By default the tiles are whole columns, or rows of a very tall matrix.
  DistributedMatrix(const Communicator& ranks, Index rows, Index cols, Tiling tiling = {})
      : TiledMatrix<T>(detail::make_distributed(ranks, {rows, cols, sizeof(T), tiling, {}})) {}
};

/// What `blacs_gridinfo` says. A rank outside the grid has -1 for its row and column.
struct ProcessGrid {
  int rows = 1;
  int cols = 1;
  int my_row = 0;
  int my_col = 0;
};

/// ScaLAPACK's array descriptor. Its context is not read.
using Descriptor = std::span<const int, 9>;

/// A copy of a matrix in ScaLAPACK's layout, of which `local` is this rank's part on the host.
template <Scalar T>
TiledMatrix<T> from_block_cyclic(const Communicator& ranks, const T* local, Descriptor descriptor,
                                 const ProcessGrid& grid, Tiling tiling = {}) {
  const auto [array, layout] = detail::described(local, descriptor, grid);
  return TiledMatrix<T>(detail::from_block_cyclic(ranks, array, layout, tiling));
}

template <TiledInput A>
void to_block_cyclic(const A& a, typename A::Element* local, Descriptor descriptor, const ProcessGrid& grid) {
  const auto [array, layout] = detail::described(local, descriptor, grid);
  detail::to_block_cyclic(detail::array_of(a), array, layout);
}

/// A copy of the root's host matrix. That of the others is not read, and may be empty.
template <MatrixInput A, class T = typename A::Element>
  requires(!TiledInput<A>)
TiledMatrix<T> scatter(const Communicator& ranks, const A& whole, int root = 0, Tiling tiling = {}) {
  return TiledMatrix<T>(detail::scatter(ranks, detail::array_of(whole), root, tiling, false).second);
}

/// All of it on the root, and an empty matrix on the others.
template <TiledInput A>
Matrix<typename A::Element> gather(const A& a, int root = 0) {
  const detail::Array whole = detail::gather(detail::array_of(a), root);
  return {whole.owner, whole.rows, whole.cols, {}};
}

// On distributed matrices these give distributed results, and have ended when they return.
using async::add, async::copy, async::retile, async::scale;
using async::cholesky, async::lstsq, async::matmul, async::qr, async::solve_triangular;
using async::cond, async::eigh, async::eigvalsh, async::matrix_rank, async::pinv, async::polar, async::svd,
    async::svdvals;
using async::matrix_exph, async::matrix_logh, async::matrix_powerh, async::matrix_sqrth;

}  // namespace mpi

}  // namespace eigentile

// Larger members go through the stages of eigh_stages.cuh. For small ones, a block reduces each to
// tridiagonal form and forms its Q; iteration.cuh rotates that into the eigenvectors; a last kernel puts them
// in order.
//
// That reduction holds the whole matrix, with a thread to a row, and fuses each rank-2 update with the next
// product. It is bound by shared memory: a load, a store and a broadcast for each entry and column.
#include "kernels/cuda/batch/eigh_stages.cuh"
#include "kernels/cuda/batch/iteration.cuh"
#include "kernels/cuda/batch/tiny_spectra.cuh"

namespace eigentile::kernels::batch {
namespace {

/// One row's entries of the update A -= v w^H + w v^H that is still to be made, and of the next reflector.
/// Side by side, so that one broadcast brings them.
template <class T>
struct alignas(16) RowState {
  T v, w, next;
};

template <class T>
struct Arrays {
  T* spare;
  T* taus;
  T* product;
  RowState<T>* rows;
  Slab<T> a;

  EIGENTILE_HOST_DEVICE Arrays(Room& room, int threads, int n)
      : spare(room.take<T>(threads)),
        taus(room.take<T>(n)),
        product(room.take<T>(n)),
        rows(room.take<RowState<T>>(n)),
        a(room.take_matrix<T>(n, n)) {}
};

template <class T>
__device__ T updated(T entry, const RowState<T>& row, const RowState<T>& col) {
  return entry - row.v * conjugate(col.w) - row.w * conjugate(col.v);
}

/// Makes the pending update, and sets `product` to tau A next.
template <class T>
__device__ void update_and_multiply(Slab<T> a, const RowState<T>* rows, T tau, T* product, T* spare) {
  const Deal deal(a.rows);
  for (int i = deal.line; i - deal.line < a.rows; i += deal.width) {
    T sum{};
    if (i < a.rows && deal.part < deal.parts) {
      const RowState<T> row = rows[i];
      update_line(first_row(a.corner(i, 0)), deal.part, deal.parts, [&](int j, T entry) {
        const RowState<T> col = rows[j];
        entry = updated(entry, row, col);
        sum += entry * col.next;
        return entry;
      });
    }
    sum = deal.total(sum, spare);
    if (i < a.rows && deal.part == 0) product[i] = tau * sum;
  }
  __syncthreads();
}

template <class T>
__device__ void tridiagonalize(const Arrays<T>& arrays, Slab<Real<T>> diagonals) {
  const Slab<T> a = arrays.a;
  const int n = a.rows;
  for_entries(n, 1, [&](int i, int) { arrays.rows[i] = {}; });
  for (int j = 0; j < n; ++j) {
    for_entries(n - j, 1,
                [&](int i, int) { a(j + i, j) = updated(a(j + i, j), arrays.rows[j + i], arrays.rows[j]); });
    const Line<T> next = first_column(a.corner(j + 1, j));
    const Reflector<T> reflector = next.size > 0 ? reflect(next) : Reflector<T>{};
    if (threadIdx.x == 0) {
      diagonals(j, 0) = real_part(a(j, j));
      diagonals(j, 1) = reflector.beta;
      arrays.taus[j] = reflector.tau;
    }
    if (next.size == 0) break;

    RowState<T>* rows = arrays.rows + j + 1;
    for_entries(next.size, 1, [&](int i, int) { rows[i].next = next[i]; });
    update_and_multiply(a.corner(j + 1, j + 1), rows, reflector.tau, arrays.product, arrays.spare);
    T dot{};
    for (int i = lane_id(); i < next.size; i += warp_size) dot += conjugate(arrays.product[i]) * next[i];
    const T alpha = reflector.tau * warp_sum(dot) * Real<T>(-0.5);
    for_entries(next.size, 1, [&](int i, int) {
      rows[i].v = next[i];
      rows[i].w = arrays.product[i] + alpha * next[i];
    });
  }
}

template <class T>
__global__ void __launch_bounds__(largest_team)
    reduce_kernel(Members<T> members, Room room, Iteration<Real<T>> iteration, Packed<T> q) {
  const Index k = blockIdx.x;
  const int n = iteration.size();
  room = room.of_block();
  const Arrays<T> arrays(room, blockDim.x, n);
  const Loaded loaded = load(members[k], arrays.a, arrays.spare, true);
  if (threadIdx.x == 0) iteration.begin(k, loaded);
  if (!loaded.finite) return;
  tridiagonalize(arrays, slab_of(iteration.diagonals, k));
  if (q.empty()) return;
  const Slab<T> reflectors = arrays.a.corner(1, 0).first(n - 1, n - 1);
  form_product(reflectors, n - 1, arrays.taus, arrays.spare);
  store_bordered(reflectors, slab_of(q, k));
}

/// A block for each member, and a warp for each vector.
template <class T>
__global__ void deliver_kernel(Iteration<Real<T>> iteration, Packed<T> unordered, int first,
                               Packed<Real<T>> values, Packed<T> vectors) {
  const Index k = blockIdx.x;
  if (!iteration.is_live(k)) return;
  const int n = iteration.size();
  const int* order = iteration.order[k].data + first;
  for (int j = threadIdx.x; j < values.rows; j += blockDim.x) {
    values[k][j] = std::ldexp(iteration.diagonals[k][order[j]], iteration.progress[k].exponent);
  }
  for (int j = warp_id(); j < vectors.cols; j += warp_count()) {
    const T* vector = &unordered[k](0, order[j]);
    const Phase<T> phase = find_phase(vector, n);
    for (int i = lane_id(); i < n; i += warp_size) vectors[k](i, j) = phase.turned(vector, i);
  }
}

template <class T>
void solve_by_iteration(const CudaContext& context, const Members<T>& a, Index first, Packed<Real<T>> values,
                        Packed<T> vectors, StatusRow statuses) {
  const Index count = a.count();
  const Index n = a.rows();
  const int threads = team_size(n, n);
  const Room room = reserve_room<Arrays<Native<T>>>(context, count, threads, static_cast<int>(n));
  const Packed<T> q = packed_scratch<T>(context, count, n, vectors.empty() ? 0 : n);
  const auto iteration =
      reserve_iteration<Real<T>>(context, Problem::tridiagonal, count, n, !q.empty(), statuses);
  launch(context, reduce_kernel<Native<T>>, grid_of(count, threads, room), as_native(a), room, iteration,
         as_native(q));
  diagonalize(context, iteration, count, q);
  launch(context, deliver_kernel<Native<T>>, {count, std::min(threads, 256)}, iteration, as_native(q),
         static_cast<int>(first), values, as_native(vectors));
}

template <class T>
void solve_in_stages(const CudaContext& context, const Members<T>& a, Index first, Packed<Real<T>> values,
                     Packed<T> vectors, StatusRow statuses) {
  const auto [tridiagonals, reflectors] = reduce_to_tridiagonal(context, a, statuses);
  if (vectors.empty()) return bisect(context, tridiagonals, first, values);
  const Index size = std::max(ceil_div(divide_and_conquer_work(a.rows()), is_complex<T> ? 2 : 1),
                              transform_back_work<T>(a.rows()));
  T* work = context.scratch<T>(a.count() * size).data;
  divide_and_conquer(context, tridiagonals, first, values, vectors, reinterpret_cast<Real<T>*>(work));
  transform_back(context, reflectors, a.count(), vectors, work);
}

}  // namespace

template <class T>
void eigh(const CudaContext& context, const Members<T>& a, Index first, Packed<Real<T>> values,
          Packed<T> vectors, StatusRow statuses) {
  if (try_tiny_eigh(context, a, first, values, vectors, statuses)) return;
  const auto solve = a.rows() <= largest_iterated_order ? solve_by_iteration<T> : solve_in_stages<T>;
  solve(context, a, first, values, vectors, statuses);
}

#define INSTANTIATE(T) \
  template void eigh<T>(const CudaContext&, const Members<T>&, Index, Packed<Real<T>>, Packed<T>, StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch

// The checks can fail. This program defines some of the library's kernels itself, and the dynamic linker
// prefers these. Each calls the real one, and may then spoil one entry in its tenth digit.
#include <dlfcn.h>

#include <atomic>

#include "kernels/band/band.hpp"
#include "kernels/band/tridiagonalize.hpp"
#include "kernels/batch/solvers.hpp"
#include "kernels/householder/householder.hpp"
#include "tests/solvers/properties.hpp"

namespace eigentile {
namespace {

enum class Kernel { none, panel, chase, reduction, batch_eigh, batch_svd, batch_qr, batch_eig, batch_lstsq };
std::atomic<Kernel> faulty = Kernel::none;

/// The kernels take by reference what is const, and the rest by value.
template <class... Arguments>
using Signature = void(std::conditional_t<std::is_const_v<Arguments>, Arguments&, Arguments>...);

template <class... Arguments>
void call_the_library(std::type_identity_t<Signature<Arguments...>>* ours, Arguments&... arguments) {
  Dl_info symbol{};
  dladdr(reinterpret_cast<void*>(ours), &symbol);
  reinterpret_cast<decltype(ours)>(dlsym(RTLD_NEXT, symbol.dli_sname))(arguments...);
}

/// Scales the entry by a product with no terms, which either device can queue.
template <class T>
void spoil(Kernel kernel, const auto& context, T* entry) {
  if (faulty != kernel) return;
  blas::gemm<T>(context, Op::none, Op::none, 0, {entry, 1, 0, 1}, {entry, 0, 1, 1}, 1 + 1e-9,
                {entry, 1, 1, 1});
}

}  // namespace

#define PLANT_ERRORS(Context)                                                                                \
  template <>                                                                                                \
  void kernels::factor_tall_panel(const Context& context, Tile<double> panel, Tile<double> r,                \
                                  Tile<double> t) {                                                          \
    call_the_library(factor_tall_panel<double>, context, panel, r, t);                                       \
    spoil(Kernel::panel, context, t.data);                                                                   \
  }                                                                                                          \
  template <>                                                                                                \
  void kernels::chase_bulges(const Context& context, ChaseWindow window, Tile<double> band,                  \
                             Tile<double> left, Tile<double> right) {                                        \
    call_the_library(chase_bulges<double>, context, window, band, left, right);                              \
    spoil(Kernel::chase, context, &band(band_width, 0));                                                     \
  }                                                                                                          \
  template <>                                                                                                \
  void kernels::tridiagonalize(const Context& context, Tile<double> a, Tile<double> taus,                    \
                               Tile<double> diagonals) {                                                     \
    call_the_library(tridiagonalize<double>, context, a, taus, diagonals);                                   \
    spoil(Kernel::reduction, context, diagonals.data);                                                       \
  }                                                                                                          \
  template <>                                                                                                \
  void kernels::batch::eigh(const Context& context, const Members<double>& a, Index first,                   \
                            Packed<double> values, Packed<double> vectors, StatusRow statuses) {             \
    call_the_library(eigh<double>, context, a, first, values, vectors, statuses);                            \
    if (vectors.empty()) spoil(Kernel::batch_eigh, context, values.data);                                    \
  }                                                                                                          \
  template <>                                                                                                \
  void kernels::batch::svd(const Context& context, const Members<double>& a, Packed<double> u,               \
                           Packed<double> s, Packed<double> vh, StatusRow statuses) {                        \
    call_the_library(svd<double>, context, a, u, s, vh, statuses);                                           \
    if (!vh.empty()) spoil(Kernel::batch_svd, context, vh.data);                                             \
  }                                                                                                          \
  template <>                                                                                                \
  void kernels::batch::qr(const Context& context, const Members<double>& a, Packed<double> q,                \
                          Packed<double> r, StatusRow statuses) {                                            \
    call_the_library(qr<double>, context, a, q, r, statuses);                                                \
    spoil(Kernel::batch_qr, context, r.data);                                                                \
  }                                                                                                          \
  template <>                                                                                                \
  void kernels::batch::eig(const Context& context, const Members<double>& a, Packed<Complex<double>> values, \
                           Packed<Complex<double>> vectors, StatusRow statuses) {                            \
    call_the_library(eig<double>, context, a, values, vectors, statuses);                                    \
    spoil(Kernel::batch_eig, context, values.data);                                                          \
  }                                                                                                          \
  template <>                                                                                                \
  void kernels::batch::lstsq(const Context& context, const Members<double>& a, const Members<double>& b,     \
                             double rcond, Solutions<double> out, StatusRow statuses) {                      \
    call_the_library(lstsq<double>, context, a, b, rcond, out, statuses);                                    \
    spoil(Kernel::batch_lstsq, context, out.x.data);                                                         \
  }

PLANT_ERRORS(CpuContext)
#ifdef EIGENTILE_TEST_CUDA
PLANT_ERRORS(CudaContext)
#endif

namespace test {
namespace {

class PlantedError : public BackendTest {
 protected:
  static void expect_caught(Kernel kernel, Holds* holds, Form form, Tiling tiling) {
    const Request request{random_members<double>(2, 40, 40, true)};
    const Route route{form, tiling, device()};
    EXPECT_TRUE(holds(precision_of<double>, request, route));
    faulty = kernel;
    EXPECT_FALSE(holds(precision_of<double>, request, route)) << "kernel " << static_cast<int>(kernel);
    faulty = Kernel::none;
  }
};
ON_BACKENDS(PlantedError, Backend::cpu, Backend::gpu);

TEST_P(PlantedError, InATiledAlgorithmIsCaught) {
  for (Holds* holds : {qr_holds, lstsq_holds, svd_holds, eigh_holds})
    expect_caught(Kernel::panel, holds, Form::alone, {0, 16});
  for (Holds* holds : {svd_holds, eigh_holds}) expect_caught(Kernel::chase, holds, Form::alone, {0, 16});
  expect_caught(Kernel::reduction, eigh_holds, Form::alone, {0, 0});
}

TEST_P(PlantedError, InABatchIsCaught) {
  for (const Form form : {Form::batch, Form::list}) {
    expect_caught(Kernel::batch_eigh, eigh_holds, form, {0, 2});
    expect_caught(Kernel::batch_svd, svd_holds, form, {0, 2});
    expect_caught(Kernel::batch_qr, qr_holds, form, {0, 2});
    expect_caught(Kernel::batch_eig, eig_holds, form, {0, 2});
    expect_caught(Kernel::batch_lstsq, lstsq_holds, form, {0, 2});
  }
}

}  // namespace
}  // namespace test
}  // namespace eigentile

// Preloaded with the simulated CUDA, this gives any test four GPUs: a codelet's CPU implementation runs on
// the task's stream, in place of its kernels. So plans, copies, ordering and eviction are the real ones, and
// their results can be checked. It says nothing of the CUDA kernels, or of their scratch memory.
#include <dlfcn.h>

#include <atomic>
#include <eigentile/detail/lockstep.hpp>
#include <eigentile/error.hpp>

#include "runtime/graph/graph.hpp"
#include "runtime/memory/pooled_cpu_context.hpp"
#include "tests/support/simulated_cuda.hpp"

namespace eigentile {
namespace {

using detail::Address;
using detail::TaskBody;

void run_as_kernel(const TaskBody& body, std::span<const Address> addresses, std::atomic_ref<Fault> fault) {
  if (fault.load() != Fault::none) return;
  try {
    body.run(runtime::PooledCpuContext(), addresses);
  } catch (const NonFiniteInput&) {
    fault = Fault::non_finite;
  } catch (const NotPositiveDefinite&) {
    fault = Fault::not_positive_definite;
  } catch (const SingularMatrix&) {
    fault = Fault::singular;
  } catch (const NumericalError&) {
    fault = Fault::numerical;
  }
}

class SimulatedBody final : public TaskBody {
 public:
  explicit SimulatedBody(std::unique_ptr<TaskBody> real) : TaskBody(0), real_(std::move(real)) {
    accesses = std::move(real_->accesses);
  }

  const std::type_info& codelet() const override { return real_->codelet(); }
  Cost cost() const override { return real_->cost(); }
  bool runs_on_gpu() const override { return real_->runs_on_gpu(); }
  void run(const CpuContext& context, std::span<const Address> addresses) const override {
    real_->run(context, addresses);
  }
  void run(const CudaContext& context, std::span<const Address> addresses) const override {
    for (const Address& address : addresses) {
      test::simulated::require(address.data == nullptr || test::simulated::is_on_current_device(address.data),
                               "a kernel is given another device's memory");
    }
    const detail::Lockstep* const lockstep = context.lockstep();
    for (Index member = 0; member < (lockstep != nullptr ? lockstep->members() : 1); ++member) {
      const auto of_member = [&](void* first) -> void* {
        return static_cast<std::byte*>(first) + (member > 0 ? member * lockstep->stride_at(first) : 0);
      };
      std::vector own(addresses.begin(), addresses.end());
      for (Address& address : own) address.data = of_member(address.data);
      test::simulated::launch(context.stream(),
                              [real = real_, own, fault = static_cast<Fault*>(of_member(context.fault()))] {
                                run_as_kernel(*real, own, std::atomic_ref(*fault));
                              });
    }
  }

 private:
  /// The stream executor drops a task once it is launched.
  std::shared_ptr<TaskBody> real_;
};

}  // namespace

void runtime::Graph::submit(std::unique_ptr<TaskBody> body, bool critical) {
  static auto* const librarys_own = reinterpret_cast<void (*)(Graph*, std::unique_ptr<TaskBody>, bool)>(dlsym(
      RTLD_NEXT,
      "_ZN9eigentile7runtime5Graph6submitESt10unique_ptrINS_6detail8TaskBodyESt14default_deleteIS4_EEb"));
  librarys_own(this, std::make_unique<SimulatedBody>(std::move(body)), critical);
}

}  // namespace eigentile

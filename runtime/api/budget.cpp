// The public calls that change the CPU budget.
#include "runtime/cores/budget.hpp"

#include <eigentile/settings.hpp>

#include <eigentile/sharing.hpp>
#include "runtime/executors/starpu_executor.hpp"

namespace eigentile {

void set_cpu_budget(std::string_view budget) {
  runtime::override_budget(runtime::parse_budget(budget));
  runtime::add_cpu_workers(runtime::apply_budget());
}

void set_cpu_budget(int cores) { set_cpu_budget(std::to_string(cores)); }

int cpu_budget() {
  runtime::refresh_cpu_allocation();
  return runtime::apply_budget();
}

ScopedCpuBudget::ScopedCpuBudget(std::string_view budget) {
  // A bad variable throws here, so that neither the opened scope nor the destructor meets it.
  runtime::current_settings();
  scope_ = runtime::open_budget_scope(runtime::parse_budget(budget));
  runtime::add_cpu_workers(runtime::apply_budget());
}

ScopedCpuBudget::ScopedCpuBudget(int cores) : ScopedCpuBudget(std::to_string(cores)) {}

ScopedCpuBudget::~ScopedCpuBudget() {
  runtime::close_budget_scope(scope_);
  runtime::add_cpu_workers(runtime::apply_budget());
}

}  // namespace eigentile

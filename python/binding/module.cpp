#include "module.hpp"

#include <eigentile/config.hpp>
#include <eigentile/error.hpp>

namespace eigentile::python {
namespace {

const char* class_name(const Error& error) {
  if (dynamic_cast<const NonFiniteInput*>(&error) != nullptr) return "NonFiniteInput";
  if (dynamic_cast<const InvalidArgument*>(&error) != nullptr) return "InvalidArgument";
  if (dynamic_cast<const NotPositiveDefinite*>(&error) != nullptr) return "NotPositiveDefinite";
  if (dynamic_cast<const SingularMatrix*>(&error) != nullptr) return "SingularMatrix";
  if (dynamic_cast<const NumericalError*>(&error) != nullptr) return "NumericalError";
  if (dynamic_cast<const OutOfMemory*>(&error) != nullptr) return "OutOfMemory";
  if (dynamic_cast<const ResourceError*>(&error) != nullptr) return "ResourceError";
  return "Error";
}

/// The classes derive from NumPy's, which is not imported until it is needed.
void translate(const std::exception_ptr& exception, void*) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("eigentile._errors").attr(class_name(error));
    const nb::object instance = type(error.what());
    if (error.member()) instance.attr("member") = *error.member();
    PyErr_SetObject(type.ptr(), instance.ptr());
  }
}

}  // namespace
}  // namespace eigentile::python

NB_MODULE(_core, module) {
  using namespace eigentile::python;
  // Frameworks and daemon threads may rightly hold our objects at exit.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = nb::str(eigentile::version.data(), eigentile::version.size());
  bind_arrays(module);
  bind_call(module);
  bind_mpi(module);
  bind_xla(module);
  bind_settings(module);
  bind_reports(module);
}

#include "arrays.h"
#include "bindings.h"
#include "tensmith/error.h"

namespace tensmith::python {
namespace {

// Rethrows what is not Tensmith's own.
void translate(const std::exception_ptr& exception, void* /*payload*/) {
  const auto raise = [](const char* name, const Error& error) {
    PyErr_SetString(nb::module_::import_("tensmith._errors").attr(name).ptr(), error.what());
  };
  try {
    std::rethrow_exception(exception);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const Error& error) {
    raise("JobError", error);
  }
}

}  // namespace

void raise_current_exception() {
  // Only a function that nanobind wraps can reach its translators.
  const nb::object rethrow = nb::cpp_function([thrown = std::current_exception()] { std::rethrow_exception(thrown); });
  Py_XDECREF(PyObject_CallNoArgs(rethrow.ptr()));
}

}  // namespace tensmith::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace tensmith::python;
  import_numpy();
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("__version__") = TENSMITH_VERSION;
  bind_tracing(module);
  bind_tuning(module);
  bind_own_code(module);
  bind_agent(module);
  bind_evidence(module);
  bind_report(module);
  bind_database(module);
  bind_command(module);
  bind_dispatch(module);
  bind_devices(module);
}

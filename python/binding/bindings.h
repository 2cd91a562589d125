#pragma once

#include <nanobind/nanobind.h>

// The parts of tensmith._core. python/tensmith/_core.pyi describes each name.
namespace tensmith::python {

void bind_tracing(nanobind::module_& module);
void bind_dispatch(nanobind::module_& module);
void bind_devices(nanobind::module_& module);
void bind_tuning(nanobind::module_& module);
void bind_own_code(nanobind::module_& module);
void bind_agent(nanobind::module_& module);
void bind_evidence(nanobind::module_& module);
void bind_report(nanobind::module_& module);
void bind_database(nanobind::module_& module);
void bind_command(nanobind::module_& module);

// Raises the exception being handled as Python's, for code that nanobind does not wrap.
void raise_current_exception();

}  // namespace tensmith::python

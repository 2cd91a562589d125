#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>

#include "bindings.h"
#include "entry.h"

namespace tensmith::python {
namespace {

using namespace nb::literals;

// The base of a jitted function. A call that some entry serves never leaves C++; any other goes to `_miss`.
struct Dispatcher {
  // The entry that serves the call, if any, with `values` completed and the call's length set.
  nb::object find(nb::handle structure, Values& values, std::int64_t& length) {
    const std::size_t argument_count = values.size();
    // Entries can run Python, which lets other threads change the list.
    for (std::size_t i = 0; i < entries.size(); ++i) {  // NOLINT(modernize-loop-convert)
      nb::object held = entries[i];
      const Entry& entry = *nb::inst_ptr<Entry>(held);
      values.resize(argument_count);
      const std::optional<std::int64_t> matched = entry.match(structure, values);
      if (!matched) continue;
      length = *matched;
      if (entry.is_stale()) {
        std::erase_if(entries, [&](const nb::object& other) { return other.is(held); });
        --i;
      } else if (entry.add_derived(values, length)) {
        return held;
      }
    }
    return {};
  }

  // An invalid object if no entry serves the call.
  nb::object call(nb::handle structure, Values& values, nb::handle out) {
    std::int64_t length = 0;
    const nb::object held = find(structure, values, length);
    return held.is_valid() ? nb::inst_ptr<Entry>(held)->run(values, length, out) : held;
  }

  bool takes_out = true;  // false if the function has a parameter of that name itself
  std::vector<nb::object> entries;
};

nb::object call_as_spelled(nb::handle self, nb::handle arguments, nb::handle keywords) {
  Dispatcher& dispatcher = *nb::inst_ptr<Dispatcher>(self);
  std::array<std::byte, 512> stack;  // NOLINT(*-member-init): storage for the values
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  Values values(&memory);
  values.reserve(stack.size() / sizeof(nb::object));
  for (const nb::handle value : nb::borrow<nb::tuple>(arguments)) values.push_back(nb::borrow(value));

  nb::object names = nb::none();
  nb::handle out = nb::none();
  if (keywords.is_valid()) {
    for (const auto [name, value] : nb::borrow<nb::dict>(keywords)) {
      if (dispatcher.takes_out && PyUnicode_CompareWithASCIIString(name.ptr(), "out") == 0) {
        out = value;
        continue;
      }
      if (names.is_none()) names = nb::list();
      nb::borrow<nb::list>(names).append(name);
      values.push_back(nb::borrow(value));
    }
  }
  nb::object result = dispatcher.call(names, values, out);
  if (result.is_valid()) return result;
  return self.attr("_miss")(arguments, keywords.is_valid() ? nb::borrow(keywords) : nb::dict());
}

PyObject* call_slot(PyObject* self, PyObject* arguments, PyObject* keywords) {
  try {
    if (!nb::inst_ready(self)) throw nb::type_error("this function has not been initialised");
    return call_as_spelled(self, arguments, keywords).release().ptr();
  } catch (...) {
    raise_current_exception();
    return nullptr;
  }
}

// Entries refer to the function's globals, which refer to the function: the collector must see through both.
int traverse_dispatcher(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (!nb::inst_ready(self)) return 0;
  for (const nb::object& entry : nb::inst_ptr<Dispatcher>(self)->entries) Py_VISIT(entry.ptr());
  return 0;
}

int clear_dispatcher(PyObject* self) {
  if (nb::inst_ready(self)) std::exchange(nb::inst_ptr<Dispatcher>(self)->entries, {});
  return 0;
}

int traverse_entry(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (!nb::inst_ready(self)) return 0;
  const Entry& entry = *nb::inst_ptr<Entry>(self);
  std::vector<nb::handle> held{entry.structure, entry.derive, entry.assemble};
  for (const Place& place : entry.places) held.push_back(place.owner);
  for (const Pattern& pattern : entry.patterns) held.push_back(pattern.expected);
  for (const Guard& guard : entry.guards) held.insert(held.end(), {guard.place.owner, guard.pattern.expected});
  for (const nb::handle object : held) Py_VISIT(object.ptr());
  return 0;
}

template <typename Function>
PyType_Slot slot(int number, Function* function) {
  return {number, reinterpret_cast<void*>(function)};
}

void bind_patterns(nb::module_& module) {
  nb::class_<Place>(module, "Place")
      .def(nb::init<nb::object, nb::object, bool>(), "owner"_a, "key"_a, "is_attribute"_a);
  nb::enum_<Pattern::Kind>(module, "Kind")
      .value("array", Pattern::Kind::array)
      .value("type", Pattern::Kind::type)
      .value("equal", Pattern::Kind::equal)
      .value("identical", Pattern::Kind::identical)
      .value("absent", Pattern::Kind::absent)
      .value("items", Pattern::Kind::items)
      .value("contents", Pattern::Kind::contents);
  using Extents = std::vector<npy_intp>;
  nb::class_<Pattern>(module, "Pattern")
      .def(nb::init<Pattern::Kind, nb::object, Extents, Extents>(), "kind"_a, "expected"_a = nb::none(),
           "shape"_a = Extents(), "strides"_a = Extents());
  module.attr("ANY_LENGTH") = Pattern::any_length;
  nb::class_<Guard>(module, "Guard")
      .def(nb::init<Place, Pattern>())
      .def("__init__", [](Guard* guard, nb::object owner,
                          const Pattern& pattern) { new (guard) Guard{{std::move(owner)}, pattern}; })
      .def("holds", &Guard::holds);
}

Values values_of(const nb::list& arguments) {
  Values values;
  for (const nb::handle value : arguments) values.push_back(nb::borrow(value));
  return values;
}

}  // namespace

void bind_dispatch(nb::module_& module) {
  bind_patterns(module);
  nb::class_<Compiled>(module, "Compiled").def(nb::init<const problems::Subject&, const CompileOptions&>());

  static std::array entry_slots{slot(Py_tp_traverse, traverse_entry), PyType_Slot{}};
  nb::class_<Entry>(module, "Entry", nb::type_slots(entry_slots.data()))
      .def(nb::init<>())
      .def_rw("structure", &Entry::structure, nb::arg().none())
      .def_rw("places", &Entry::places)
      .def_rw("patterns", &Entry::patterns)
      .def_rw("lengths", &Entry::lengths)
      .def_rw("guards", &Entry::guards)
      .def_rw("derive", &Entry::derive, nb::arg().none())
      .def_rw("numbers", &Entry::numbers)
      .def_rw("program", &Entry::program)
      .def_rw("inputs", &Entry::inputs)
      .def_rw("updated", &Entry::updated)
      .def_rw("results", &Entry::results)
      .def_rw("is_scalar", &Entry::is_scalar)
      .def_rw("assemble", &Entry::assemble, nb::arg().none())
      .def(
          "run",
          [](const Entry& entry, const nb::list& known, std::int64_t length, nb::handle out) {
            Values values = values_of(known);
            return entry.run(values, length, out);
          },
          "values"_a, "length"_a, "out"_a.none());

  static std::array dispatcher_slots{slot(Py_tp_call, call_slot), slot(Py_tp_traverse, traverse_dispatcher),
                                     slot(Py_tp_clear, clear_dispatcher), PyType_Slot{}};
  nb::class_<Dispatcher>(module, "Dispatcher", nb::type_slots(dispatcher_slots.data()))
      .def(nb::init<bool>())
      .def_rw("_takes_out", &Dispatcher::takes_out)
      .def_rw("_entries", &Dispatcher::entries)
      .def(
          "_find",
          [](Dispatcher& dispatcher, nb::handle structure, const nb::list& arguments) -> nb::object {
            Values values = values_of(arguments);
            std::int64_t length = 0;
            const nb::object entry = dispatcher.find(structure, values, length);
            if (!entry.is_valid()) return nb::none();
            return nb::make_tuple(entry, std::vector(values.begin(), values.end()));
          },
          "structure"_a.none(), "arguments"_a)
      .def(
          "_call",
          [](Dispatcher& dispatcher, nb::handle structure, const nb::list& arguments, nb::handle out) {
            Values values = values_of(arguments);
            const nb::object result = dispatcher.call(structure, values, out);
            return result.is_valid() ? result : nb::borrow(Py_NotImplemented);
          },
          "structure"_a.none(), "arguments"_a, "out"_a.none());
}

}  // namespace tensmith::python

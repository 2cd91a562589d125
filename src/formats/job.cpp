#include "formats/job.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "space/operators.h"

namespace tensmith::formats {
namespace {

constexpr auto job_kinds = std::to_array<std::string_view>({"kernel", "command"});

const Toml& subject_in(const Toml& root) {
  std::vector<std::string_view> keys{"name", "timeout", "constraints", "sizes", "parameters", "derived", "default"};
  keys.append_range(job_kinds);
  root.allow_only(keys);
  const Toml* subject = nullptr;
  for (const Toml& member : root.members()) {
    // TOML gives a key to whichever table is open, which surprises everyone once.
    if (const Toml* astray = member.is_table() ? member.find("constraints") : nullptr) {
      astray->reject("'constraints' is inside [{}] here; move it above the first table", member.key());
    }
    if (!std::ranges::contains(job_kinds, member.key())) continue;
    if (subject != nullptr) member.reject("a job has [{}] or [{}], not both", subject->key(), member.key());
    subject = &member;
  }
  if (subject == nullptr) root.reject("nothing to tune: the job needs [{}]", fmt::join(job_kinds, "] or ["));
  return *subject;
}

// What the user typed, as a value of the type that the file gave.
space::Value resized(const Toml& size, const std::string& typed) {
  const space::Value old = size.value();
  if (size.is_text()) return typed;
  if (std::holds_alternative<bool>(old) && (typed == "true" || typed == "false")) return typed == "true";
  const space::Place place = space::start_of(fmt::format("{}={}", size.key(), typed));
  space::Value value = space::evaluate(space::parse_over({}, {typed, place}), {});
  if (std::holds_alternative<double>(old) && space::as_number(value)) return *space::as_number(value);
  if (value.index() != old.index())
    size.reject("'{}' is {}, so it cannot be {}", size.key(), space::describe(old), typed);
  return value;
}

void read_sizes(const Toml& root, const Overrides& overrides, space::NamedSpace& named) {
  for (const Toml& size : root.members_of("sizes")) {
    const auto given = std::ranges::find(overrides, size.key(), &Overrides::value_type::first);
    named.add_size(size.key(), given != overrides.end() ? resized(size, given->second) : size.value(), size.place());
  }
  for (const auto& [name, typed] : overrides) {
    if (space::find(named.sizes, name) != nullptr) continue;
    reject("{} has no size '{}'; it has {}", *root.place().source, name,
           named.sizes.empty() ? "no [sizes]" : space::describe(named.sizes));
  }
}

void read_parameter(const Toml& parameter, space::NamedSpace& named) {
  const bool permutation = parameter.is_table();
  if (permutation) parameter.allow_only({"permutation"});
  const Toml& list = permutation ? parameter["permutation"] : parameter;
  named.add_parameter(
      parameter.key(),
      list.is_array() ? std::get<space::Tuple>(list.value()).items : space::list_values(list.formula(), named.derived),
      permutation, parameter.place());
}

}  // namespace

Job read_job(const std::filesystem::path& path, const Overrides& sizes) {
  const Toml root = read_toml(path);
  const Toml& subject = subject_in(root);
  Job job{.name = path.stem(), .folder = std::filesystem::absolute(path).parent_path(), .subject = subject};
  if (const Toml* name = root.find("name")) job.name = name->text();
  if (const Toml* timeout = root.find("timeout")) {
    job.timeout_seconds = timeout->number();
    if (!std::isfinite(timeout->number()) || timeout->number() <= 0) timeout->reject("'timeout' is seconds, above 0");
  }
  space::NamedSpace& named = job.space;
  read_sizes(root, sizes, named);
  for (const Toml& parameter : root["parameters"].members()) read_parameter(parameter, named);
  for (const Toml& value : root.members_of("derived")) named.add_derived(value.key(), value.formula(), value.place());
  for (const Toml& constraint : root.items_of("constraints")) {
    space::require(named.space, constraint.formula(), named.derived);
  }
  for (const Toml& value : root.members_of("default")) {
    named.defaults.push_back({{value.key(), value.value()}, value.place()});
  }
  return job;
}

}  // namespace tensmith::formats

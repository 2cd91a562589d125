#pragma once

#include <algorithm>
#include <numeric>

#include "codegen/generator.h"

namespace tensmith::codegen {

// Ties a generator's knobs to the fields of its schedule.
template <typename Schedule>
class KnobTable {
 public:
  using Field = std::int64_t Schedule::*;

  // Repeated values are dropped. A field with only one value is fixed, and is no knob.
  void offer(std::string name, Field field, const std::vector<std::int64_t>& values) {
    Knob knob{std::move(name)};
    for (const std::int64_t value : values) {
      if (!std::ranges::contains(knob.values, value)) knob.values.push_back(value);
    }
    fixed_.*field = knob.values[0];
    if (knob.values.size() == 1) return;
    knobs_.push_back(std::move(knob));
    fields_.push_back(field);
  }

  // The field gets the position of the chosen name.
  void offer_by_name(std::string name, Field field, std::vector<std::string> names) {
    std::vector<std::int64_t> positions(names.size());
    std::iota(positions.begin(), positions.end(), 0);
    knobs_.push_back({std::move(name), std::move(positions), std::move(names)});
    fields_.push_back(field);
  }

  void leave_to_starts(Field field) {
    for (std::size_t i = 0; i < fields_.size(); ++i) knobs_[i].is_set_by_starts |= fields_[i] == field;
  }

  const std::vector<Knob>& knobs() const { return knobs_; }

  Schedule read(const Settings& settings) const {
    Schedule schedule = fixed_;
    for (std::size_t i = 0; i < fields_.size(); ++i) schedule.*fields_[i] = settings.at(i);
    return schedule;
  }

  Settings write(const Schedule& schedule) const {
    Settings settings;
    for (const Field field : fields_) settings.push_back(schedule.*field);
    return settings;
  }

 private:
  Schedule fixed_;
  std::vector<Knob> knobs_;
  std::vector<Field> fields_;
};

// Those of the rising `values` that are below `limit`, then `limit` itself unless it is beyond them all.
inline std::vector<std::int64_t> up_to(std::int64_t limit, std::vector<std::int64_t> values) {
  if (std::erase_if(values, [&](std::int64_t value) { return value >= limit; }) > 0) values.push_back(limit);
  return values;
}

// Off, and on as well if that can make a difference.
inline std::vector<std::int64_t> switch_if(bool applies) { return {0, applies ? 1 : 0}; }

// One task, one for each thread, and enough for the threads to even out their loads.
inline std::vector<std::int64_t> task_counts(std::int64_t threads) {
  if (threads == 1) return {1};
  return {1, std::clamp<std::int64_t>(threads / 4, 1, threads), threads, 4 * threads};
}

}  // namespace tensmith::codegen

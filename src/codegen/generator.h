#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/target.h"
#include "graph/graph.h"
#include "ir/ir.h"

namespace tensmith::codegen {

// Raise this when a knob's meaning, or the speed of a setting, changes enough to outdate stored results.
constexpr int generator_version = 1;

struct Knob {
  std::string name;
  std::vector<std::int64_t> values;
  std::vector<std::string> names;  // if any, users and the store see these in place of the values
  bool is_set_by_starts = false;   // the default is sought from each start with this knob as it is there

  bool operator==(const Knob&) const = default;
};

// One value for each knob, in order.
using Settings = std::vector<std::int64_t>;

// Writes the code of one kernel, in any of many ways that differ only in speed and in the order of sums.
class Generator {
 public:
  virtual ~Generator() = default;

  virtual std::string_view name() const = 0;

  // The first values of all knobs make valid settings.
  virtual const std::vector<Knob>& knobs() const = 0;

  // Valid settings for each way that it has, since no change of a knob or two may lead from one to a better one.
  virtual std::vector<Settings> starts() const;

  // The analytic model's time, in cycles; nothing if the settings are not valid, or only repeat other ones.
  virtual std::optional<double> estimate(const Settings& settings) const = 0;

  virtual ir::Module emit(const Settings& settings) const = 0;

  // The extents of the kernel's loops: what tells how near two kernels of one family are.
  virtual Shape extents() const = 0;
};

// The generator for a kernel that the planner made.
std::unique_ptr<Generator> make_generator(const graph::Graph& kernel, const Target& target, int threads);

// The analytic model's first choice.
Settings default_settings(const Generator& generator);

}  // namespace tensmith::codegen

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/device.h"
#include "problems/source/arrays.h"
#include "problems/source/includes.h"
#include "space/interpolation.h"

namespace tensmith::problems {

// One configuration with every formula worked out: all that a worker is told about it.
struct WorkOrder {
  device::Source source;
  device::Extent grid;
  device::Extent block;
  std::int64_t shared_bytes = 0;
  // For each argument: a value's bytes, and the size of local memory.
  std::vector<std::string> values;
  std::vector<std::int64_t> local_bytes;

  auto fields(this auto& self) {
    return std::tie(self.source, self.grid, self.block, self.shared_bytes, self.values, self.local_bytes);
  }
};

// As what a Harness builds, and back.
space::Knobs knobs_for_worker(const WorkOrder& order);
WorkOrder order_from(const space::Knobs& knobs);

constexpr bool runs_on_host(Language language) { return language == Language::c || language == Language::cpp; }

// Turns configurations into work orders for one piece of code.
class Variants {
 public:
  // Reads the source. Rejects an unknown name in any formula. `kernel.folder` is absolute.
  Variants(const SourceKernel& kernel, Code code, const space::NamedSpace& named,
           std::function<void(const Configuration&, Variant&)> adjust = {});

  const Code& code() const { return code_; }

  WorkOrder order_for(const space::Knobs& knobs) const;

  // Covers the source, its headers and the formulas.
  std::string fingerprint() const;
  // The source and its headers.
  std::vector<std::filesystem::path> files() const;

  // Rules out what the device could not launch.
  void require_within(const device::Limits& limits, space::Space& space) const;

 private:
  struct Passed {
    std::optional<space::Syntax> value;
    std::string bytes;
    std::vector<space::Syntax> local_shape;
  };

  std::vector<space::Syntax> parse_all(const std::vector<Expression>& expressions) const;
  Variant variant_for(const space::Knobs& names) const;
  std::string full_text(const Variant& variant, const std::string& function,
                        const std::vector<std::string>& flags) const;
  std::vector<std::string> possible_words() const;

  Code code_;
  std::filesystem::path folder_;
  space::NamedSpace named_;
  std::function<void(const Configuration&, Variant&)> adjust_;
  space::Interpolation function_;
  std::vector<space::Interpolation> flags_;
  std::vector<space::Syntax> grid_;
  std::vector<space::Syntax> block_;
  space::Syntax shared_bytes_;
  std::vector<Slot> slots_;
  std::vector<Passed> passed_;
  std::string shared_formula_;  // dynamic and local memory together
  Includes includes_;
};

}  // namespace tensmith::problems

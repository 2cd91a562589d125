#pragma once

#include <memory>
#include <string>
#include <vector>

#include "problems/source/variants.h"
#include "tune/problem.h"

namespace tensmith::problems {

// All that a worker needs for the trials of a user's kernel.
struct SourceRecipe {
  static constexpr std::string_view kind = "source";

  Language language = Language::c;
  std::string device;
  std::vector<std::string> compiler;
  int threads = 0;  // for OpenMP
  std::string folder;
  std::string scratch;
  // If it is not empty, each check leaves the outputs there, one after another.
  std::string outputs_file;
  std::vector<Slot> slots;

  auto fields(this auto& self) {
    return std::tie(self.language, self.device, self.compiler, self.threads, self.folder, self.scratch,
                    self.outputs_file, self.slots);
  }
};

// The arrays follow the rest, so that they are copied only once.
void write_recipe(SourceRecipe recipe, const tuner::Recipe::Sink& sink);

// Fails unless a kernel's parameters have the number and the sizes of the arguments, as far as its compiler tells.
void check_layout(const device::Binary& binary, const WorkOrder& order, const std::vector<Slot>& slots);

// Takes over the process's current folder. A check runs once, on fresh buffers, and looks at every byte in and around
// them.
std::unique_ptr<tuner::Harness> make_source_harness(std::string_view recipe);

}  // namespace tensmith::problems

#include "problems/harnesses.h"

#include "base/error.h"
#include "problems/command/harness.h"
#include "problems/device_harness.h"
#include "problems/kernel_harness.h"
#include "problems/program.h"
#include "problems/source/harness.h"

namespace tensmith::problems {

std::unique_ptr<tuner::Harness> open_harness(std::string_view kind, std::string_view recipe) {
  if (kind == KernelRecipe::kind) {
    KernelRecipe read = read_kernel_recipe(recipe);
    return read.kernel.target.is_gpu() ? make_device_harness(std::move(read)) : make_kernel_harness(std::move(read));
  }
  if (kind == program_kind) return make_program_harness(recipe);
  if (kind == SourceRecipe::kind) return make_source_harness(recipe);
  if (kind == CommandRecipe::kind) return make_command_harness(recipe);
  bug("an unknown kind of recipe");
}

}  // namespace tensmith::problems

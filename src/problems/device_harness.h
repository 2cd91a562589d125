#pragma once

#include "problems/kernel_recipe.h"

namespace tensmith::problems {

// For a generated kernel whose target is a GPU.
std::unique_ptr<tuner::Harness> make_device_harness(KernelRecipe recipe);

}  // namespace tensmith::problems

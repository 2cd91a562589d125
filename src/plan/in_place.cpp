#include "plan/in_place.h"

#include <algorithm>

#include "base/shape.h"
#include "codegen/fft/generator.h"
#include "codegen/lower.h"

namespace tensmith::plan {
namespace {

// A transform reads all of a line before it writes any of it, so it is enough that each line stays where it is.
bool transforms_in_place(const graph::Graph& kernel, const Target& target) {
  if (kernel.inputs.size() != 1 || kernel.outputs.size() != 1 || kernel.nodes.size() < 2) return false;
  const graph::Node& from = kernel.nodes[0];
  const graph::Node& transform = kernel.nodes[1];
  const graph::Node& into = kernel[kernel.outputs[0].node];
  const auto only_maps_results = [](const graph::Node& node) {
    return (is_elementwise(node.op) || node.op == graph::Op::literal) && !std::ranges::contains(node.operands, 0);
  };
  if (!is_transform(transform.op) || into.dtype != transform.dtype ||
      !std::all_of(kernel.nodes.begin() + 2, kernel.nodes.end(), only_maps_results)) {
    return false;
  }
  const Strides& read = kernel.inputs[0].strides;
  const Strides& written = kernel.outputs[0].strides;
  for (int axis = 0; axis < std::ssize(from.shape); ++axis) {
    // A real line lies within its spectrum only if both are dense.
    const bool changes_dtype = axis == transform.axes[0] && from.dtype != into.dtype;
    const bool stays = changes_dtype ? read[axis] == 1 && written[axis] == 1
                                     : read[axis] * size_of(from.dtype) == written[axis] * size_of(into.dtype);
    if (from.shape[axis] > 1 && !stays) return false;
  }
  return !may_overlap_itself(from.shape, read) && codegen::fft::takes_each_line_once(*codegen::lower(kernel), target);
}

}  // namespace

bool runs_in_place(const Plan& plan, const Target& target) {
  const runtime::Executable& program = plan.executable;
  if (program.inputs.size() != 1 || program.outputs.size() != 1 || !program.custom_calls.empty()) return false;
  const auto uses = [](runtime::Slot::Space space) {
    return [space](const runtime::Launch& launch) {
      return std::ranges::contains(launch.arguments, space, &runtime::Slot::space);
    };
  };
  const auto reads = uses(runtime::Slot::Space::input);
  const auto writer = std::ranges::find_if(program.launches, uses(runtime::Slot::Space::output));
  if (writer == program.launches.end() || std::any_of(writer + 1, program.launches.end(), reads)) return false;
  return !reads(*writer) || transforms_in_place(plan.kernels[writer->kernel], target);
}

}  // namespace tensmith::plan

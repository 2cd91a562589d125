#include "plan/plan.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/error.h"
#include "base/memory.h"
#include "base/shape.h"
#include "device/device.h"
#include "graph/canonical.h"
#include "plan/arena.h"
#include "plan/blocks.h"
#include "plan/fusion.h"
#include "plan/in_place.h"
#include "plan/rewrite.h"

namespace tensmith::plan {
namespace {

using graph::NodeId;
using runtime::Slot;

Port port_of(const graph::Graph& graph, const auto& port) {
  return {port.name, graph[port.node].dtype, graph[port.node].shape, port.strides};
}

// A kernel reads each value once, but a callback gets it as often as it is an operand.
runtime::CustomCall custom_call(const graph::Graph& kernel, const std::vector<Slot>& arguments) {
  runtime::CustomCall call;
  for (const NodeId operand : kernel.nodes.back().operands) {
    const auto input = std::ranges::find(kernel.inputs, operand, &graph::Input::node);
    call.arguments.push_back(arguments[input - kernel.inputs.begin()]);
    call.ports.push_back(port_of(kernel, *input));
  }
  call.arguments.push_back(arguments.back());
  call.ports.push_back(port_of(kernel, kernel.outputs[0]));
  return call;
}

// Lists the graph's inputs, constants and outputs, and returns the slots of the first two.
std::map<NodeId, Slot> declare_ports(const graph::Graph& graph, runtime::Executable& executable) {
  std::map<NodeId, Slot> slots;
  for (const graph::Input& input : graph.inputs) {
    if (graph.length != 0 && slots.empty()) {
      slots[input.node] = {Slot::Space::length};
      executable.length = graph.length;
    } else if (input.constant) {
      slots[input.node] = {Slot::Space::constant, std::ssize(executable.constants)};
      executable.constants.push_back(input.value.value_or(Tensor{}));
    } else {
      slots[input.node] = {Slot::Space::input, std::ssize(executable.inputs)};
      executable.inputs.push_back(port_of(graph, input));
    }
  }
  for (const graph::Output& output : graph.outputs) executable.outputs.push_back(port_of(graph, output));
  return slots;
}

// An output's memory is idle until its kernel runs, and can hold intermediate values of its own size before that.
class IdleOutputs {
 public:
  IdleOutputs(const graph::Graph& graph, const std::vector<Stage>& stages) : graph_(graph) {
    for (std::size_t i = 0; i < stages.size() && graph.length == 0; ++i) {
      for (const auto& [id, output] : stages[i].writes) {
        if (!output) continue;
        const Footprint elements = footprint(graph[id].shape, graph.outputs[*output].strides);
        if (elements.begin == 0 && elements.end == element_count(graph[id].shape)) idle_.push_back({*output, id, 0, i});
      }
    }
  }

  // For a value that kernel `first` writes, and kernel `last` is the last to read.
  std::optional<std::int64_t> borrow(NodeId id, std::size_t first, std::size_t last) {
    for (Interval& idle : idle_) {
      const graph::Node& owner = graph_[idle.node];
      if (first < idle.begin || last >= idle.end || owner.dtype != graph_[id].dtype) continue;
      if (element_count(owner.shape) != element_count(graph_[id].shape)) continue;
      idle.begin = last + 1;
      return idle.output;
    }
    return {};
  }

 private:
  struct Interval {
    std::int64_t output;
    NodeId node;
    std::size_t begin;
    std::size_t end;
  };

  const graph::Graph& graph_;
  std::vector<Interval> idle_;
};

// Adds launches to a plan, and each distinct kernel once.
class LaunchList {
 public:
  LaunchList(const graph::Graph& graph, Plan& plan) : graph_(graph), plan_(plan) {}

  void add(const Stage::Step& step, const std::vector<Slot>& tensors) {
    runtime::Executable& executable = plan_.executable;
    std::vector<Slot> arguments;
    for (const auto& [tensor, offset] : step.arguments) arguments.emplace_back(tensors[tensor]).offset = offset;
    if (const graph::Node& last = step.kernel.nodes.back(); last.op == graph::Op::custom) {
      executable.custom_calls.push_back(custom_call(step.kernel, arguments));
      executable.custom_calls.back().after = executable.launches.size();
      executable.custom_calls.back().callback = graph_.callbacks[last.bits];
      return;
    }
    const auto [number, is_new] = numbers_.try_emplace(graph::digest(step.kernel), plan_.kernels.size());
    if (is_new) plan_.kernels.push_back(graph::canonical(step.kernel));
    executable.launches.push_back({number->second, std::move(arguments)});
  }

 private:
  const graph::Graph& graph_;
  Plan& plan_;
  std::map<std::string, std::size_t> numbers_;
};

}  // namespace

Plan make_plan(graph::Graph graph, const Target& target) {
  Plan plan;
  runtime::Executable& executable = plan.executable;
  if (target.is_gpu() && graph.length != 0)
    reject("a GPU's kernels have fixed shapes; trace the graph without any_length");
  executable.device = target.gpu.id;
  unroll_short_reductions(graph);
  std::map<NodeId, Slot> slots = declare_ports(graph, executable);
  store_through_transposes(graph);
  copy_repeated_callbacks(graph);
  const std::vector<Stage> stages = form_stages(fuse(graph, target), target);

  std::map<NodeId, std::size_t> last_reader;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    for (const NodeId id : stages[i].reads) last_reader[id] = i;
  }
  Arena arena(target.is_gpu() ? device::slice_alignment : cache_line_bytes);
  IdleOutputs idle_outputs(graph, stages);
  LaunchList launches(graph, plan);
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const Stage& stage = stages[i];
    std::vector<Slot> tensors;
    tensors.reserve(stage.reads.size() + stage.writes.size());
    for (const NodeId id : stage.reads) tensors.push_back(slots.at(id));
    for (const auto& [id, output] : stage.writes) {
      const std::int64_t bytes = element_count(graph[id].shape) * size_of(graph[id].dtype);
      const std::optional<std::int64_t> port = output ? output : idle_outputs.borrow(id, i, last_reader[id]);
      tensors.push_back(port ? Slot{Slot::Space::output, *port} : Slot{Slot::Space::arena, arena.take(bytes)});
      slots.try_emplace(id, tensors.back());
    }
    for (const std::int64_t bytes : stage.link_bytes) tensors.push_back({Slot::Space::arena, arena.take(bytes)});
    for (const Stage::Step& step : stage.steps) launches.add(step, tensors);

    for (const Slot& link : std::span(tensors).last(stage.link_bytes.size())) arena.release(link.place);
    for (const NodeId id : stage.reads) {
      if (last_reader[id] == i && slots[id].space == Slot::Space::arena) arena.release(slots[id].place);
    }
  }
  executable.arena_bytes = arena.size();
  executable.in_place = !target.is_gpu() && runs_in_place(plan, target);
  return plan;
}

}  // namespace tensmith::plan

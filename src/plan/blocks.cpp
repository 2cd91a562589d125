#include "plan/blocks.h"

#include <algorithm>
#include <span>

#include "base/shape.h"
#include "graph/slab.h"
#include "plan/layout.h"

namespace tensmith::plan {
namespace {

using Chain = std::vector<Stage::Step>;

const graph::Node* contraction_in(const graph::Graph& kernel) {
  const auto found = std::ranges::find(kernel.nodes, graph::Op::contract, &graph::Node::op);
  return found == kernel.nodes.end() ? nullptr : &*found;
}

std::int64_t result_bytes(const graph::Graph& kernel) {
  const graph::Node& result = kernel[kernel.outputs[0].node];
  return element_count(result.shape) * size_of(result.dtype);
}

// Weights are packed once for each launch, so their kernels stay whole.
bool may_join_chain(const Cut& cut) {
  if (cut.writes.size() != 1 || cut.kernel.length != 0) return false;
  const graph::Node* contraction = contraction_in(cut.kernel);
  return contraction == nullptr || std::ranges::none_of(contraction->operands, [&](graph::NodeId id) {
           while (cut.kernel[id].operands.size() == 1) id = cut.kernel[id].operands[0];
           const auto input = std::ranges::find(cut.kernel.inputs, id, &graph::Input::node);
           return input != cut.kernel.inputs.end() && input->constant;
         });
}

class Blocker {
 public:
  Blocker(std::span<Cut> cuts, std::int64_t budget) : budget_(budget), stage_{.writes = cuts.back().writes} {
    for (const Cut& cut : cuts) {
      std::ranges::copy_if(cut.reads, std::back_inserter(stage_.reads),
                           [&](graph::NodeId id) { return &cut == cuts.data() || id != (&cut - 1)->writes[0].node; });
    }
    first_link_ = stage_.reads.size() + stage_.writes.size();
    stage_.link_bytes.resize(cuts.size() - 1);
    Chain chain;
    for (Cut& cut : cuts) {
      const std::size_t link = first_link_ + chain.size();
      Stage::Step& step = chain.emplace_back(Stage::Step{std::move(cut.kernel)});
      for (const graph::NodeId id : cut.reads) {
        const std::size_t read = std::ranges::find(stage_.reads, id) - stage_.reads.begin();
        step.arguments.push_back({read < stage_.reads.size() ? read : link - 1});
      }
      for (std::size_t i = 0; i < cut.writes.size(); ++i)
        step.arguments.push_back({&cut == &cuts.back() ? stage_.reads.size() + i : link});
    }
    divide(std::move(chain));
  }

  Stage finish() && { return std::move(stage_); }

 private:
  // Cuts along the outermost axis that it can, until the links fit.
  void divide(Chain chain) {
    std::int64_t bytes = 0;
    for (std::size_t i = 0; i + 1 < chain.size(); ++i) bytes = std::max(bytes, result_bytes(chain[i].kernel));
    const graph::Graph& last = chain.back().kernel;
    const Shape& shape = last[last.outputs[0].node].shape;
    for (int axis = 0; bytes > budget_ && axis < std::ssize(shape); ++axis) {
      const std::int64_t size = block_size(chain, axis, shape[axis], ceil_div(bytes, budget_));
      if (size == shape[axis]) continue;
      for (std::int64_t first = 0; first < shape[axis]; first += size)
        divide(*block_of(chain, axis, first, std::min(size, shape[axis] - first)));
      return;
    }
    for (std::size_t i = 0; i + 1 < chain.size(); ++i)
      stage_.link_bytes[i] = std::max(stage_.link_bytes[i], result_bytes(chain[i].kernel));
    std::ranges::move(chain, std::back_inserter(stage_.steps));
  }

  // Each block of rows packs the other operand anew, so it needs enough rows to pay for that.
  std::int64_t block_size(const Chain& chain, int axis, std::int64_t extent, std::int64_t parts) const {
    constexpr std::int64_t row_grain = 192;
    const std::optional<Chain> thinnest = extent > 1 ? block_of(chain, axis, 0, 1) : std::nullopt;
    if (!thinnest) return extent;
    const auto rows = [](const Chain& steps) { return contraction_in(steps[0].kernel)->shape.end()[-2]; };
    const std::int64_t grain = rows(*thinnest) < rows(chain) ? row_grain : 1;
    return std::min(extent, std::max(extent / parts / grain * grain, grain));
  }

  std::optional<Chain> block_of(const Chain& chain, int axis, std::int64_t first, std::int64_t count) const {
    Chain block(chain.size());
    for (std::size_t i = chain.size(); i-- > 0;) {
      std::optional<graph::Slab> slab = graph::slab_of(chain[i].kernel, axis, count);
      if (!slab) return {};
      graph::Graph& kernel = block[i].kernel = std::move(slab->graph);
      std::vector<std::optional<int>> link_axes;
      const auto add = [&](auto& port, Stage::Argument argument, std::optional<int> along) {
        if (argument.tensor >= first_link_) {
          port.strides = dense_like(kernel[port.node].shape, port.strides);
        } else if (along) {
          argument.offset += first * port.strides[*along] * size_of(kernel[port.node].dtype);
        }
        block[i].arguments.push_back(argument);
      };
      for (std::size_t input = 0; input < kernel.inputs.size(); ++input) {
        const auto& [source, along] = slab->sources[input];
        add(kernel.inputs[input], chain[i].arguments[source], along);
        if (chain[i].arguments[source].tensor >= first_link_) link_axes.push_back(along);
      }
      add(kernel.outputs[0], chain[i].arguments.back(), axis);
      if (i == 0) break;
      if (link_axes.size() != 1 || !link_axes[0]) return {};
      axis = link_axes[0].value_or(0);
    }
    return block;
  }

  std::int64_t budget_;
  Stage stage_;
  std::size_t first_link_ = 0;
};

}  // namespace

std::vector<Stage> form_stages(std::vector<Cut> cuts, const Target& target) {
  const std::int64_t budget = std::clamp(target.l3_bytes / 8, target.l2_bytes, 4 * target.l2_bytes);
  std::map<graph::NodeId, int> readers;
  for (const Cut& cut : cuts) {
    for (const graph::NodeId id : cut.reads) ++readers[id];
  }
  const auto is_link = [&](const Cut& from, const Cut& to) {
    if (target.is_gpu() || !may_join_chain(from) || !may_join_chain(to) || from.writes[0].output) return false;
    const graph::NodeId id = from.writes[0].node;
    return readers[id] == 1 && std::ranges::count(to.reads, id) == 1 && result_bytes(from.kernel) > 2 * budget;
  };
  const auto chain_length = [&](std::size_t first) -> std::size_t {
    for (std::size_t i = first + 1;
         contraction_in(cuts[first].kernel) != nullptr && i < cuts.size() && is_link(cuts[i - 1], cuts[i]); ++i) {
      if (contraction_in(cuts[i].kernel) != nullptr) return i + 1 - first;
    }
    return 1;
  };
  std::vector<Stage> stages;
  for (std::size_t first = 0; first < cuts.size();) {
    const std::size_t length = chain_length(first);
    stages.push_back(Blocker(std::span(cuts).subspan(first, length), budget).finish());
    first += length;
  }
  return stages;
}

}  // namespace tensmith::plan

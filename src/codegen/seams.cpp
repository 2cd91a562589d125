#include "codegen/seams.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "codegen/lower.h"
#include "codegen/map_reduce/generator.h"

namespace tensmith::codegen {
namespace {

using Seams = std::set<std::int64_t>;

constexpr std::int64_t long_run = 64;

// The ends of a loop, and the positions between them at which a choice changes.
Seams seams_along(const Body& body, int loop) {
  Seams seams = {0, body.extent(loop)};
  for (const Expr& expr : body.exprs) {
    if (expr.kind != Kind::negative || expr.index.terms.size() != 1) continue;
    const std::int64_t step = expr.index.coefficient(loop);
    if (step > 0) seams.insert(ceil_div(-expr.index.offset, step));
    if (step < 0) seams.insert(expr.index.offset / -step + 1);
  }
  return seams;
}

bool mixes_layouts(const Body& body) {
  return std::ranges::any_of(body.references(), [&](const Reference& reference) {
    return std::abs(reference.index->coefficient(body.parallel.back())) > 1;
  });
}

// One tile spans a shorter run of elements, and then its choices cost nothing.
std::int64_t shortest_run_to_split(const Body& body, const Target& target) {
  constexpr int vectors_in_a_tile = 6;
  const int lanes = target.vector_bytes / std::max(4, size_of(body.arguments.back().dtype));
  return mixes_layouts(body) ? long_run / 2 : std::max<std::int64_t>(long_run, vectors_in_a_tile * lanes);
}

// Each nest takes time to compile, and passes over the output again. `inner` elements lie inside the seams' loop.
bool pays_to_split(const Body& body, const Seams& seams, std::int64_t inner) {
  constexpr std::int64_t fewest_elements = 2048;
  constexpr std::size_t most_stretches = 8;
  if (body.volume(~AxisSet{0}) < fewest_elements || seams.size() > most_stretches + 1) return false;
  return inner < long_run || mixes_layouts(body);
}

// Lowering sees which side of each seam the stretch lies on, and leaves the choice out.
std::optional<Body> lower_stretch(graph::Graph kernel, int axis, std::int64_t from, std::int64_t to) {
  graph::Output& output = kernel.outputs[0];
  Shape shape = kernel[output.node].shape;
  shape[axis] = to - from;
  kernel.nodes.push_back(graph::box_of(output.node, kernel[output.node].dtype, shape));
  kernel.nodes.back().coordinates[axis].offset = from;
  output.node = static_cast<graph::NodeId>(kernel.nodes.size() - 1);
  std::optional<Body> body = lower(kernel);
  if (body) body->stores[0].index.offset += from * output.strides[axis];
  return body;
}

// The knobs are those of the costliest stretch. Others that are like it share them, and the rest keep their defaults.
class StretchesGenerator final : public Generator {
 public:
  StretchesGenerator(std::vector<Body> bodies, const Target& target, int threads) {
    for (Body& body : bodies) {
      Stretch& stretch = stretches_.emplace_back(map_reduce::make_generator(std::move(body), target, threads));
      stretch.usual = default_settings(*stretch.generator);
      stretch.cycles = stretch.generator->estimate(stretch.usual).value_or(0);
    }
    lead_ = &*std::ranges::max_element(stretches_, {}, &Stretch::cycles);
  }

  std::string_view name() const override { return "stretches"; }
  const std::vector<Knob>& knobs() const override { return lead_->generator->knobs(); }
  Shape extents() const override { return lead_->generator->extents(); }
  std::optional<double> estimate(const Settings& settings) const override {
    return lead_->generator->estimate(settings);
  }

  ir::Module emit(const Settings& settings) const override {
    ir::Module whole;
    for (const Stretch& stretch : stretches_) {
      const bool follows = stretch.usual == lead_->usual && stretch.generator->knobs() == knobs() &&
                           stretch.generator->estimate(settings);
      const ir::Module part = stretch.generator->emit(follows ? settings : stretch.usual);
      whole.steps.append_range(part.steps);
      whole.keeps_order |= part.keeps_order;
    }
    return whole;
  }

 private:
  struct Stretch {
    std::unique_ptr<Generator> generator;
    Settings usual;
    double cycles = 0;
  };

  std::vector<Stretch> stretches_;
  const Stretch* lead_;
};

}  // namespace

std::unique_ptr<Generator> split_at_seams(const graph::Graph& kernel, const Body& whole, const Target& target,
                                          int threads) {
  if (kernel.length != 0 || kernel.outputs.size() != 1 || !whole.reduced.empty()) return {};
  const auto outward = whole.parallel | std::views::reverse;
  std::int64_t inner = 1;
  const auto loop = std::ranges::find_if(outward, [&](int axis) {
    if (seams_along(whole, axis).size() > 2 && inner * whole.extent(axis) >= shortest_run_to_split(whole, target))
      return true;
    inner *= whole.extent(axis);
    return false;
  });
  if (loop == outward.end()) return {};
  const Seams seams = seams_along(whole, *loop);
  if (!pays_to_split(whole, seams, inner)) return {};

  const graph::Output& output = kernel.outputs[0];
  const Shape& shape = kernel[output.node].shape;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != whole.extent(*loop) || output.strides[axis] != whole.stores[0].index.coefficient(*loop))
      continue;
    std::vector<Body> bodies;
    for (const auto [from, to] : seams | std::views::pairwise) {
      std::optional<Body> body = lower_stretch(kernel, axis, from, to);
      if (!body) return {};
      bodies.push_back(std::move(*body));
    }
    return std::make_unique<StretchesGenerator>(std::move(bodies), target, threads);
  }
  return {};
}

}  // namespace tensmith::codegen

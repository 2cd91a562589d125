#include "codegen/scatter.h"

#include "codegen/gpu/generators.h"
#include "codegen/point.h"

namespace tensmith::codegen {
namespace {

// Updates that differ along a parallel axis never meet, so lanes and tasks divide only those axes.
ir::Function write_updates(const Body& body, const Target& target, int threads) {
  constexpr std::int64_t fewest_for_a_task = 1 << 15;
  const bool has_rows = !body.parallel.empty() && body.stores[0].index.coefficient(body.parallel.back()) == 1;
  const int axis = has_rows ? body.parallel.back() : body.unit_axis();
  const Arrangement arrangement{body.unit_axis(), axis, has_rows ? lanes_along(body, axis, target) : 1};
  const Tiling tiling(body, arrangement, 1, 1);
  const Partition partition(body, body.parallel, tiling,
                            body.volume(~AxisSet{0}) < threads * fewest_for_a_task ? 1 : threads);
  ir::Builder b(target, partition.tasks());
  std::vector<Span> spans = partition.spans(b);
  for (const Span& span : whole_spans(b, body, body.reduced)) spans.insert(spans.end() - (has_rows ? 1 : 0), span);
  for_each_tile(b, body, spans, tiling, Tile(b, body),
                [&](const Tile& tile) { Point(b, body, arrangement, tile, 0, 0).store(body.stores[0], false); });
  return b.finish();
}

class ScatterGenerator final : public Generator {
 public:
  ScatterGenerator(std::unique_ptr<Generator> copy, ir::Function updates)
      : copy_(std::move(copy)), updates_(std::move(updates)) {}

  std::string_view name() const override { return "scatter"; }
  const std::vector<Knob>& knobs() const override { return copy_->knobs(); }
  Shape extents() const override { return copy_->extents(); }
  std::optional<double> estimate(const Settings& settings) const override { return copy_->estimate(settings); }

  ir::Module emit(const Settings& settings) const override {
    ir::Module module = copy_->emit(settings);
    module.steps.push_back(updates_);
    return module;
  }

 private:
  std::unique_ptr<Generator> copy_;
  ir::Function updates_;
};

}  // namespace

std::unique_ptr<Generator> make_scatter_generator(std::unique_ptr<Generator> copy, const Body& updates,
                                                  const Target& target, int threads) {
  return std::make_unique<ScatterGenerator>(
      std::move(copy), target.is_gpu() ? gpu::write_updates(updates, target) : write_updates(updates, target, threads));
}

}  // namespace tensmith::codegen

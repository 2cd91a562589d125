#include "codegen/fft/generator.h"

#include "codegen/cost.h"
#include "codegen/fft/planner.h"
#include "codegen/fft/stage.h"
#include "codegen/knob_table.h"

namespace tensmith::codegen::fft {
namespace {

class FftGenerator final : public Generator {
 public:
  FftGenerator(Body body, Target target, int threads)
      : body_(std::move(body)),
        target_(std::move(target)),
        lines_(body_, target_),
        model_(lines_, threads),
        plans_(promising_plans(lines_, model_)) {
    std::vector<std::string> names;
    for (const Plan& plan : plans_) names.push_back(plan.name());
    table_.offer_by_name("plan", &Schedule::plan, std::move(names));
    const Schedule first = model_.plain_schedule(plans_[0]);
    table_.offer("copy_in", &Schedule::copy_in, {first.copy_in, 1 - first.copy_in});
    table_.offer("copy_out", &Schedule::copy_out, {first.copy_out, 1 - first.copy_out});

    const double bytes = bytes_touched(body_);
    const std::int64_t line_bytes = 2 * lines_.complex_length() * size_of(lines_.dtype);
    table_.offer("derive", &Schedule::derive, switch_if(8 * line_bytes > target_.l1_bytes));
    table_.offer("prefetch", &Schedule::prefetch,
                 up_to(bytes > static_cast<double>(target_.l1_bytes) ? 2 : 0, {0, 1, 2}));
    table_.offer("stream", &Schedule::stream, switch_if(may_stream(bytes, target_)));
    table_.offer("reorder", &Schedule::reorder, switch_if(true));
    table_.offer("tasks", &Schedule::tasks, task_counts(threads));
    table_.offer("split", &Schedule::split, switch_if(threads > 1));
  }

  std::string_view name() const override { return "fft"; }
  const std::vector<Knob>& knobs() const override { return table_.knobs(); }
  Shape extents() const override { return lines_.extents(); }

  std::optional<double> estimate(const Settings& settings) const override {
    const Schedule schedule = table_.read(settings);
    return model_.estimate(plans_.at(schedule.plan), schedule);
  }
  ir::Module emit(const Settings& settings) const override {
    const Schedule schedule = table_.read(settings);
    return fft::emit(lines_, plans_.at(schedule.plan), schedule);
  }

 private:
  Body body_;
  Target target_;
  Lines lines_;
  Model model_;
  std::vector<Plan> plans_;
  KnobTable<Schedule> table_;
};

}  // namespace

bool suits(const Body& body) { return !body.reduced.empty() && body.axes[body.reduced[0]].transformed; }

bool takes_each_line_once(const Body& body, const Target& target) {
  const Lines lines(body, target);
  const std::int64_t batch = body.extent(lines.lane_axis);
  return batch % Pieces(batch, lines.lanes_for(batch)).size == 0;
}

std::unique_ptr<Generator> make_generator(Body body, const Target& target, int threads) {
  return std::make_unique<FftGenerator>(std::move(body), target, threads);
}

}  // namespace tensmith::codegen::fft

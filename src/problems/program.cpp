#include "problems/program.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/heap.h"
#include "base/memory.h"
#include "base/stopwatch.h"
#include "problems/kernel_recipe.h"
#include "problems/source/compare.h"

namespace tensmith::problems {
namespace {

struct PackedPort : Port {
  std::string_view bytes;  // of a constant

  auto fields(this auto& self) { return std::tie(self.name, self.dtype, self.shape, self.strides, self.bytes); }
};

struct PackedSlot : runtime::Slot {
  auto fields(this auto& self) { return std::tie(self.space, self.place, self.offset); }
};

struct PackedLaunch {
  std::size_t kernel = 0;
  std::vector<PackedSlot> arguments;

  auto fields(this auto& self) { return std::tie(self.kernel, self.arguments); }
};

template <typename Packed, typename Plain>
std::vector<Packed> each_as(const std::vector<Plain>& values) {
  std::vector<Packed> results;
  for (const Plain& value : values) results.push_back({value});
  return results;
}

template <typename Plain, typename Packed>
std::vector<Plain> plain(const std::vector<Packed>& values) {
  return {values.begin(), values.end()};
}

std::string_view text_of(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(bytes_of(tensor).data()), bytes_of(tensor).size()};
}

// In memory of the kind that a user's tensor would have.
Tensor own_copy(const Port& port, std::string_view bytes) {
  Tensor tensor = uninitialized(port.dtype, port.shape, port.strides);
  bytes.copy(reinterpret_cast<char*>(bytes_of(tensor).data()), bytes.size());
  return tensor;
}

// The constants and the user's oracle, and then the one case as a KernelRecipe.
void write_program_recipe(const graph::Graph& graph, const runtime::Executable& program, const Group& group,
                          const Tolerance& tolerance, const tuner::Recipe::Sink& sink) {
  std::vector<PackedPort> constants;
  for (const Tensor& tensor : program.constants)
    constants.push_back({{"", tensor.dtype(), tensor.shape(), tensor.strides()}, text_of(tensor)});
  Arrays dense;
  std::vector<Slot> oracle;
  for (const auto& [name, tensor] : group.expected) {
    Shape parts = tensor.shape();
    if (is_complex(tensor.dtype())) parts.push_back(2);
    oracle.push_back({name, Role::out, part_of(tensor.dtype()), parts, "", text_of(dense[name] = tensor.copy())});
    set_tolerance(oracle.back(), tolerance);
  }
  std::string head = pack(constants, oracle);
  head.append(-head.size() % cache_line_bytes, '\0');
  sink(head);

  std::vector<Tensor> inputs;
  for (const Port& port : program.inputs) inputs.push_back(group.inputs.at(port.name));
  KernelRecipe recipe{{graph}};
  graph::TestCase& test = recipe.cases.emplace_back(graph::make_case(graph, group.name, inputs));
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    if (graph.inputs[i].constant) test.inputs[i] = {};
  }
  write_recipe(std::move(recipe), sink);
}

class ProgramCandidate : public tuner::Candidate {
 public:
  ProgramCandidate(const std::shared_ptr<runtime::Executable>& program, const KernelRecipe& recipe,
                   const std::vector<Slot>& oracle)
      : program_(program), test_(&recipe.cases.front()), oracle_(&oracle) {
    std::vector<Tensor> inputs;
    for (std::size_t i = 0; i < test_->inputs.size(); ++i) {
      if (recipe.kernel.graph.inputs[i].constant) continue;
      inputs.push_back(own_copy(program->inputs[inputs.size()], text_of(test_->inputs[i])));
    }
    for (const Port& port : program->outputs) outputs_.push_back(uninitialized(port.dtype, port.shape, port.strides));
    setup_bytes_ = bytes_allocated_by([&] { call_ = Program(program).prepare().bind(inputs, outputs_); });
  }

  double sample(std::int64_t calls) override {
    return nanoseconds_per_call(calls, [&] { (*call_)(); });
  }

  tuner::Audit audit(std::int64_t calls) override {
    if (!allocated_bytes_) allocated_bytes_ = bytes_allocated_by([&] { (*call_)(); });
    poison_ ^= std::byte{0x81};
    for (const Tensor& output : outputs_) std::ranges::fill(bytes_of(output), poison_);
    const double nanoseconds = sample(calls);
    for (std::size_t i = 0; i < outputs_.size(); ++i) inspect(i);
    return {nanoseconds, nanoseconds, *allocated_bytes_, setup_bytes_};
  }

 private:
  void inspect(std::size_t output) const {
    const std::string& name = program_->outputs[output].name;
    if (const auto mismatch = graph::find_mismatch(test_->outputs[output], outputs_[output])) {
      throw tuner::TrialFailure(tuner::Status::wrong, name + *mismatch);
    }
    const auto expected = std::ranges::find(*oracle_, name, &Slot::name);
    if (expected == oracle_->end()) return;
    if (const auto difference = find_difference(*expected, text_of(outputs_[output].copy()))) {
      throw tuner::TrialFailure(tuner::Status::wrong, "by your oracle, " + *difference);
    }
  }

  std::shared_ptr<const runtime::Executable> program_;
  const graph::TestCase* test_;
  const std::vector<Slot>* oracle_;
  std::vector<Tensor> outputs_;
  std::optional<Call> call_;
  std::int64_t setup_bytes_ = 0;
  std::optional<std::int64_t> allocated_bytes_;
  std::byte poison_{0xfa};  // takes turns with another, so that no right answer matches both
};

class ProgramHarness : public tuner::Harness {
 public:
  explicit ProgramHarness(std::string_view bytes)
      : constants_(unpack<std::vector<PackedPort>>(bytes)),
        oracle_(unpack<std::vector<Slot>>(bytes)),
        recipe_(read_kernel_recipe(bytes.substr(-reinterpret_cast<std::uintptr_t>(bytes.data()) % cache_line_bytes))) {}

  std::string build(const space::Knobs& /*knobs*/) override { bug("a program's artifact is made by program_artifact"); }

  std::unique_ptr<tuner::Candidate> load(const std::string& artifact) override {
    std::string_view bytes = artifact;
    const auto program = std::make_shared<runtime::Executable>();
    program->inputs = plain<Port>(unpack<std::vector<PackedPort>>(bytes));
    program->outputs = plain<Port>(unpack<std::vector<PackedPort>>(bytes));
    program->objects = unpack<std::vector<std::string>>(bytes);
    for (const auto& [kernel, arguments] : unpack<std::vector<PackedLaunch>>(bytes))
      program->launches.push_back({kernel, plain<runtime::Slot>(arguments)});
    program->arena_bytes = unpack<std::int64_t>(bytes);
    program->length = unpack<std::int64_t>(bytes);
    program->threads = unpack<int>(bytes);
    program->device = unpack<std::string>(bytes);
    for (const PackedPort& constant : constants_) program->constants.push_back(own_copy(constant, constant.bytes));
    return std::make_unique<ProgramCandidate>(program, recipe_, oracle_);
  }

 private:
  std::vector<PackedPort> constants_;
  std::vector<Slot> oracle_;
  KernelRecipe recipe_;
};

}  // namespace

Signature program_signature(const graph::Graph& graph, const runtime::Executable& program) {
  const auto draw = [graph](std::uint64_t seed) {
    const std::vector<Tensor> tensors = graph::random_inputs(graph, seed);
    Arrays arrays;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (!graph.inputs[i].constant) arrays[graph.inputs[i].name] = tensors[i];
    }
    return arrays;
  };
  const auto problem_for = [graph, program](const Group& group, const Tolerance& tolerance) {
    const auto write = [=](const tuner::Recipe::Sink& sink) {
      write_program_recipe(graph, program, group, tolerance, sink);
    };
    return tuner::Problem{
        .harness = tuner::Recipe{std::string(program_kind), write},
        .checked = group.expected.empty() ? "against the reference" : "against the reference and your oracle"};
  };
  return {program.inputs, program.outputs, draw, problem_for};
}

std::string program_artifact(const runtime::Executable& program) {
  if (!program.custom_calls.empty()) reject("a graph with custom ops cannot run in a fresh process");
  std::vector<PackedLaunch> launches;
  for (const auto& [kernel, arguments] : program.launches) launches.push_back({kernel, each_as<PackedSlot>(arguments)});
  return pack(each_as<PackedPort>(program.inputs), each_as<PackedPort>(program.outputs), program.objects, launches,
              program.arena_bytes, program.length, program.threads, program.device);
}

std::unique_ptr<tuner::Harness> make_program_harness(std::string_view recipe) {
  return std::make_unique<ProgramHarness>(recipe);
}

}  // namespace tensmith::problems

#pragma once

#include <map>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "problems/kernel.h"
#include "problems/open.h"

namespace tensmith::api {

// A graph's plan for this machine: where compiling, tuning, verifying and explaining all start.
struct Planned {
  // `threads` may be 0, for the default.
  Planned(const graph::Graph& graph, std::string name, int threads, Target target);
  // On `device` or, if that is empty, on the one that the subject was opened for.
  Planned(const problems::Subject& subject, int threads, std::string_view device = "");

  std::size_t size() const { return plan.kernels.size(); }
  problems::Kernel kernel(std::size_t number) const { return {plan.kernels[number], target, threads}; }
  std::string name_of(std::size_t number) const;
  std::int64_t launches_of(std::size_t number) const;
  tuner::Problem problem(std::size_t number, std::function<std::vector<graph::TestCase>()> make_cases = {}) const;
  // This and `build` first settle any challengers.
  problems::Choice choice(std::size_t number, const store::Store& store) const;

  // With each kernel's choice.
  runtime::Executable build(const store::Store& store) const;

  std::string name;
  Target target;
  int threads;      // 0 on a GPU
  plan::Plan plan;  // its kernels' arguments are named, for messages
};

// The knobs that `choice` stands for, the default's included.
space::Knobs knobs_of(const problems::Choice& choice, const tuner::Problem& problem);

// One tensor for each input port, in order and in its layout. Rejects one that is missing, unknown, or of another dtype
// or shape.
std::vector<Tensor> arrange_inputs(const std::vector<Port>& ports, const std::map<std::string, Tensor>& named);

}  // namespace tensmith::api

#include "api/shared_reference.h"

#include <algorithm>

#include "api/groups.h"
#include "api/planned.h"
#include "api/tune.h"
#include "base/error.h"
#include "formats/npy.h"

namespace tensmith::api {
namespace {

void add_renamed(problems::Arrays& arrays, const problems::Arrays& values, const std::vector<Port>& from,
                 const std::vector<Port>& to, const std::string& prefix) {
  const auto is_known = [&](const Port& port) { return std::ranges::contains(to, port.name, &Port::name); };
  const bool by_name = std::ranges::all_of(from, is_known);
  if (!by_name && from.size() != to.size()) {
    reject("it has no array called '{}' as the reference does, nor as many {}",
           std::ranges::find_if_not(from, is_known)->name, prefix.empty() ? "inputs" : "outputs");
  }
  for (std::size_t i = 0; i < from.size(); ++i)
    arrays[prefix + (by_name ? from : to)[i].name] = values.at(from[i].name);
}

}  // namespace

SharedReference::SharedReference(const std::string& reference, const TuneOptions& options, std::uint64_t seed) {
  if (reference.ends_with(".npz")) {
    inputs_ = formats::read_npz(reference);
    return;
  }
  const problems::Subject subject = problems::open(reference, {.threads = options.threads});
  const auto* graph = std::get_if<graph::Graph>(&subject.content);
  if (graph == nullptr) reject("{}: a shared reference is a graph or an .npz file", reference);
  signature_ = signature_of(subject);
  inputs_ = signature_->draw(seed);
  TuneOptions checking = options;
  checking.inputs = {inputs_};
  for (const Check& check : verify(subject, checking, seed).checks) {
    if (check.status != "ok") fail("the reference {} gave `{}`: {}", reference, check.status, check.message);
  }
  const Planned planned(subject, options.threads);
  const Program program(
      std::make_shared<runtime::Executable>(planned.build(store::Store::for_reading(options.database))));
  const std::vector<Tensor> results = program.prepare().run(arrange_inputs(program.inputs(), inputs_));
  for (std::size_t i = 0; i < results.size(); ++i) outputs_[program.outputs()[i].name] = results[i];
}

problems::Arrays SharedReference::arrays_for(const problems::Signature& variant) const {
  if (!signature_) return inputs_;
  problems::Arrays arrays;
  add_renamed(arrays, inputs_, signature_->inputs, variant.inputs, "");
  add_renamed(arrays, outputs_, signature_->outputs, variant.outputs, "expected_");
  return arrays;
}

}  // namespace tensmith::api

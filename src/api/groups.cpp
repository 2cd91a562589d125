#include "api/groups.h"

#include <algorithm>

#include "api/planned.h"
#include "base/bytes.h"
#include "base/sha256.h"
#include "base/shape.h"
#include "problems/program.h"

namespace tensmith::api {
namespace {

const Port* port_named(const std::vector<Port>& ports, std::string_view name) {
  const auto found = std::ranges::find(ports, name, &Port::name);
  return found == ports.end() ? nullptr : &*found;
}

std::string port_list(const std::vector<Port>& ports) {
  std::string text;
  for (const Port& port : ports) text += (text.empty() ? "" : ", ") + port.name;
  return text.empty() ? "none" : text;
}

Tensor fitted_to(const Port& port, const Tensor& tensor, bool any_shape) {
  const bool fits = any_shape ? tensor.size() == element_count(port.shape) : tensor.shape() == port.shape;
  if (tensor.dtype() != port.dtype || !fits) {
    reject("'{}' is {}, but must be {}; convert it, or change the problem's sizes or dtype", port.name,
           describe(tensor.dtype(), tensor.shape()), describe(port.dtype, port.shape));
  }
  if (tensor.shape() == port.shape) return tensor;
  const auto dense = std::make_shared<Tensor>(tensor.copy());
  return Tensor::view(dense->data(), port.dtype, port.shape, {}, dense);
}

}  // namespace

std::optional<problems::Signature> signature_of(const problems::Subject& subject) {
  const auto* graph = std::get_if<graph::Graph>(&subject.content);
  if (graph == nullptr) return subject.signature;
  return problems::program_signature(*graph, Planned(subject, 1).plan.executable);
}

problems::Group sort_arrays(const std::string& name, const problems::Arrays& arrays, const problems::Subject& subject,
                            const problems::Signature& signature) try {
  constexpr std::string_view prefix = "expected_";
  const bool is_graph = std::holds_alternative<graph::Graph>(subject.content);
  problems::Group group{name};
  for (const auto& [key, tensor] : arrays) {
    if (const Port* input = port_named(signature.inputs, key)) {
      group.inputs[key] = is_graph ? tensor : fitted_to(*input, tensor, /*any_shape=*/true);
      continue;
    }
    const Port* output = port_named(signature.outputs, key);
    if (output == nullptr && key.starts_with(prefix)) output = port_named(signature.outputs, key.substr(prefix.size()));
    if (output == nullptr) {
      reject("there is no input called '{}', and no output; the inputs are {}, and the outputs {}", key,
             port_list(signature.inputs), port_list(signature.outputs));
    }
    if (!group.expected.emplace(output->name, fitted_to(*output, tensor, !is_graph)).second) {
      reject("two arrays say what is expected of '{}'", output->name);
    }
  }
  if (is_graph) arrange_inputs(signature.inputs, group.inputs);
  return group;
} catch (const InputError& error) {
  reject("{}: {}", name, error.what());
}

std::string sha256_of(const problems::Arrays& arrays) {
  std::string parts;
  for (const auto& [name, tensor] : arrays) {
    const bool in_order = same_layout(tensor.shape(), tensor.strides(), dense_strides(tensor.shape()));
    const Tensor dense = in_order ? tensor : tensor.copy();
    const auto bytes = static_cast<std::size_t>(dense.size() * size_of(dense.dtype()));
    parts +=
        pack(name, describe(dense.dtype(), dense.shape()), sha256({static_cast<const char*>(dense.data()), bytes}));
  }
  return sha256(parts);
}

}  // namespace tensmith::api

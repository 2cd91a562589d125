#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "base/files.h"
#include "base/shape.h"
#include "formats/onnx.h"
#include "formats/onnx/call.h"
#include "formats/onnx/sizes.h"
#include "graph/fold.h"
#include "graph/reference.h"
#include "graph/tracer.h"

namespace tensmith::formats {
namespace onnx {
namespace {

constexpr std::int64_t oldest_opset = 7;
constexpr std::int64_t newest_opset = 29;

const Rules& all_rules() {
  static const Rules rules = [] {
    Rules joined;
    for (const auto part :
         {elementwise_rules, shape_rules, index_rules, reduction_rules, layer_rules, transformer_rules, signal_rules}) {
      joined.merge(part());
    }
    return joined;
  }();
  return rules;
}

// Says where an error arose, and keeps its kind.
auto within(const auto& place, const auto& work) {
  try {
    return work();
  } catch (const NeedsInputs& error) {
    throw NeedsInputs(fmt::format("{}: {}", place(), error.what()));
  } catch (const InputError& error) {
    reject("{}: {}", place(), error.what());
  }
}

const Function* function_for(const Model& model, const Node& node) {
  const auto found = std::ranges::find_if(model.functions, [&](const Function& function) {
    const Node& own = function.signature;
    return own.op == node.op && own.domain == node.domain && own.overload == node.overload;
  });
  return found == model.functions.end() ? nullptr : &*found;
}

void list_unsupported(const Model& model, const std::vector<Node>& nodes, std::set<std::string>& names) {
  for (const Node& node : nodes) {
    const bool is_built_in = node.domain.empty() && (node.op == "If" || all_rules().contains(node.op));
    if (!is_built_in && function_for(model, node) == nullptr) {
      names.insert(fmt::format("{}{}{}", node.domain, node.domain.empty() ? "" : ".", node.op));
    }
    for (const Attribute& attribute : node.attributes) {
      if (attribute.body) list_unsupported(model, attribute.body->nodes, names);
    }
  }
}

void require_support(const Model& model) {
  std::set<std::string> names;
  list_unsupported(model, model.graph.nodes, names);
  for (const Function& function : model.functions) list_unsupported(model, function.nodes, names);
  if (!names.empty()) reject("these ops are not supported: {}", fmt::join(names, ", "));
  if (model.opset < oldest_opset || model.opset > newest_opset) {
    reject("opset {} is not supported, only {} to {}. onnx.version_converter can convert the model", model.opset,
           oldest_opset, newest_opset);
  }
}

// The names that a body can see.
struct Scope {
  const Scope* outer = nullptr;
  // An input that a function's caller leaves out has a name, but no value.
  std::unordered_map<std::string_view, std::optional<Traced>> values;
  std::vector<Attribute> arguments;  // of the function that this is in
  int depth = 0;

  std::optional<Traced> find(std::string_view name) const {
    if (name.empty()) return {};
    if (const auto found = values.find(name); found != values.end()) return found->second;
    if (outer == nullptr) reject("nothing computes '{}' before it is used", name);
    return outer->find(name);
  }
};

class Importer {
 public:
  Importer(const Model& model, const std::filesystem::path& folder, const std::map<std::string, Tensor>& given)
      : model_(model),
        given_(given),
        context_{{}, model.opset, folder, [this](const Traced& x) { return value_of(x); }} {}

  OnnxGraph run(const Overrides& settings) {
    // Old models list their weights among the inputs.
    std::vector<ValueInfo> inputs = model_.graph.inputs;
    std::erase_if(inputs, [&](const ValueInfo& input) {
      return std::ranges::contains(model_.graph.initializers, input.name, &StoredTensor::name);
    });
    std::vector<DType> dtypes;
    for (const ValueInfo& input : inputs) {
      if (!input.element_type) reject("input '{}' is not a tensor, and other types are not supported", input.name);
      dtypes.push_back(dtype_of_element(*input.element_type));
    }
    const std::vector<Shape> shapes = input_shapes(inputs, settings, given_);
    Scope scope;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      // Models turn a mask into a huge penalty, which other values than 0 and 1 would overflow.
      const bool is_mask = is_integer(dtypes[i]) && inputs[i].name.ends_with("mask");
      scope.values[inputs[i].name] = context_.graph.input(std::string(inputs[i].name), dtypes[i], shapes[i], {},
                                                          is_mask ? std::optional(std::pair(0.0, 2.0)) : std::nullopt);
    }
    const Values results = trace_body(model_.graph, scope);
    for (std::size_t i = 0; i < results.size(); ++i) add_output(model_.graph.outputs[i], results[i]);
    return {graph::fold_constants(graph::finish(context_.graph)), {specialised_.begin(), specialised_.end()}};
  }

 private:
  void add_output(const ValueInfo& declared, const std::optional<Traced>& value) {
    if (!value) reject("an output has no name");
    if (declared.element_type.value_or(0) != 0 && dtype_of_element(*declared.element_type) != value->dtype()) {
      reject("output '{}' is declared as {}, but is {}", declared.name,
             name_of(dtype_of_element(*declared.element_type)), name_of(value->dtype()));
    }
    context_.graph.output(std::string(declared.name), *value);
  }

  Tensor value_of(const Traced& x) {
    constexpr std::int64_t most_elements = 1 << 20;
    if (x.size() > most_elements) reject("{} is too large for a list of sizes", describe(x.dtype(), x.shape()));
    const graph::Graph cone = graph::cone_of(x);
    std::vector<Tensor> tensors;
    for (const graph::Input& input : cone.inputs) {
      if (!input.value && !given_.contains(input.name)) {
        throw NeedsInputs(
            fmt::format("it needs the values of input '{}' in order to be compiled. Give the inputs", input.name));
      }
      if (!input.value) specialised_.insert(input.name);
      tensors.push_back(input.value ? *input.value : given_.at(input.name));
    }
    return graph::estimate(cone, tensors)[0];
  }

  Values trace_body(const Body& body, Scope& scope) {
    for (const StoredTensor& stored : body.initializers) {
      scope.values[stored.name] = context_.constant(decode(stored, context_.folder));
    }
    trace_nodes(body.nodes, scope);
    Values results;
    for (const ValueInfo& output : body.outputs) results.push_back(scope.find(output.name));
    return results;
  }

  void trace_nodes(const std::vector<Node>& nodes, Scope& scope) {
    constexpr int deepest = 32;
    constexpr std::int64_t most_nodes = 1 << 20;
    if (scope.depth > deepest) reject("functions and branches are nested more than {} deep", deepest);
    for (const Node& node : nodes) {
      if (++traced_nodes_ > most_nodes) reject("the model expands to more than {} nodes", most_nodes);
      const auto place = [&] {
        return fmt::format("{} '{}'", node.op,
                           node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name);
      };
      const Values results = within(place, [&] { return trace_node(with_arguments(node, scope), scope); });
      if (results.size() < node.outputs.size()) reject("{}: it has only {} outputs", place(), results.size());
      for (std::size_t i = 0; i < node.outputs.size(); ++i) scope.values[node.outputs[i]] = results[i];
    }
  }

  static Node with_arguments(Node node, const Scope& scope) {
    for (Attribute& attribute : std::exchange(node.attributes, {})) {
      const auto given = std::ranges::find(scope.arguments, attribute.refers_to, &Attribute::name);
      if (attribute.refers_to.empty()) {
        node.attributes.push_back(std::move(attribute));
      } else if (given != scope.arguments.end()) {
        node.attributes.emplace_back(*given).name = attribute.name;
      }
    }
    return node;
  }

  Values trace_node(const Node& node, const Scope& scope) {
    Values inputs;
    for (const std::string_view name : node.inputs) inputs.push_back(scope.find(name));
    if (const Function* function = function_for(model_, node)) return trace_function(*function, node, inputs, scope);
    Call call(context_, node, std::move(inputs));
    if (node.op != "If") return call.finish(all_rules().at(node.op)(call));

    const Attribute* branch = call.attribute(call.integer(0) != 0 ? "then_branch" : "else_branch");
    if (branch == nullptr || !branch->body) reject("a branch is missing");
    Scope inner{.outer = &scope, .arguments = scope.arguments, .depth = scope.depth + 1};
    return trace_body(*branch->body, inner);
  }

  Values trace_function(const Function& function, const Node& caller, Values inputs, const Scope& outer) {
    const Node& signature = function.signature;
    if (inputs.size() > signature.inputs.size()) reject("it takes only {} inputs", signature.inputs.size());
    inputs.resize(signature.inputs.size());
    Scope scope{.arguments = caller.attributes, .depth = outer.depth + 1};
    scope.arguments.append_range(signature.attributes);
    for (std::size_t i = 0; i < inputs.size(); ++i) scope.values[signature.inputs[i]] = inputs[i];
    trace_nodes(function.nodes, scope);
    Values results;
    for (const std::string_view name : signature.outputs) results.push_back(scope.find(name));
    return results;
  }

  const Model& model_;
  const std::map<std::string, Tensor>& given_;
  Context context_;
  std::set<std::string> specialised_;
  std::int64_t traced_nodes_ = 0;
};

}  // namespace
}  // namespace onnx

OnnxGraph read_onnx(const std::filesystem::path& path, const Overrides& settings,
                    const std::map<std::string, Tensor>& inputs) {
  const MappedFile file = map_file(path);
  return onnx::within(
      [&] { return path.string(); },
      [&] {
        const onnx::Model model = onnx::parse_model(file.bytes());
        onnx::require_support(model);
        return onnx::Importer(model, std::filesystem::absolute(path).parent_path(), inputs).run(settings);
      });
}

}  // namespace tensmith::formats

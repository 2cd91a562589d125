#include "formats/onnx/model.h"

#include "formats/onnx/wire.h"

// The numbers of the fields are those of onnx.proto, where they never change.
namespace tensmith::formats::onnx {
namespace {

Body parse_graph(std::string_view message, int depth);

std::string_view domain_in(Field& field) {
  const std::string_view domain = field.bytes();
  return domain == "ai.onnx" ? "" : domain;
}

StoredTensor parse_tensor(std::string_view message) {
  StoredTensor tensor{.message = message};
  Field::for_each(message, [&](Field& field) {
    if (field.number() == 8) tensor.name = field.bytes();
  });
  return tensor;
}

std::vector<Extent> parse_shape(std::string_view message) {
  std::vector<Extent> shape;
  Field::for_each(message, [&](Field& dimension) {
    if (dimension.number() != 1) return;
    Extent& extent = shape.emplace_back("");
    Field::for_each(dimension.bytes(), [&](Field& field) {
      // Some exporters write -1 for a size that they do not know.
      if (const std::int64_t size = field.number() == 1 ? field.integer() : -1; size >= 0) extent = size;
      if (field.number() == 2) extent = field.bytes();
    });
  });
  return shape;
}

ValueInfo parse_value_info(std::string_view message) {
  ValueInfo info;
  const auto read_tensor_type = [&](Field& field) {
    if (field.number() == 1) info.element_type = field.integer();
    if (field.number() == 2) info.shape = parse_shape(field.bytes());
  };
  Field::for_each(message, [&](Field& field) {
    if (field.number() == 1) info.name = field.bytes();
    if (field.number() != 2) return;
    Field::for_each(field.bytes(), [&](Field& type) {
      if (type.number() == 1) Field::for_each(type.bytes(), read_tensor_type);
    });
  });
  return info;
}

Attribute parse_attribute(std::string_view message, int depth) {
  Attribute attribute;
  Field::for_each(message, [&](Field& field) {
    switch (field.number()) {
      case 1: attribute.name = field.bytes(); break;
      case 2:
      case 7: field.append_floats(attribute.reals); break;
      case 3:
      case 8: field.append_integers(attribute.integers); break;
      case 4: attribute.text = field.bytes(); break;
      case 5: attribute.tensor = parse_tensor(field.bytes()); break;
      case 6: attribute.body = parse_graph(field.bytes(), depth + 1); break;
      case 21: attribute.refers_to = field.bytes(); break;
      default: break;
    }
  });
  return attribute;
}

Node parse_node(std::string_view message, int depth) {
  Node node;
  Field::for_each(message, [&](Field& field) {
    switch (field.number()) {
      case 1: node.inputs.push_back(field.bytes()); break;
      case 2: node.outputs.push_back(field.bytes()); break;
      case 3: node.name = field.bytes(); break;
      case 4: node.op = field.bytes(); break;
      case 5: node.attributes.push_back(parse_attribute(field.bytes(), depth)); break;
      case 7: node.domain = domain_in(field); break;
      case 8: node.overload = field.bytes(); break;
      default: break;
    }
  });
  return node;
}

Body parse_graph(std::string_view message, int depth) {
  constexpr int deepest = 32;
  if (depth > deepest) reject("its graphs are nested more than {} deep", deepest);
  Body body;
  Field::for_each(message, [&](Field& field) {
    switch (field.number()) {
      case 1: body.nodes.push_back(parse_node(field.bytes(), depth)); break;
      case 5: body.initializers.push_back(parse_tensor(field.bytes())); break;
      case 11: body.inputs.push_back(parse_value_info(field.bytes())); break;
      case 12: body.outputs.push_back(parse_value_info(field.bytes())); break;
      case 15: reject("sparse initializers are not supported");
      default: break;
    }
  });
  return body;
}

Function parse_function(std::string_view message) {
  Function function;
  Node& signature = function.signature;
  Field::for_each(message, [&](Field& field) {
    switch (field.number()) {
      case 1: signature.op = field.bytes(); break;
      case 4: signature.inputs.push_back(field.bytes()); break;
      case 5: signature.outputs.push_back(field.bytes()); break;
      case 7: function.nodes.push_back(parse_node(field.bytes(), 0)); break;
      case 10: signature.domain = domain_in(field); break;
      case 11: signature.attributes.push_back(parse_attribute(field.bytes(), 0)); break;
      case 13: signature.overload = field.bytes(); break;
      default: break;
    }
  });
  return function;
}

}  // namespace

Model parse_model(std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs")) reject("this is a Git LFS pointer. Fetch the model: git lfs pull");
  Model model;
  bool has_opsets = false;
  const auto read_opset = [&](std::string_view message) {
    std::string_view domain;
    std::int64_t version = 0;
    Field::for_each(message, [&](Field& field) {
      if (field.number() == 1) domain = domain_in(field);
      if (field.number() == 2) version = field.integer();
    });
    if (domain.empty()) model.opset = version;
    has_opsets = true;
  };
  Field::for_each(bytes, [&](Field& field) {
    if (field.number() == 7) model.graph = parse_graph(field.bytes(), 0);
    if (field.number() == 8) read_opset(field.bytes());
    if (field.number() == 25) model.functions.push_back(parse_function(field.bytes()));
  });
  if (!has_opsets || model.graph.outputs.empty()) reject_damaged();
  return model;
}

}  // namespace tensmith::formats::onnx

#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "tensmith/tensor.h"

// The messages of onnx.proto that inference needs, as plain data. Text and tensors stay in the bytes that were parsed.
namespace tensmith::formats::onnx {

using Names = std::vector<std::string_view>;

// A TensorProto, not yet decoded.
struct StoredTensor {
  std::string_view name;
  std::string_view message;
};

// A size, its name, or neither: an empty name.
using Extent = std::variant<std::string_view, std::int64_t>;

struct ValueInfo {
  std::string_view name;
  std::optional<std::int64_t> element_type;  // none unless it is a tensor
  std::optional<std::vector<Extent>> shape;
};

struct Node;

// A graph, or a function's body.
struct Body {
  std::vector<Node> nodes;
  std::vector<StoredTensor> initializers;
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
};

// A single number is a list of one.
struct Attribute {
  std::string_view name;
  std::string_view refers_to;  // in a function, the caller's attribute that stands here
  Shape integers;
  std::vector<double> reals;
  std::string_view text;
  std::optional<StoredTensor> tensor;
  std::optional<Body> body;
};

struct Node {
  std::string_view name;
  std::string_view op;
  std::string_view domain;  // empty for ONNX's own
  std::string_view overload;
  Names inputs;  // an empty name leaves one out
  Names outputs;
  std::vector<Attribute> attributes;
};

struct Function {
  Node signature;  // its attributes are the defaults
  std::vector<Node> nodes;
};

struct Model {
  std::int64_t opset = 0;  // of ONNX's own ops
  Body graph;
  std::vector<Function> functions;
};

// Rejects bytes that are not a whole model.
Model parse_model(std::string_view bytes);

// Rejects a type that Tensmith lacks, by its name.
DType dtype_of_element(std::int64_t element_type);

// The model is a mapped file. External data must lie within `folder`.
Tensor decode(const StoredTensor& stored, const std::filesystem::path& folder);

}  // namespace tensmith::formats::onnx

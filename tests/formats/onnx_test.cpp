#include "formats/onnx.h"

#include <gmock/gmock.h>

#include <protozero/pbf_writer.hpp>

#include "graph/check.h"
#include "support/refusal.h"
#include "support/scratch_folder.h"

namespace tensmith::formats {
namespace {

using Message = protozero::pbf_writer;

void add_onnx_node(Message& graph, const char* op, std::initializer_list<const char*> inputs, const char* output,
                   const char* attribute = nullptr, std::initializer_list<std::int64_t> integers = {}) {
  Message node(graph, 1);
  for (const char* input : inputs) node.add_string(1, input);
  node.add_string(2, output);
  node.add_string(4, op);
  if (attribute == nullptr) return;
  Message fields(node, 5);
  fields.add_string(1, attribute);
  for (const std::int64_t value : integers) fields.add_int64(8, value);
}

// y = reshape(max_pool(conv(x, w * w, padding=[1, 0])), [1, -1])
std::string small_model() {
  std::string bytes;
  Message model(bytes);
  {
    Message graph(model, 7);
    add_onnx_node(graph, "Mul", {"w", "w"}, "v");
    add_onnx_node(graph, "Conv", {"x", "v"}, "c", "pads", {1, 0});
    add_onnx_node(graph, "MaxPool", {"c"}, "p", "kernel_shape", {2});
    add_onnx_node(graph, "Constant", {}, "s", "value_ints", {1, -1});
    add_onnx_node(graph, "Reshape", {"p", "s"}, "y");
    {
      Message weight(graph, 5);
      for (const int extent : {1, 1, 2}) weight.add_int64(1, extent);
      weight.add_int32(2, 1);
      for (const float value : {1.0F, 2.0F}) weight.add_float(4, value);
      weight.add_string(8, "w");
    }
    {
      Message input(graph, 11);
      input.add_string(1, "x");
      Message type(input, 2);
      Message tensor(type, 1);
      tensor.add_int32(1, 1);
      Message shape(tensor, 2);
      for (const int extent : {1, 1, 3}) Message(shape, 1).add_int64(1, extent);
    }
    Message(graph, 12).add_string(1, "y");
  }
  Message(model, 8).add_int64(2, 17);
  return bytes;
}

// y = op(x, x, ...). A negative extent has neither a size nor a name.
std::string one_node_model(const char* op, int inputs, const Shape& extents, std::optional<int> groups = {}) {
  std::string bytes;
  Message model(bytes);
  {
    Message graph(model, 7);
    {
      Message node(graph, 1);
      for (int i = 0; i < inputs; ++i) node.add_string(1, "x");
      node.add_string(2, "y");
      node.add_string(4, op);
      if (groups) {
        Message attribute(node, 5);
        attribute.add_string(1, "num_groups");
        attribute.add_int64(3, *groups);
      }
    }
    {
      Message input(graph, 11);
      input.add_string(1, "x");
      Message type(input, 2);
      Message tensor(type, 1);
      tensor.add_int32(1, 1);
      std::string shape;
      for (Message dimensions(shape); const std::int64_t extent : extents) Message(dimensions, 1).add_int64(1, extent);
      tensor.add_message(2, shape);
    }
    Message(graph, 12).add_string(1, "y");
  }
  Message(model, 8).add_int64(2, 21);
  return bytes;
}

class Onnx : public ::testing::Test {
 protected:
  graph::Graph read(std::string_view bytes) { return read_onnx(folder_.write("m.onnx", bytes)).graph; }

 private:
  testing::ScratchFolder folder_;
};

TEST_F(Onnx, FoldsWhatIsConstant) {
  const graph::Graph graph = read(small_model());
  const std::vector inputs{Tensor::of<float>({1, 1, 3}, {1, -2, 3})};
  EXPECT_THAT(make_case(graph, "", inputs).outputs[0].low.to_vector<float>(), ::testing::ElementsAre(4, 10));
  ASSERT_EQ(graph.inputs.size(), 2);
  EXPECT_THAT(graph.inputs[1].value->to_vector<float>(), ::testing::ElementsAre(1, 4));
}

TEST_F(Onnx, RefusesAFileThatIsCutShortOrForeign) {
  const std::string whole = small_model();
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT([&] { read(whole.substr(0, size)); }, testing::refused_with("m.onnx: this is not an ONNX model"));
  }
  EXPECT_THAT([&] { read("<!DOCTYPE html>"); }, testing::refused_with("not an ONNX model"));
  EXPECT_THAT([&] { read("version https://git-lfs"); }, testing::refused_with("Git LFS pointer"));
}

TEST_F(Onnx, RefusesNormsAndLossesThatDoNotFitTheirInput) {
  EXPECT_THAT([&] { read(one_node_model("GroupNormalization", 3, {}, 1)); }, testing::refused_with("needs 2 axes"));
  EXPECT_THAT([&] { read(one_node_model("SoftmaxCrossEntropyLoss", 2, {})); }, testing::refused_with("for 0 axes"));
  for (const int groups : {-1, 0, 3}) {
    EXPECT_THAT([&] { read(one_node_model("GroupNormalization", 3, {1, 4, 1}, groups)); },
                testing::refused_with("GroupNormalization"));
  }
}

TEST_F(Onnx, AsksForASizeThatHasNoName) {
  EXPECT_THAT([&] { read(one_node_model("Relu", 1, {-1, 3})); }, testing::refused_with("the inputs are x[?, 3]"));
}

TEST_F(Onnx, ReadsOrRefusesAFileWithAnyByteChanged) {
  int refused = 0;
  for (std::size_t place = 0; place < small_model().size(); ++place) {
    for (const int flipped : {0x01, 0x03, 0x7e}) {
      std::string bytes = small_model();
      bytes[place] = static_cast<char>(bytes[place] ^ flipped);
      try {
        EXPECT_EQ(read(bytes).outputs.size(), 1);
      } catch (const InputError&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, small_model().size());
}

}  // namespace
}  // namespace tensmith::formats

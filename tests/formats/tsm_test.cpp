#include "formats/tsm.h"

#include "base/files.h"
#include "formats/npy.h"
#include "graph/canonical.h"
#include "graph/check.h"
#include "graph/tracer.h"
#include "support/refusal.h"
#include "support/scratch_folder.h"
#include "tensmith/ops.h"

namespace tensmith::formats {
namespace {

using ::testing::ElementsAre;
using testing::refused_with;

graph::Graph graph_in(const std::string& text, const Overrides& overrides = {}) {
  return graph::finish(parse_tsm(text, "f.tsm", overrides).graph);
}

constexpr const char* attention =
    R"(n = 128                                  # a literal at top level can be set from outside
q = input(f32, [n, 64])
k = input(f32, [n, 64], order="F")       # column-major
v = input(f32, [n, 64], range=(0, 1))    # where generated test values come from
y = softmax(q @ k.T * 0.125, axis=-1) @ v
output(y)
)";

TEST(Tsm, TracesWhatTheSameCppTraces) {
  Graph g;
  const Traced q = g.input("q", f32, {256, 64});
  const Traced k = g.input("k", f32, {256, 64}, Order::column_major);
  const Traced v = g.input("v", f32, {256, 64});
  g.output("y", matmul(softmax(matmul(q, transpose(k)) * 0.125), v));
  const graph::Graph read = graph_in(attention, {{"n", "256"}});
  EXPECT_EQ(digest(read), digest(graph::finish(g)));
  EXPECT_EQ(read.inputs[2].name, "v");
  EXPECT_EQ(read.inputs[2].range->high, 1);
  EXPECT_EQ(read.outputs[0].name, "y");
}

TEST(Tsm, HasPythonsSpellingsOfOneGraph) {
  const auto of = [](const std::string& y) { return digest(graph_in("x = input(f32, [4, 6])\noutput(y=" + y + ")")); };
  for (const auto& [spelled, plain] : std::vector<std::pair<std::string, std::string>>{
           {"x.sum(1, keepdims=True)", "sum(x, axis=-1, keepdims=True)"},
           {"x.reshape(2, -1)", "reshape(x, [2, 12])"},
           {"x.transpose(1, 0)", "x.mT"},
           {"x[..., ::-1]", "flip(x, 1)"},
           {"x[:, newaxis]", "expand_dims(x, 1)"},
           {"x / sqrt(x.shape[0])", "x / 2"},
           {"x * log(1)", "x * 0"},
           {"x ** 2", "square(x)"},
           {"x[:max(1, len(x.shape))]", "x[0:2, :]"},
           {"x.reshape(x.shape[::-1] + (1,))", "x.reshape(6, 4, 1)"},
           {"-x if 1 < x.ndim <= 2 and x.dtype == f32 else x", "negative(x)"},
           {"pad(x, 1)", "pad(x, [(1, 1), (1, 1)], constant_values=0)"}}) {
    EXPECT_EQ(of(spelled), of(plain)) << spelled;
  }
}

TEST(Tsm, SetsEachKindOfLiteral) {
  const std::string text =
      "m, n = 2, -3\nscale = 0.5\nflag = False\norder = 'C'\nt = f32\nshape = [1, 2]\nderived = m + 1\n"
      "x = input(t, shape, order=order)\noutput(x)";
  EXPECT_EQ(space::describe(parse_tsm(text, "f.tsm").settings),
            "m=2 n=-3 scale=0.5 flag=false order=C t=f32 shape=1x2");
  const Script script =
      parse_tsm(text, "f.tsm",
                {{"n", "2**4"}, {"scale", "1e-3"}, {"flag", "true"}, {"order", "F"}, {"t", "u8"}, {"shape", "3x4"}});
  EXPECT_EQ(space::describe(script.settings), "m=2 n=16 scale=0.001 flag=true order=F t=u8 shape=3x4");
  EXPECT_THAT(graph::finish(script.graph).inputs[0].strides, ElementsAre(1, 3));

  EXPECT_THAT([&] { graph_in(text, {{"derived", "1"}}); },
              refused_with("f.tsm: there is no 'derived' to set. It has m=2 n=-3"));
  EXPECT_THAT([&] { graph_in(text, {{"m", "1.5"}}); }, refused_with("f.tsm:1:1: m must be an integer, not '1.5'"));
  EXPECT_THAT([&] { graph_in(text, {{"t", "float"}}); }, refused_with("t must be one of bool"));
  EXPECT_THAT([&] { graph_in(text, {{"shape", "3xa"}}); }, refused_with("such as 8x128"));
  EXPECT_THAT([&] { graph_in(text, {{"m", "1"}, {"m", "2"}}); }, refused_with("m is set twice"));
}

TEST(Tsm, SaysWhereAndWhatIsWrong) {
  for (const auto& [line, message] : std::vector<std::pair<std::string, std::string>>{
           {"y = softmax(x @ x)", "f.tsm:2:15: matmul: cannot contract f32[4, 6] with f32[4, 6]: 6 != 4. Did you mean"},
           {"y = x +", "f.tsm:2:8: "},
           {"y = x + z", "f.tsm:2:9: unknown name 'z'"},
           {"y = np.exp(x)", "f.tsm:2:5: write NumPy's names without 'np.'"},
           {"y = sort(x)", "f.tsm:2:5: there is no function 'sort'"},
           {"y = x.astype(float32)", "Dtypes are spelled"},
           {"y = x if x > 0 else -x", "cannot use bool[4, 6] as a condition"},
           {"y = x[[0, 1]]", "constant([0, 2])"},
           {"y = x[0.5:]", "f.tsm:2:7: a slice takes integers"},
           {"y = x.shape[2]", "not an index into a list of 2"},
           {"y = -input(f32, [2])", "its own assignment"},
           {"y = input([2], f32)", "f.tsm:2:5: input: 'dtype' must be a dtype"},
           {"y = input(f32, [2], order='K')", "order must be"},
           {"y = input(f32, [2], range=(1, 1))", "low before high"},
           {"y = constant([[1], [2, 3]])", "equally long"},
           {"a, b, c = x.shape", "cannot unpack [4, 6] into 3 names"},
           {"exp(x)", "not used"},
           {"output(x + 1)", "needs a name"},
           {"output(y=3)", "must be a tensor"},
           {"output(x, x)", "f.tsm:2:11: there is already an output named 'x'"},
           {"", "f.tsm: there is no output"}}) {
    EXPECT_THAT([&] { graph_in("x = input(f32, [4, 6])\n" + line); }, refused_with(message)) << line;
  }
}

TEST(Tsm, RefusesListsThatGrowWithoutBound) {
  for (const std::string line : {"a = [a, a]\n", "a = [a]\n"}) {
    std::string text = "a = 1\n";
    for (int i = 0; i < 60; ++i) text += line;
    EXPECT_THAT([&] { graph_in(text); }, refused_with("a list holds at most"));
  }
}

TEST(Tsm, RefusesAnEinsumOfTooManyOperands) {
  std::string terms = "i";
  std::string operands = "x";
  for (int i = 0; i < 256; ++i) {
    terms += ",i";
    operands += ",x";
  }
  EXPECT_THAT([&] { graph_in("x = input(f32, [2])\noutput(y=einsum('" + terms + "'," + operands + "))"); },
              refused_with("257 operands"));
}

TEST(Tsm, ReadsConstantsFromListsAndFromFilesBesideIt) {
  const testing::ScratchFolder folder;
  write_npy(folder / "w.npy", Tensor::of<float>({2}, {10, 20}));
  replace_file(folder / "f.tsm",
               {"\xef\xbb\xbf# Weighs\r\noutput(y=constant([[1, 2], [3, 4]], f32) @ constant('w.npy'))\r\n"});
  const Script script = read_tsm(folder / "f.tsm");
  EXPECT_EQ(script.summary, "Weighs");
  EXPECT_THAT(make_case(graph::finish(script.graph), "", {}).outputs[0].low.to_vector<float>(), ElementsAre(50, 110));
}

TEST(Builtins, AllTraceAndSayWhatTheyAre) {
  ASSERT_GE(builtins().size(), 10);
  for (const Builtin& builtin : builtins()) {
    const bool is_typed = builtin.name != "quantize";
    const Script script = parse_tsm(builtin.text, builtin.name, is_typed ? Overrides{{"dtype", "f64"}} : Overrides{});
    const graph::Graph graph = graph::finish(script.graph);
    EXPECT_NE(script.summary, "");
    EXPECT_EQ(part_of(graph[graph.outputs[0].node].dtype), is_typed ? f64 : u64);
  }
  EXPECT_EQ(find_builtin("matmu"), nullptr);
}

TEST(Builtins, BroadcastWithRowsAsTheFastAxis) {
  const graph::Graph graph = graph_in(std::string(find_builtin("broadcast_mul_add")->text), {{"m", "3"}, {"n", "2"}});
  const std::vector inputs{Tensor::of<double>({3}, {1, 2, 3}), Tensor::of<double>({2}, {10, 100})};
  const Tensor y = make_case(graph, "", inputs).outputs[0].low;
  EXPECT_THAT(std::vector(y.data<double>(), y.data<double>() + 6), ElementsAre(11, 22, 33, 101, 202, 303));
}

}  // namespace
}  // namespace tensmith::formats

#include "formats/rocfft.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"
#include "base/files.h"
#include "base/shape.h"
#include "formats/json.h"
#include "tensmith/fft.h"

namespace tensmith::formats {
namespace {

using ArrayType = RocfftProblem::ArrayType;
using Side = RocfftProblem::Side;
using Words = std::vector<std::string_view>;

const Words array_type_names = {"CI", "CP", "R", "HI", "HP"};
const Words precision_names = {"half", "single", "double"};
constexpr std::array precisions = {f16, f32, f64};

bool is_planar(ArrayType type) { return type == ArrayType::planar || type == ArrayType::hermitian_planar; }

// The batch, then the lengths as that side holds them.
Shape shape_of(const RocfftProblem& problem, const Side& side) {
  Shape shape = problem.lengths;
  if (side.type >= ArrayType::hermitian_interleaved) shape.back() = shape.back() / 2 + 1;
  shape.insert(shape.begin(), problem.batch);
  return shape;
}

Strides strides_of(const Side& side) {
  Strides strides = side.strides;
  strides.insert(strides.begin(), side.distance.value_or(0));
  return strides;
}

void complete_side(const RocfftProblem& problem, Side& side, char letter) {
  const bool is_real = problem.real && problem.inverse == (letter == 'o');
  const ArrayType usual = is_real        ? ArrayType::real
                          : problem.real ? ArrayType::hermitian_interleaved
                                         : ArrayType::interleaved;
  side.type = side.type.value_or(usual);
  if (static_cast<int>(*side.type) - (is_planar(*side.type) ? 1 : 0) != static_cast<int>(usual)) {
    reject("the type after {}stride is {}, but this transform has {} there", letter,
           array_type_names.at(static_cast<int>(*side.type)),
           is_real        ? "R"
           : problem.real ? "HI or HP"
                          : "CI or CP");
  }
  Shape shape = shape_of(problem, side);
  if (is_real && problem.in_place) shape.back() = 2 * (shape.back() / 2 + 1);
  validate(shape);
  if (side.strides.empty()) side.strides = dense_strides({shape.begin() + 1, shape.end()});
  if (side.strides.size() != problem.lengths.size()) {
    reject("{}stride has {} numbers, for {} lengths", letter, side.strides.size(), problem.lengths.size());
  }
  Layout(strides_of(side)).strides_for(shape);
  std::int64_t reach = 1;
  for (std::size_t i = 0; i < side.strides.size(); ++i) reach = std::max(reach, side.strides[i] * shape[i + 1]);
  side.distance = side.distance.value_or(reach);
  if (side.offsets.size() > 2) reject("{}offset has more than two numbers", letter);
  side.offsets.resize(2);

  shape = shape_of(problem, side);
  if (may_overlap_itself(shape, Layout(strides_of(side)).strides_for(shape))) {
    reject("with {0}stride {1} and {0}dist {2}, elements overlap", letter, fmt::join(side.strides, " "),
           *side.distance);
  }
}

void complete(RocfftProblem& problem) {
  if (problem.lengths.empty() || problem.lengths.size() > 3)
    reject("len takes 1 to 3 numbers, not {}", problem.lengths.size());
  if (std::ranges::min(problem.lengths) < 1) reject("len has a length of {}", std::ranges::min(problem.lengths));
  if (problem.batch < 1) reject("batch is {}", problem.batch);
  complete_side(problem, problem.input, 'i');
  complete_side(problem, problem.output, 'o');
  if (problem.in_place && (problem.real ? is_planar(*problem.input.type) || is_planar(*problem.output.type)
                                        : problem.input.type != problem.output.type)) {
    reject("ip cannot change between planar data and another type; use op");
  }
}

class TokenReader {
 public:
  explicit TokenReader(std::string_view token) : rest_(token) {}

  std::string_view next() const { return rest_.substr(0, rest_.find('_')); }
  bool at_end() const { return rest_.empty(); }

  bool skip(std::string_view word) {
    if (next() != word) return false;
    rest_.remove_prefix(std::min(word.size() + 1, rest_.size()));
    return true;
  }

  std::size_t one_of(const Words& words) {
    const auto found = std::ranges::find_if(words, [&](std::string_view word) { return skip(word); });
    if (found == words.end()) refuse(fmt::to_string(fmt::join(words, " or ")));
    return found - words.begin();
  }

  std::vector<std::int64_t> numbers(std::string_view after) {
    std::vector<std::int64_t> values;
    for (std::int64_t value = 0; !next().empty(); values.push_back(value)) {
      const std::string_view word = next();
      const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
      if (error != std::errc() || end != word.end() || value < 0) break;
      skip(word);
    }
    if (values.empty()) refuse(fmt::format("a number after {}", after));
    return values;
  }

  std::int64_t number(std::string_view after) {
    const std::vector<std::int64_t> values = numbers(after);
    if (values.size() > 1) reject("{} takes one number, not {}", after, values.size());
    return values[0];
  }

  [[noreturn]] void refuse(const std::string& expected) const {
    for (const auto& [word, what] : {std::pair{"CB", "callbacks"},
                                     {"scale", "a scale"},
                                     {"ifield", "fields"},
                                     {"ofield", "fields"},
                                     {"multigpu", "several GPUs"}}) {
      if (next() == word) reject("'{}' asks for {}, which Tensmith does not support", word, what);
    }
    reject("expected {}, not {}", expected, at_end() ? "the end" : fmt::format("'{}'", next()));
  }

 private:
  std::string_view rest_;
};

Traced read_side(Graph& graph, const RocfftProblem& problem) {
  const Side& side = problem.input;
  Shape shape = shape_of(problem, side);
  Strides strides = strides_of(side);
  const DType part = problem.precision;
  if (side.type == ArrayType::real) return graph.input("x", part, shape, strides);
  if (is_planar(*side.type)) {
    const Traced real = graph.input("x_real", part, shape, strides);
    return make_complex(real, graph.input("x_imag", part, shape, strides));
  }
  if (part != f16) return graph.input("x", part == f32 ? c64 : c128, shape, strides);
  for (std::int64_t& stride : strides) stride *= 2;
  shape.push_back(2);
  strides.push_back(1);
  const Traced pairs = graph.input("x", f16, shape, strides);
  return make_complex(slice(pairs, {Ellipsis{}, std::int64_t{0}}), slice(pairs, {Ellipsis{}, std::int64_t{1}}));
}

void write_side(Graph& graph, const RocfftProblem& problem, const Traced& y) {
  const Side& side = problem.output;
  Strides strides = strides_of(side);
  const DType part = problem.precision;
  if (side.type == ArrayType::real) return graph.output("y", astype(y, part), strides);
  if (is_planar(*side.type)) {
    graph.output("y_real", astype(real(y), part), strides);
    return graph.output("y_imag", astype(imag(y), part), strides);
  }
  if (part != f16) return graph.output("y", y, strides);
  for (std::int64_t& stride : strides) stride *= 2;
  strides.push_back(1);
  graph.output("y", stack({astype(real(y), f16), astype(imag(y), f16)}, -1), strides);
}

bool flag_in(const Field& entry, std::string_view key, bool otherwise) {
  const std::optional<Field> field = entry.find(key);
  if (field && !field->json().is_boolean()) field->reject("expected true or false");
  return field ? field->json().get<bool>() : otherwise;
}

RocfftProblem problem_in(const Field& entry) {
  entry.check_spelling({"length", "nbatch", "direction", "inplace", "real", "precision"});
  RocfftProblem problem{.real = flag_in(entry, "real", false), .in_place = flag_in(entry, "inplace", false)};
  for (const Field& length : entry["length"].items()) problem.lengths.push_back(length.integer());
  if (const auto batch = entry.find("nbatch")) problem.batch = batch->integer();
  if (const auto direction = entry.find("direction")) {
    if (std::abs(direction->integer()) != 1) direction->reject("expected -1 (forward) or 1 (inverse)");
    problem.inverse = direction->integer() == 1;
  }
  const auto precision = std::ranges::find(precision_names, entry.text_or("precision", "single"));
  if (precision == precision_names.end()) entry["precision"].reject("expected {}", fmt::join(precision_names, " or "));
  problem.precision = precisions.at(precision - precision_names.begin());
  return problem;
}

}  // namespace

bool is_token(std::string_view text) {
  return (text.starts_with("complex_") || text.starts_with("real_")) &&
         text.find_first_of("./") == std::string_view::npos;
}

RocfftProblem parse_token(std::string_view token) try {
  TokenReader words(token);
  RocfftProblem problem;
  problem.real = words.one_of({"complex", "real"}) == 1;
  problem.inverse = words.one_of({"forward", "inverse"}) == 1;
  words.one_of({"len"});
  problem.lengths = words.numbers("len");
  problem.precision = precisions.at(words.one_of(precision_names));
  problem.in_place = words.one_of({"ip", "op"}) == 0;
  words.one_of({"batch"});
  problem.batch = words.number("batch");
  const auto for_each_side = [&](const std::string& what, const auto& read) {
    if (words.skip("i" + what)) read(problem.input, "i" + what);
    if (words.skip("o" + what)) read(problem.output, "o" + what);
  };
  for_each_side("stride", [&](Side& side, const std::string& key) {
    side.strides = words.numbers(key);
    side.type = static_cast<ArrayType>(words.one_of(array_type_names));
  });
  for_each_side("dist", [&](Side& side, const std::string& key) { side.distance = words.number(key); });
  for_each_side("offset", [&](Side& side, const std::string& key) { side.offsets = words.numbers(key); });
  if (!words.at_end()) words.refuse("istride, ostride, idist, odist, ioffset and ooffset in this order, or the end");
  complete(problem);
  return problem;
} catch (const InputError& error) {
  reject("{}: {}", token, error.what());
}

std::string token_of(RocfftProblem problem) {
  complete(problem);
  const auto strides = [](const Side& side) {
    return fmt::format("{}_{}", fmt::join(side.strides, "_"), array_type_names[static_cast<int>(*side.type)]);
  };
  return fmt::format("{}_{}_len_{}_{}_{}_batch_{}_istride_{}_ostride_{}_idist_{}_odist_{}_ioffset_{}_ooffset_{}",
                     problem.real ? "real" : "complex", problem.inverse ? "inverse" : "forward",
                     fmt::join(problem.lengths, "_"),
                     precision_names.at(std::ranges::find(precisions, problem.precision) - precisions.begin()),
                     problem.in_place ? "ip" : "op", problem.batch, strides(problem.input), strides(problem.output),
                     *problem.input.distance, *problem.output.distance, fmt::join(problem.input.offsets, "_"),
                     fmt::join(problem.output.offsets, "_"));
}

// An offset only moves a tensor's start, so it leaves the graph as it is.
Graph graph_of(RocfftProblem problem) {
  complete(problem);
  Graph graph;
  const auto transform = problem.real ? (problem.inverse ? irfftn : rfftn) : problem.inverse ? ifftn : fftn;
  write_side(graph, problem,
             transform(read_side(graph, problem), problem.lengths, all_axes, problem.inverse ? "forward" : "backward"));
  return graph;
}

std::vector<std::string> read_rocfft_suite(const std::filesystem::path& path) {
  const Json json = parse_json(read_text(path), path.string());
  std::vector<std::string> tokens;
  const Field problems = Field(json, path.string())["problems"];
  for (const Field& entry : problems.items()) {
    const RocfftProblem problem = problem_in(entry);
    try {
      tokens.push_back(token_of(problem));
    } catch (const InputError& error) {
      entry.reject("{}", error.what());
    }
  }
  if (tokens.empty()) problems.reject("there are none");
  return tokens;
}

}  // namespace tensmith::formats

// Convolutions at batch 1 against oneDNN. Both sides have their weights packed ahead of time.

#include <fmt/core.h>

#include <random>

#include "onednn.h"
#include "parts.h"

namespace bench {
namespace {

using namespace tensmith;

struct Layer {
  int inputs;
  int outputs;
  int side;
  int window = 3;
  int groups = 1;
};

using Tag = dnnl::memory::format_tag;

dnnl::memory laid_out_as(const dnnl::memory::desc& wanted, dnnl::memory given) {
  dnnl::memory result(wanted, cpu_engine());
  dnnl::reorder(given, result).execute(dnnl::stream(cpu_engine()), given, result);
  return result;
}

// The subject's images have `layout`, and those that oneDNN is timed on have `own`.
Contender convolution_peer(const Layer& layer, const Subject& subject, const Tensor& weights, Tag layout, Tag own) {
  const auto describe = [](const dnnl::memory::dims& shape, Tag tag) {
    return dnnl::memory::desc(shape, dnnl::memory::data_type::f32, tag);
  };
  const dnnl::memory::dims in{1, layer.inputs, layer.side, layer.side};
  const dnnl::memory::dims out{1, layer.outputs, layer.side, layer.side};
  const dnnl::memory::dims filters{layer.groups, layer.outputs / layer.groups, layer.inputs / layer.groups,
                                   layer.window, layer.window};
  const dnnl::memory::dims padding(2, layer.window / 2);
  const dnnl::memory::desc plain =
      layer.groups > 1 ? describe(filters, Tag::goihw) : describe({filters.begin() + 1, filters.end()}, Tag::oihw);
  const dnnl::convolution_forward::primitive_desc plan(
      cpu_engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_auto, describe(in, own),
      describe(plain.get_dims(), Tag::any), describe(out, own), {1, 1}, padding, padding);
  const dnnl::memory image(describe(in, layout), cpu_engine(), subject.inputs[0].data());
  dnnl::memory result(describe(out, layout), cpu_engine(), subject.output.data());
  const std::unordered_map<int, dnnl::memory> arguments{
      {DNNL_ARG_SRC, laid_out_as(plan.src_desc(), image)},
      {DNNL_ARG_WEIGHTS, laid_out_as(plan.weights_desc(), {plain, cpu_engine(), weights.data()})},
      {DNNL_ARG_DST, dnnl::memory(plan.dst_desc(), cpu_engine())}};
  const dnnl::stream stream(cpu_engine());
  Contender run =
      repeat([=, convolution = dnnl::convolution_forward(plan)] { convolution.execute(stream, arguments); });
  subject.require_agreement("oneDNN", [&](std::int64_t times) {
    run(times);
    dnnl::memory sums = arguments.at(DNNL_ARG_DST);
    dnnl::reorder(sums, result).execute(stream, sums, result);
  });
  return run;
}

Tensor random_weights(const Layer& layer) {
  const Tensor weights(f32, {layer.outputs, layer.inputs / layer.groups, layer.window, layer.window});
  std::mt19937 random(1);
  std::generate_n(weights.data<float>(), weights.size(), [&] { return std::normal_distribution<float>()(random); });
  return weights;
}

// Unless `nchw`, Tensmith has its channels last, and oneDNN the better of that and its own choice.
double time_layer(const Layer& layer, bool nchw, const Options& options, Score& defaults) {
  const Tensor weights = random_weights(layer);
  const auto layout_for = [&](std::int64_t channels) {
    return nchw ? Layout() : Strides{0, 1, layer.side * channels, channels};
  };
  Graph graph;
  const Traced image = graph.input("x", f32, {1, layer.inputs, layer.side, layer.side}, layout_for(layer.inputs));
  graph.output("y", conv(image, graph.constant(weights), {}, {.mode = Padding::same}, layer.groups),
               layout_for(layer.outputs));
  const Subject subject(graph, options);
  const Tag layout = nchw ? Tag::nchw : Tag::nhwc;
  std::vector<Contender> contenders{subject.untuned, subject.tuned,
                                    convolution_peer(layer, subject, weights, layout, layout)};
  if (!nchw) contenders.push_back(convolution_peer(layer, subject, weights, layout, Tag::any));
  const std::vector<double> us = race(contenders, options.threads);
  const double peer = *std::min_element(us.begin() + 2, us.end());
  defaults.add(us[1] / us[0]);
  fmt::print("{:34}{:10.1f}{:10.1f}{:10.1f}{:10.2f}  {}\n",
             fmt::format("{0}x{0} {1}>{2} at {3}{4}{5}", layer.window, layer.inputs, layer.outputs, layer.side,
                         layer.groups > 1 ? ", depthwise" : "", nchw ? ", NCHW" : ""),
             peer, us[0], us[1], peer / us[1], subject.knobs);
  return peer / us[1];
}

}  // namespace

void bench_convolution(const Options& options, Score& defaults) {
  const Layer first{3, 16, 416};
  const Layer depthwise{144, 144, 56, 3, 144};
  const auto time_group = [&](const std::string& title, const std::vector<Layer>& layers, bool nchw) {
    fmt::print("{:34}{:>10}{:>10}{:>10}{:>10}\n", "convolution, us", "oneDNN", "default", "tuned", "speed-up");
    Score score;
    for (const Layer& layer : layers) score.add(time_layer(layer, nchw, options, defaults));
    score.print(title);
  };
  time_group("3x3 with 64 channels or more",
             {{64, 64, 56}, {128, 128, 28}, {256, 256, 14}, {64, 128, 104}, {96, 80, 35}, {512, 512, 17}}, false);
  time_group("the others", {{256, 64, 56, 1}, first, depthwise}, false);
  time_group("NCHW", {first, depthwise}, true);
}

}  // namespace bench

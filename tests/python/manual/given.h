// What the manual's C++ examples take for granted.
#include <tensmith/tensmith.h>

#include <algorithm>
#include <complex>
#include <iostream>

namespace ts = tensmith;

struct Given {
  Given() { graph.output("y", x + 1); }

  static void blur(std::vector<int>& pixels, std::int64_t tile) { std::ranges::fill(pixels, tile); }

  ts::Graph graph;
  ts::Traced x = graph.input("x", ts::f32, {1000});
  ts::Tensor values{ts::f32, {1000}};
  std::int64_t n = 16;
  std::vector<int> image = std::vector<int>(100);
};

#pragma once

#include <string>
#include <vector>

#include "base/target.h"
#include "codegen/tiling.h"
#include "ir/ir.h"

namespace tensmith::codegen::fft {

// What a kernel transforms. Each point of the batch axes has one line.
struct Lines {
  enum class Kind : std::uint8_t { complex, from_real, to_real };

  Lines(const Body& kernel, const Target& machine);

  // A real line of even length is transformed as a complex one of half that.
  bool is_halved() const { return kind != Kind::complex && n % 2 == 0 && n > 2; }
  std::int64_t complex_length() const { return is_halved() ? n / 2 : n; }
  // Whether the kernel's inputs, or its results, hold such a line.
  bool reads_halved() const { return is_halved() && kind == Kind::from_real; }
  bool writes_halved() const { return is_halved() && kind == Kind::to_real; }
  std::int64_t elements_read() const { return reads_halved() ? n / 2 : body.extent(input_axis); }
  std::int64_t elements_written() const { return writes_halved() ? n / 2 : body.extent(result_axis); }

  // Those of the batch, then the length.
  Shape extents() const;
  // Whether some tensor has its neighbours along `axis` side by side.
  bool runs_along_memory(int axis) const;

  // The lanes of the shortest vector that holds `count` numbers, or else of the longest.
  int lanes_for(std::int64_t count) const;
  // Whether a line's elements lie so far apart, in some tensor, that they all fall into a few sets of the caches.
  bool collides() const;
  // Whether a line's inputs, or its results, go between pairs and vectors of one part, with at most a scale.
  bool moves_pairs(bool reads) const;

  const Body& body;
  const Target& target;
  Kind kind = Kind::complex;
  bool inverse = false;
  DType dtype = f32;  // of a part
  std::int64_t n = 0;

  int input_axis = 0;
  int result_axis = 0;
  std::vector<int> batch_axes;
  int lane_axis = 0;  // the batch axis that suits vectors best; the unit axis if none does

  std::vector<ExprId> operands;  // the parts of an input element
  std::vector<ExprId> results;   // those of a result that are used
  std::vector<ExprId> prologue;
  std::vector<ExprId> epilogue;
};

using Radices = std::vector<int>;
std::int64_t length_of(const Radices& radices);

// How a complex transform is computed, from passes over one length: its own, or that of a convolution.
//
// Without `outer` radices, each lane of a vector works on a line of its own. With them, the lanes share one line, which
// is seen as a matrix: `outer` transforms its columns, and after a transpose `inner` transforms what were its rows.
struct Plan {
  enum class Method : std::uint8_t { direct, rader, bluestein };

  bool shares_lanes() const { return !outer.empty(); }
  std::int64_t length() const { return length_of(outer) * length_of(inner); }
  // "10x10", "wide:8x8", "16/8x8", "bluestein:16/16x8"
  std::string name() const;

  Method method = Method::direct;
  Radices outer;
  Radices inner;
  int registers = 1;  // for a vector: with two, each visit to a row of lines is twice as long
};

// docs/architecture.md describes these.
struct Schedule {
  std::int64_t plan = 0;
  std::int64_t copy_in = 0;
  std::int64_t copy_out = 0;
  std::int64_t derive = 0;
  std::int64_t prefetch = 0;
  std::int64_t stream = 0;
  std::int64_t reorder = 0;
  std::int64_t tasks = 1;
  std::int64_t split = 0;
};

// How many lines are taken at once: one, or as many as fill the lanes.
int lines_at_once(const Lines& lines, const Plan& plan);
Tiling tiling_of(const Lines& lines, const Plan& plan);

ir::Module emit(const Lines& lines, const Plan& plan, const Schedule& schedule);

}  // namespace tensmith::codegen::fft

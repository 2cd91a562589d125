#include "codegen/generator.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "codegen/contraction/generator.h"
#include "codegen/fft/generator.h"
#include "codegen/gpu/generators.h"
#include "codegen/lower.h"
#include "codegen/map_reduce/generator.h"
#include "codegen/scatter.h"
#include "codegen/seams.h"

namespace tensmith::codegen {
namespace {

// On a GPU, a vector times a matrix is a reduction: it has nothing for the threads to share.
bool has_rows(const Body& body) {
  const Expr& sum = *std::ranges::find(body.exprs, Kind::reduce, &Expr::kind);
  return std::ranges::all_of(sum.operands,
                             [&](ExprId id) { return body.volume(set_of(body.parallel) & ~body[id].axes) > 2; });
}

// Descends by changing two knobs at once: many only pay together, such as the sides of a register tile.
std::pair<double, Settings> descend(const Generator& generator, Settings best) {
  const std::vector<Knob>& knobs = generator.knobs();
  double least = generator.estimate(best).value_or(std::numeric_limits<double>::infinity());

  for (Settings before; before != best;) {
    before = best;
    for (std::size_t i = 0; i < knobs.size(); ++i) {
      for (std::size_t j = i; j < knobs.size(); ++j) {
        if (knobs[i].is_set_by_starts || knobs[j].is_set_by_starts) continue;
        Settings candidate = best;
        for (const std::int64_t first : i == j ? Settings{0} : knobs[i].values) {
          for (const std::int64_t second : knobs[j].values) {
            candidate[i] = first;
            candidate[j] = second;
            const std::optional<double> cycles = generator.estimate(candidate);
            if (cycles && *cycles < least) std::tie(best, least) = std::pair{candidate, *cycles};
          }
        }
      }
    }
  }
  return {least, best};
}

}  // namespace

std::vector<Settings> Generator::starts() const {
  Settings first;
  for (const Knob& knob : knobs()) first.push_back(knob.values[0]);
  return {first};
}

std::unique_ptr<Generator> make_generator(const graph::Graph& kernel, const Target& target, int threads) {
  std::optional<Body> body = lower(kernel);
  ensure(body.has_value(), "a kernel does not fit one loop nest");
  if (target.is_gpu()) body = gpu::from_lowest_addresses(std::move(*body));
  if (const std::optional<graph::Graph> copy = before_scatter(kernel))
    return make_scatter_generator(make_generator(*copy, target, threads), *body, target, threads);
  if (target.is_gpu()) {
    const auto make = fft::suits(*body)                              ? gpu::make_fft
                      : contraction::suits(*body) && has_rows(*body) ? gpu::make_contraction
                                                                     : gpu::make_map_reduce;
    return make(std::move(*body), target);
  }
  if (fft::suits(*body)) return fft::make_generator(std::move(*body), target, threads);
  if (contraction::suits(*body)) return contraction::make_generator(std::move(*body), target, threads);
  if (auto stretches = split_at_seams(kernel, *body, target, threads)) return stretches;
  return map_reduce::make_generator(std::move(*body), target, threads);
}

Settings default_settings(const Generator& generator) {
  std::vector<std::pair<double, Settings>> found;
  for (const Settings& start : generator.starts()) found.push_back(descend(generator, start));
  return std::ranges::min(found).second;
}

}  // namespace tensmith::codegen

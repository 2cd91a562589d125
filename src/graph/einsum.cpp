#include "tensmith/einsum.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/shape.h"
#include "graph/primitives.h"
#include "graph/promotion.h"

namespace tensmith {
namespace {

// A letter; or, for an axis that "..." stands for, its negative position among those.
using Labels = std::vector<int>;

// No label comes twice.
struct Labelled {
  Traced tensor;
  Labels labels;
};

bool has_label(const Labels& labels, int label) { return std::ranges::contains(labels, label); }
int axis_labelled(const Labels& labels, int label) {
  return static_cast<int>(std::ranges::find(labels, label) - labels.begin());
}

Labels joined(Labels first, const Labels& second) {
  for (const int label : second) {
    if (!has_label(first, label)) first.push_back(label);
  }
  return first;
}

Labels labels_where(Labels labels, const auto& keep) {
  std::erase_if(labels, [&](int label) { return !keep(label); });
  return labels;
}

// With one axis for each group. A label that x lacks counts as an extent of 1.
Traced grouped_as(const Labelled& x, const std::vector<Labels>& groups) {
  std::vector<int> order;
  Shape shape;
  for (const Labels& group : groups) {
    shape.push_back(1);
    for (const int label : group) {
      if (has_label(x.labels, label))
        shape.back() *= x.tensor.shape()[order.emplace_back(axis_labelled(x.labels, label))];
    }
  }
  return reshape(transpose(x.tensor, order), shape);
}

std::vector<Labels> one_by_one(const Labels& labels, const std::vector<Labels>& then = {}) {
  std::vector<Labels> groups;
  for (const int label : labels) groups.push_back({label});
  groups.append_range(then);
  return groups;
}

Labelled summed_to(const Labelled& x, const Labels& needed) {
  std::vector<int> axes;
  for (const int label : x.labels) {
    if (!has_label(needed, label)) axes.push_back(axis_labelled(x.labels, label));
  }
  if (axes.empty()) return x;
  return {sum(x.tensor, axes, false, x.tensor.dtype()),
          labels_where(x.labels, [&](int label) { return has_label(needed, label); })};
}

// Multiplies along equal labels, and sums over those that are not needed.
Labelled product_of(const Labelled& first, const Labelled& second, const Labels& needed) {
  const Labelled x = summed_to(first, joined(needed, second.labels));
  const Labelled y = summed_to(second, joined(needed, first.labels));
  const Labels batch = labels_where(x.labels, [&](int l) { return has_label(y.labels, l) && has_label(needed, l); });
  const Labels depth = labels_where(x.labels, [&](int l) { return !has_label(needed, l); });
  const Labels rows = labels_where(x.labels, [&](int l) { return !has_label(y.labels, l); });
  const Labels columns = labels_where(y.labels, [&](int l) { return !has_label(x.labels, l); });
  const Labels labels = joined(joined(batch, rows), columns);
  if (depth.empty() || labels == batch) {
    const Labels all = joined(labels, depth);
    return summed_to({grouped_as(x, one_by_one(all)) * grouped_as(y, one_by_one(all)), all}, labels);
  }
  Shape shape;
  for (const int label : labels) {
    const Labelled& owner = has_label(x.labels, label) ? x : y;
    shape.push_back(owner.tensor.shape()[axis_labelled(owner.labels, label)]);
  }
  const Traced product =
      matmul(grouped_as(x, one_by_one(batch, {rows, depth})), grouped_as(y, one_by_one(batch, {depth, columns})));
  return {reshape(product, shape), labels};
}

// What the subscripts say, checked against the operands.
class Equation {
 public:
  Equation(std::string_view subscripts, const std::vector<Traced>& operands) : text_(subscripts) {
    std::string rest(subscripts);
    std::erase(rest, ' ');
    const std::size_t arrow = std::min(rest.find("->"), rest.size());
    const std::string inputs = rest.substr(0, arrow);
    if (std::ranges::count(inputs, ',') + 1 != std::ssize(operands)) {
      refuse(fmt::format("it must have a term for each of {} operands", operands.size()));
    }
    for (std::size_t begin = 0; const Traced& operand : operands) {
      const std::size_t end = std::min(inputs.find(',', begin), inputs.size());
      note(terms_.emplace_back(read_term(inputs.substr(begin, end - begin), operand.ndim())), operand);
      begin = end + 1;
    }
    read_result(arrow == rest.size() ? std::nullopt : std::optional(rest.substr(arrow + 2)), inputs);
  }

  const Labels& result() const { return result_; }

  // A view without repeated labels, which are diagonals, and without axes that broadcast.
  Labelled labelled(std::size_t number, const Traced& operand) const {
    Labels labels;
    Shape shape;
    std::vector<int> destinations;
    for (const int label : terms_[number]) {
      const bool broadcasts = operand.shape()[destinations.size()] != extents_.at(label);
      if (!broadcasts && !has_label(labels, label)) {
        labels.push_back(label);
        shape.push_back(extents_.at(label));
      }
      destinations.push_back(broadcasts ? -1 : axis_labelled(labels, label));
    }
    return {graph::view(operand, shape, graph::coordinates_for(destinations, shape.size())), labels};
  }

  double volume(const Labels& labels) const {
    return std::accumulate(labels.begin(), labels.end(), 1.0,
                           [&](double total, int label) { return total * static_cast<double>(extents_.at(label)); });
  }

  [[noreturn]] void refuse(const std::string& why) const { reject("einsum: \"{}\": {}", text_, why); }

 private:
  Labels read_term(const std::string& term, int rank) const {
    const std::size_t dots = term.find("...");
    Labels labels(term.begin(), term.end());
    if (dots != std::string::npos) labels.erase(labels.begin() + dots, labels.begin() + dots + 3);
    const auto is_letter = [](int c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    if (!std::ranges::all_of(labels, is_letter)) refuse("a term has only letters, and at most one ...");
    const int unnamed = rank - static_cast<int>(labels.size());
    if (unnamed < 0 || (unnamed > 0 && dots == std::string::npos)) {
      refuse(fmt::format("'{}' must name each of {} axes", term, rank));
    }
    for (int i = 1; i <= unnamed; ++i) labels.insert(labels.begin() + dots, -i);
    return labels;
  }

  void note(const Labels& labels, const Traced& operand) {
    for (int axis = 0; axis < operand.ndim(); ++axis) {
      const int label = labels[axis];
      const std::int64_t extent = operand.shape()[axis];
      std::int64_t& known = extents_.try_emplace(label, 1).first->second;
      if (known == 1) known = extent;
      if ((extent != known && extent != 1) || extent != operand.shape()[axis_labelled(labels, label)]) {
        refuse(fmt::format("axis {} of {} does not match the others of its letter", axis, graph::describe(operand)));
      }
    }
  }

  void read_result(const std::optional<std::string>& term, const std::string& inputs) {
    for (const auto& [label, extent] : extents_) {
      if (label < 0 || (!term && std::ranges::count(inputs, label) == 1)) result_.push_back(label);
    }
    if (!term) return;
    result_ = read_term(*term, static_cast<int>(term->size() - std::ranges::count(*term, '.') + result_.size()));
    if (joined({}, result_) != result_ || !std::ranges::all_of(result_, [&](int l) { return extents_.contains(l); })) {
      refuse("each letter of the result must come once, and from an operand");
    }
  }

  std::string_view text_;
  std::vector<Labels> terms_;
  Labels result_;
  std::map<int, std::int64_t> extents_;
};

// An outer product is cheap in itself but makes the later ones dear, so it comes last.
std::vector<int> cheapest_pair(const std::vector<Labelled>& factors, const Equation& equation) {
  std::vector<std::tuple<bool, double, int, int>> costs;
  for (int i = 0; i < std::ssize(factors); ++i) {
    for (int j = i + 1; j < std::ssize(factors); ++j) {
      const Labels all = joined(factors[i].labels, factors[j].labels);
      costs.emplace_back(all.size() == factors[i].labels.size() + factors[j].labels.size(), equation.volume(all), i, j);
    }
  }
  const auto best = std::ranges::min(costs);
  return {std::get<2>(best), std::get<3>(best)};
}

// Replaces the factors at these positions by their product.
void take_step(std::vector<Labelled>& factors, std::vector<int> positions, const Equation& equation) {
  std::ranges::sort(positions);
  if (positions.empty() || positions[0] < 0 || positions.back() >= std::ssize(factors) ||
      std::ranges::adjacent_find(positions) != positions.end()) {
    equation.refuse(fmt::format("the step [{}] must choose among the {} operands that are left",
                                fmt::join(positions, ", "), factors.size()));
  }
  std::optional<Labelled> product;
  for (int taken = 0; const int position : positions) {
    const auto place = factors.begin() + (position - taken++);
    const Labelled next = std::move(*place);
    factors.erase(place);
    Labels needed = equation.result();
    for (const Labelled& factor : factors) needed = joined(needed, factor.labels);
    product = product ? product_of(*product, next, needed) : next;
  }
  factors.push_back(*product);
}

Traced general_product(std::string_view name, const Traced& x, const Traced& y, const AxisPairs& contracted,
                       const AxisPairs& batch) {
  const auto paired = [&](const Traced& operand, int side) {
    std::vector<int> axes = batch[side];
    axes.append_range(contracted[side]);
    return graph::resolve_axes(name, operand, axes, operand.ndim());
  };
  const std::vector<int> left = paired(x, 0);
  const std::vector<int> right = paired(y, 1);
  const auto extents_match = [&](int i, int j) { return x.shape()[i] == y.shape()[j]; };
  if (batch[0].size() != batch[1].size() || !std::ranges::equal(left, right, extents_match)) {
    reject("{}: cannot pair the axes [{}] of {} with the axes [{}] of {}", name, fmt::join(left, ", "),
           graph::describe(x), fmt::join(right, ", "), graph::describe(y));
  }
  const DType dtype = graph::promote(x.dtype(), y.dtype());
  Labelled first{astype(x, graph::working_dtype(dtype)), Labels(x.ndim())};
  Labelled second{astype(y, graph::working_dtype(dtype)), Labels(y.ndim())};
  std::iota(first.labels.begin(), first.labels.end(), 0);
  std::iota(second.labels.begin(), second.labels.end(), x.ndim());
  for (std::size_t i = 0; i < left.size(); ++i) second.labels[right[i]] = left[i];
  const Labels result =
      joined({left.begin(), left.begin() + std::ssize(batch[0])},
             labels_where(joined(first.labels, second.labels), [&](int l) { return !has_label(left, l); }));
  return astype(grouped_as(product_of(first, second, result), one_by_one(result)), dtype);
}

}  // namespace

Traced einsum(std::string_view subscripts, const std::vector<Traced>& operands,
              const std::vector<std::vector<int>>& path) {
  // Choosing the order of the products takes cubic time.
  constexpr std::size_t most_operands = 256;
  if (operands.size() > most_operands)
    reject("einsum: there are {} operands, and the limit is {}; split it up", operands.size(), most_operands);
  const Equation equation(subscripts, operands);
  const DType dtype = graph::common_dtype(std::vector<Operand>(operands.begin(), operands.end()));
  std::vector<Labelled> factors;
  for (const Traced& operand : operands) {
    factors.push_back(equation.labelled(factors.size(), astype(astype(operand, dtype), graph::working_dtype(dtype))));
  }
  for (const std::vector<int>& step : path) take_step(factors, step, equation);
  if (!path.empty() && factors.size() > 1) equation.refuse(fmt::format("the path leaves {} operands", factors.size()));
  while (factors.size() > 1) take_step(factors, cheapest_pair(factors, equation), equation);
  return astype(grouped_as(summed_to(factors[0], equation.result()), one_by_one(equation.result())), dtype);
}

Traced dot_general(const Traced& x, const Traced& y, const AxisPairs& contracted, const AxisPairs& batch) {
  return general_product("dot_general", x, y, contracted, batch);
}

Traced tensordot(const Traced& x, const Traced& y, const AxisPairs& axes) {
  return general_product("tensordot", x, y, axes, {});
}

Traced tensordot(const Traced& x, const Traced& y, int axes) {
  if (axes < 0 || axes > std::min(x.ndim(), y.ndim())) {
    reject("tensordot: cannot contract {} axes of {} and {}", axes, graph::describe(x), graph::describe(y));
  }
  AxisPairs pairs{std::vector<int>(axes), std::vector<int>(axes)};
  std::iota(pairs[0].begin(), pairs[0].end(), -axes);
  std::iota(pairs[1].begin(), pairs[1].end(), 0);
  return tensordot(x, y, pairs);
}

}  // namespace tensmith

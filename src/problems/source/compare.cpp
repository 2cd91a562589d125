#include "problems/source/compare.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "graph/element.h"

namespace tensmith::problems {
namespace {

// A kernel may leave any byte in a boolean.
DType storage_of(DType dtype) { return dtype == boolean ? u8 : dtype; }

template <typename Element>
Element element_at(std::string_view bytes, std::size_t at) {
  Element element;
  std::memcpy(static_cast<void*>(&element), bytes.data() + at, sizeof element);
  return element;
}

double number_at(DType dtype, std::string_view bytes, std::size_t at) {
  return graph::with_type(storage_of(dtype), [&]<typename Element>(Element) {
    return static_cast<double>(element_at<Element>(bytes, at));
  });
}

// Exact for integers that a double would round to one value.
template <typename Element>
double distance_between(Element a, Element b) {
  if constexpr (std::is_integral_v<Element>) {
    return static_cast<double>(static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b)));
  } else {
    const auto x = static_cast<double>(a);
    const auto y = static_cast<double>(b);
    return x == y || (std::isnan(x) && std::isnan(y)) ? 0 : std::abs(x - y);
  }
}

bool is_untouched(const Slot& slot, std::string_view bytes, std::size_t at) {
  const std::string_view element = bytes.substr(at, size_of(slot.dtype));
  return slot.role == Role::out ? element.find_first_not_of(slot.poison()) == std::string_view::npos
                                : element == slot.initial.substr(at, element.size());
}

// The median, since a few huge elements must not excuse errors in all the rest.
double typical_magnitude(const Slot& slot) {
  const std::size_t width = size_of(slot.dtype);
  const std::size_t step = (slot.bytes() / width / 10'000 | 1) * width;
  std::vector<double> magnitudes;
  for (std::size_t at = 0; at < slot.bytes(); at += step) {
    const double magnitude = std::abs(number_at(slot.dtype, *slot.expected, at));
    if (magnitude > 0 && std::isfinite(magnitude) && !is_untouched(slot, *slot.expected, at))
      magnitudes.push_back(magnitude);
  }
  if (magnitudes.empty()) return 0;
  const auto middle = magnitudes.begin() + (std::ssize(magnitudes) - 1) / 2;
  std::ranges::nth_element(magnitudes, middle);
  return *middle;
}

std::string describe_difference(const Slot& slot, std::string_view actual, std::size_t at) {
  Shape index = slot.shape;
  auto rest = static_cast<std::int64_t>(at / size_of(slot.dtype));
  for (std::size_t axis = index.size(); axis-- > 0; rest /= slot.shape[axis]) index[axis] = rest % slot.shape[axis];
  const std::string name = fmt::format("{}[{}]", slot.name, fmt::join(index, ", "));
  const auto text_in = [&](std::string_view bytes) {
    std::uint64_t element = 0;
    std::memcpy(&element, &bytes[at], size_of(slot.dtype));
    return graph::format_element(storage_of(slot.dtype), &element);
  };
  if (slot.role == Role::out && is_untouched(slot, actual, at)) {
    return fmt::format("{} should be {}, but was not written, or was made from memory that nothing wrote", name,
                       text_in(*slot.expected));
  }
  if (slot.role == Role::out && is_untouched(slot, *slot.expected, at)) {
    return fmt::format("{} is {}, but the reference leaves it unwritten", name, text_in(actual));
  }
  return fmt::format("{} is {}, not {} (atol {:.3g}, rtol {:.3g})", name, text_in(actual), text_in(*slot.expected),
                     slot.absolute, slot.relative);
}

}  // namespace

void set_tolerance(Slot& slot, const Tolerance& tolerance) {
  const DType dtype = slot.dtype;
  slot.relative = tolerance.relative.value_or(dtype == f64 ? 1e-10 : dtype == f32 ? 1e-4 : is_float(dtype) ? 2e-2 : 0);
  slot.absolute = tolerance.absolute ? *tolerance.absolute : slot.relative * typical_magnitude(slot);
  slot.total = tolerance.total;
}

bool can_tell(const Slot& slot) {
  for (std::size_t at = 0; at < slot.bytes(); at += size_of(slot.dtype)) {
    if (std::abs(number_at(slot.dtype, *slot.expected, at)) > 0 && !is_untouched(slot, *slot.expected, at)) return true;
  }
  return false;
}

std::optional<std::string> find_difference(const Slot& slot, std::string_view actual) {
  const std::string_view expected = *slot.expected;
  if (actual == expected) return std::nullopt;
  return graph::with_type(storage_of(slot.dtype), [&]<typename Element>(Element) -> std::optional<std::string> {
    double total = 0;
    for (std::size_t at = 0; at < actual.size(); at += sizeof(Element)) {
      const auto wanted = element_at<Element>(expected, at);
      const double distance = distance_between(element_at<Element>(actual, at), wanted);
      const double allowed = slot.absolute + slot.relative * std::abs(static_cast<double>(wanted));
      if (distance != 0 && !(distance <= allowed && std::isfinite(distance)))
        return describe_difference(slot, actual, at);
      total += distance;
    }
    if (total <= slot.total.value_or(INFINITY)) return std::nullopt;
    return fmt::format("the differences in {} add up to {:.3g}, which is more than {:.3g}", slot.name, total,
                       *slot.total);
  });
}

}  // namespace tensmith::problems

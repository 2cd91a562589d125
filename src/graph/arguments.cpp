#include "graph/arguments.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "graph/promotion.h"

namespace tensmith::graph {
namespace {

using List = Argument::List;
using PadWidths = std::vector<std::array<std::int64_t, 2>>;

std::string_view first_spelling(std::string_view names) { return names.substr(0, names.find('|')); }

// Reads an argument as a T. `expected` is what an error calls that.
template <typename T>
struct As {
  static constexpr std::string_view expected = std::is_same_v<T, Traced>   ? "a tensor"
                                               : std::is_same_v<T, Scalar> ? "a number"
                                               : std::is_same_v<T, DType>  ? "a dtype, such as f32"
                                                                           : "a string";
  static std::optional<T> read(const Argument& argument) {
    const auto* value =
        std::get_if<std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>>(&argument.value);
    return value != nullptr ? std::optional<T>(*value) : std::nullopt;
  }
};

template <typename T>
  requires std::is_arithmetic_v<T>
struct As<T> {
  static constexpr std::string_view expected = std::is_same_v<T, bool> ? "True or False"
                                               : std::is_integral_v<T> ? "an integer"
                                                                       : "a number";
  static std::optional<T> read(const Argument& argument) {
    const auto number = As<Scalar>::read(argument);
    if (!number || number->imaginary) return std::nullopt;
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      if (!is_integer(natural_dtype(*number)) || !fits(*number, dtype_of<T>())) return std::nullopt;
    }
    return std::visit([](auto value) { return static_cast<T>(value); }, number->value);
  }
};

template <typename T>
struct As<std::optional<T>> {
  static constexpr std::string_view expected = As<T>::expected;
  static std::optional<std::optional<T>> read(const Argument& argument) {
    if (std::holds_alternative<None>(argument.value)) return std::make_optional(std::optional<T>());
    const auto value = As<T>::read(argument);
    return value ? std::optional<std::optional<T>>(std::in_place, value) : std::nullopt;
  }
};

// Anything but a tensor also stands for the list of just that.
template <typename T>
struct As<std::vector<T>> {
  static constexpr std::string_view expected = std::is_same_v<T, Traced> ? "a list of tensors"
                                               : std::is_same_v<T, Subscript>
                                                   ? "integers, slices, None, ... or a tensor"
                                               : std::is_integral_v<T> ? "an integer or a list of integers"
                                                                       : "a list of numbers";
  static std::optional<std::vector<T>> read(const Argument& argument) {
    const auto* list = std::get_if<List>(&argument.value);
    if (list == nullptr && std::is_same_v<T, Traced>) return std::nullopt;
    std::vector<T> values;
    for (const Argument& item : list != nullptr ? std::span(*list) : std::span(&argument, 1)) {
      auto value = As<T>::read(item);
      if (!value) return std::nullopt;
      values.push_back(std::move(*value));
    }
    return values;
  }
};

template <>
struct As<Argument> {
  static constexpr std::string_view expected = "anything";
  static std::optional<Argument> read(const Argument& argument) { return argument; }
};

template <>
struct As<Operand> {
  static constexpr std::string_view expected = "a tensor or a number";
  static std::optional<Operand> read(const Argument& argument) {
    if (const auto number = As<Scalar>::read(argument)) return *number;
    return As<Traced>::read(argument);
  }
};

template <>
struct As<Axes> {
  static constexpr std::string_view expected = "an axis, a list of axes or None";
  static std::optional<Axes> read(const Argument& argument) {
    if (std::holds_alternative<None>(argument.value)) return Axes(all_axes);
    const auto axes = As<std::vector<int>>::read(argument);
    return axes ? std::optional(Axes(*axes)) : std::nullopt;
  }
};

template <>
struct As<Subscript> {
  static std::optional<Subscript> read(const Argument& argument) {
    if (std::holds_alternative<None>(argument.value)) return NewAxis{};
    if (std::holds_alternative<Ellipsis>(argument.value)) return Ellipsis{};
    if (const auto range = As<Slice>::read(argument)) return *range;
    if (const auto tensor = As<Traced>::read(argument)) return *tensor;
    return As<std::int64_t>::read(argument);
  }
};

template <>
struct As<PadWidths> {
  static constexpr std::string_view expected = "a width, a (before, after) pair, or a pair for each axis";
  static std::optional<PadWidths> read(const Argument& argument) {
    const auto pair = As<Shape>::read(argument);
    const auto pairs = pair ? std::vector<Shape>{*pair} : As<std::vector<Shape>>::read(argument);
    if (!pairs) return std::nullopt;
    PadWidths widths;
    for (const Shape& sides : *pairs) {
      if (sides.empty() || sides.size() > 2) return std::nullopt;
      widths.push_back({sides.front(), sides.back()});
    }
    return widths;
  }
};

}  // namespace

std::string describe_argument(const Argument& argument) {
  if (const auto operand = As<Operand>::read(argument)) return describe(*operand);
  if (const auto text = As<std::string_view>::read(argument)) return fmt::format("\"{}\"", *text);
  if (const auto dtype = As<DType>::read(argument)) return std::string(name_of(*dtype));
  if (const auto* list = std::get_if<List>(&argument.value)) {
    std::vector<std::string> items;
    for (const Argument& item : *list) items.push_back(describe_argument(item));
    return fmt::format("[{}]", fmt::join(items, ", "));
  }
  return std::holds_alternative<None>(argument.value) ? "None" : As<Slice>::read(argument) ? "a slice" : "...";
}

BoundArguments::BoundArguments(std::string_view function, const std::vector<Parameter>& parameters, Arguments arguments)
    : function_(function) {
  std::size_t most_positional = parameters.size();
  std::vector<std::optional<Argument>> fallbacks;
  std::vector<std::string_view> signature;
  for (const Parameter& parameter : parameters) {
    signature.push_back(first_spelling(parameter.names));
    if (parameter.names.size() > 1 && parameter.names[0] == '*' && arguments.positional.size() >= names_.size()) {
      List rest(arguments.positional.begin() + std::ssize(names_), arguments.positional.end());
      arguments.positional.resize(names_.size());
      arguments.positional.push_back({std::move(rest)});
    }
    if (parameter.names == "*") {
      most_positional = names_.size();
    } else {
      names_.push_back(parameter.names);
      fallbacks.push_back(parameter.fallback);
    }
  }
  const auto refuse = [&](const std::string& what) {
    reject("{}: {}. Call it as {}({})", function, what, function, fmt::join(signature, ", "));
  };
  if (arguments.positional.size() > most_positional) {
    refuse(fmt::format("{} positional arguments are too many", arguments.positional.size()));
  }
  values_.resize(names_.size());
  std::ranges::move(arguments.positional, values_.begin());
  for (auto& [name, value] : arguments.keywords) {
    const std::size_t position = position_of(name);
    if (position == names_.size()) refuse(fmt::format("there is no argument '{}'", name));
    if (values_[position]) refuse(fmt::format("'{}' is given twice", name));
    values_[position] = std::move(value);
  }
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (!values_[i]) values_[i] = std::move(fallbacks[i]);
    if (!values_[i]) refuse(fmt::format("'{}' is missing", first_spelling(names_[i])));
  }
}

std::size_t BoundArguments::position_of(std::string_view name) const {
  const std::string wanted = fmt::format("|{}|", name);
  const auto spells = [&](std::string_view names) { return fmt::format("|{}|", names).contains(wanted); };
  return std::ranges::find_if(names_, spells) - names_.begin();
}

template <typename T>
T BoundArguments::get(std::size_t position) const {
  const Argument& argument = *values_.at(position);
  std::optional<T> value = As<T>::read(argument);
  if (!value) {
    reject("{}: '{}' must be {}, not {}", function_, first_spelling(names_[position]), As<T>::expected,
           describe_argument(argument));
  }
  return std::move(*value);
}

template Argument BoundArguments::get(std::size_t) const;
template bool BoundArguments::get(std::size_t) const;
template int BoundArguments::get(std::size_t) const;
template double BoundArguments::get(std::size_t) const;
template Scalar BoundArguments::get(std::size_t) const;
template std::string_view BoundArguments::get(std::size_t) const;
template DType BoundArguments::get(std::size_t) const;
template Traced BoundArguments::get(std::size_t) const;
template Operand BoundArguments::get(std::size_t) const;
template Axes BoundArguments::get(std::size_t) const;
template Shape BoundArguments::get(std::size_t) const;
template std::vector<int> BoundArguments::get(std::size_t) const;
template std::vector<std::vector<int>> BoundArguments::get(std::size_t) const;
template std::vector<Traced> BoundArguments::get(std::size_t) const;
template std::vector<Subscript> BoundArguments::get(std::size_t) const;
template PadWidths BoundArguments::get(std::size_t) const;
template std::optional<int> BoundArguments::get(std::size_t) const;
template std::int64_t BoundArguments::get(std::size_t) const;
template std::optional<std::int64_t> BoundArguments::get(std::size_t) const;
template std::optional<Scalar> BoundArguments::get(std::size_t) const;
template std::optional<DType> BoundArguments::get(std::size_t) const;
template std::optional<Traced> BoundArguments::get(std::size_t) const;
template std::optional<Operand> BoundArguments::get(std::size_t) const;
template std::optional<Shape> BoundArguments::get(std::size_t) const;
template std::optional<std::vector<double>> BoundArguments::get(std::size_t) const;

}  // namespace tensmith::graph

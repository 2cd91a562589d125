#include "formats/onnx/sizes.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "base/error.h"
#include "formats/onnx.h"

namespace tensmith::formats::onnx {
namespace {

// "128", or "1x3x224x224".
Shape sizes_in(const std::string& name, std::string_view text) {
  Shape sizes;
  for (const char* next = text.begin();; ++next) {
    const auto [end, error] = std::from_chars(next, text.end(), sizes.emplace_back());
    next = end;
    if (error != std::errc() || sizes.back() < 0 || (next != text.end() && *next != 'x')) {
      reject("{}={}: write a size as 128, and an input's shape as 1x3x224x224", name, text);
    }
    if (next == text.end()) return sizes;
  }
}

std::string describe_input(const ValueInfo& input) {
  std::vector<std::string> extents;
  for (const Extent& extent : input.shape.value_or(std::vector<Extent>{"..."})) {
    extents.push_back(std::visit([](auto size) { return fmt::to_string(size); }, extent));
    if (extents.back().empty()) extents.back() = "?";
  }
  return fmt::format("{}[{}]", input.name, fmt::join(extents, ", "));
}

class Sizes {
 public:
  explicit Sizes(const std::vector<ValueInfo>& declared) : declared_(declared) {
    for (const ValueInfo& input : declared) {
      for (const Extent& extent : input.shape.value_or(std::vector<Extent>{})) {
        const auto* name = std::get_if<std::string_view>(&extent);
        if (name != nullptr && !name->empty()) symbols_.insert(*name);
      }
    }
  }

  void set(const std::string& name, const Shape& sizes) {
    const auto input = std::ranges::find(declared_, name, &ValueInfo::name);
    if (symbols_.contains(name) && sizes.size() == 1) {
      chosen_[*symbols_.find(name)] = sizes[0];
    } else if (input != declared_.end()) {
      fit(*input, sizes);
    } else {
      reject("there is no size or input called '{}' to set; the inputs are {}", name, describe_inputs());
    }
  }

  // Exporters give one name to sizes that differ, so a shape need agree only with what is fixed or was set.
  void fit(const ValueInfo& input, const Shape& shape) {
    bool fits = whole_.try_emplace(input.name, shape).first->second == shape;
    fits &= !input.shape || input.shape->size() == shape.size();
    for (std::size_t axis = 0; fits && input.shape && axis < shape.size(); ++axis) {
      const Extent& extent = (*input.shape)[axis];
      fits = size_in(extent, chosen_).value_or(shape[axis]) == shape[axis];
      if (const auto* name = std::get_if<std::string_view>(&extent); name != nullptr && !name->empty()) {
        seen_.emplace(*name, shape[axis]);
      }
    }
    if (!fits) {
      reject("the shape [{}] does not fit the input {}{}", fmt::join(shape, ", "), describe_input(input),
             chosen_.empty() ? "" : " with the sizes that are set");
    }
  }

  std::vector<Shape> shapes() const {
    std::vector<Shape> all;
    std::set<std::string> open;
    for (const ValueInfo& input : declared_) {
      all.push_back(whole_.contains(input.name) ? whole_.at(input.name) : shape_of(input, open));
    }
    if (open.empty()) return all;
    throw NeedsInputs(fmt::format("the inputs are {}. Give them, or set their sizes after the file's name, as in :{}",
                                  describe_inputs(), fmt::join(open, ",")));
  }

 private:
  using Known = std::map<std::string_view, std::int64_t>;

  static std::optional<std::int64_t> size_in(const Extent& extent, const Known& known) {
    if (const auto* size = std::get_if<std::int64_t>(&extent)) return *size;
    const auto found = known.find(std::get<std::string_view>(extent));
    return found != known.end() ? std::optional(found->second) : std::nullopt;
  }

  // Adds to `open` an example of each setting that is lacking.
  Shape shape_of(const ValueInfo& input, std::set<std::string>& open) const {
    Shape shape;
    bool lacks_names = !input.shape;
    for (const Extent& extent : input.shape.value_or(std::vector<Extent>{})) {
      const auto size = size_in(extent, chosen_) ? size_in(extent, chosen_) : size_in(extent, seen_);
      shape.push_back(size.value_or(1));
      if (size) continue;
      const std::string_view name = std::get<std::string_view>(extent);
      name.empty() ? void(lacks_names = true) : void(open.insert(fmt::format("{}=1", name)));
    }
    if (lacks_names) open.insert(fmt::format("{}={}", input.name, fmt::join(input.shape ? shape : Shape{1, 1}, "x")));
    return shape;
  }

  std::string describe_inputs() const {
    std::vector<std::string> inputs;
    std::ranges::transform(declared_, std::back_inserter(inputs), describe_input);
    return inputs.empty() ? "none" : fmt::to_string(fmt::join(inputs, ", "));
  }

  const std::vector<ValueInfo>& declared_;
  std::set<std::string_view> symbols_;
  Known chosen_;  // by the settings
  Known seen_;    // in a whole shape
  std::map<std::string_view, Shape> whole_;
};

}  // namespace

std::vector<Shape> input_shapes(const std::vector<ValueInfo>& declared, const Overrides& settings,
                                const std::map<std::string, Tensor>& given) {
  Sizes sizes(declared);
  for (const auto& [name, text] : settings) sizes.set(name, sizes_in(name, text));
  for (const ValueInfo& input : declared) {
    if (const auto found = given.find(std::string(input.name)); found != given.end()) {
      sizes.fit(input, found->second.shape());
    }
  }
  return sizes.shapes();
}

}  // namespace tensmith::formats::onnx

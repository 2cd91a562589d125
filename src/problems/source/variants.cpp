#include "problems/source/variants.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "base/bytes.h"
#include "base/files.h"
#include "base/hash.h"
#include "problems/source/host.h"
#include "problems/source/usable_macros.h"

namespace tensmith::problems {
namespace {

namespace fs = std::filesystem;

std::string product_of(const std::vector<Expression>& factors) {
  std::string product;
  for (const Expression& factor : factors) product += fmt::format("{}({})", product.empty() ? "" : " * ", factor.text);
  return product.empty() ? "1" : product;
}

}  // namespace

// Knobs travel as JSON, which holds only UTF-8.
space::Knobs knobs_for_worker(const WorkOrder& order) {
  std::string digits;
  for (const unsigned char byte : pack(order)) digits += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  return {{"order", digits}};
}

WorkOrder order_from(const space::Knobs& knobs) {
  const auto& digits = std::get<std::string>(knobs.at(0).value);
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    unsigned char byte = 0;
    std::from_chars(&digits[at], &digits[at + 2], byte, 16);
    bytes += static_cast<char>(byte);
  }
  std::string_view packed = bytes;
  return unpack<WorkOrder>(packed);
}

Variants::Variants(const SourceKernel& kernel, Code code, const space::NamedSpace& named,
                   std::function<void(const Configuration&, Variant&)> adjust)
    : code_(std::move(code)),
      folder_(kernel.folder),
      named_(named),
      adjust_(std::move(adjust)),
      function_(named.space, space::formula_of(code_.function), named.derived),
      grid_(parse_all(code_.grid)),
      block_(parse_all(code_.block)),
      shared_bytes_(parse_all({code_.shared_bytes}).front()),
      shared_formula_(code_.shared_bytes.text) {
  const space::Place place = space::formula_of(code_.function).place;
  if (code_.function.text.empty()) reject("the kernel's function has no name");
  if (std::max(grid_.size(), block_.size()) > 3) space::reject_at(place, "a grid or a block has at most three extents");
  if (!runs_on_host(code_.language) && (grid_.empty() || block_.empty())) {
    space::reject_at(place, "{} needs a grid and a block", code_.function.text);
  }
  for (const Expression& flag : code_.flags) flags_.emplace_back(named.space, space::formula_of(flag), named.derived);
  for (const KernelArgument& argument : kernel.arguments) {
    const Slot& slot = slots_.emplace_back(slot_for(argument, named));
    Passed& passed = passed_.emplace_back();
    if (slot.role == Role::local) {
      passed.local_shape = parse_all(argument.shape);
      shared_formula_ += fmt::format(" + {} * {}", size_of(slot.dtype), product_of(argument.shape));
    } else if (slot.role == Role::value && argument.contents.data) {
      passed.bytes = make_contents(argument.contents, slot, {}, 0);
      if (runs_on_host(code_.language) && std::ssize(passed.bytes) != size_of(slot.dtype)) {
        reject("argument '{}': a C or C++ function takes only single numbers by value", slot.name);
      }
    } else if (slot.role == Role::value) {
      passed.value = parse_all({*argument.contents.formula}).front();
    }
  }
  if (code_.text.empty() && !adjust_) code_.text = read_text(folder_ / code_.file);
  const std::string text =
      adjust_ ? variant_for(named.complete(named.space.knobs_of(named.default_config()))).text : code_.text;
  includes_ = find_includes(text, possible_words(), {folder_, (folder_ / code_.file).parent_path()});
}

std::vector<space::Syntax> Variants::parse_all(const std::vector<Expression>& expressions) const {
  std::vector<space::Syntax> parsed;
  for (const Expression& expression : expressions) {
    parsed.push_back(space::parse_over(named_.space, space::formula_of(expression), named_.derived));
  }
  return parsed;
}

Variant Variants::variant_for(const space::Knobs& names) const {
  Variant variant{.text = code_.text, .shared_bytes = evaluate_count(shared_bytes_, names)};
  for (const auto& [name, value] : names) {
    if (space::find(named_.sizes, name) == nullptr) variant.macros.emplace_back(name, space::plain_text(value));
  }
  for (std::size_t axis = 0; axis < grid_.size(); ++axis) variant.grid.at(axis) = evaluate_count(grid_[axis], names);
  for (std::size_t axis = 0; axis < block_.size(); ++axis) variant.block.at(axis) = evaluate_count(block_[axis], names);
  if (adjust_) adjust_(Configuration(names), variant);
  return variant;
}

// Macros go in the text, not in flags, since OpenCL's flags cannot hold a space.
std::string Variants::full_text(const Variant& variant, const std::string& function,
                                const std::vector<std::string>& flags) const {
  // Some drivers keep what they compiled, by the text alone.
  std::string text = fmt::format("/* {} */\n", includes_.digest);
  // Variants that differ only in their launch then have one text, which such a driver compiles once.
  const bool prunes = code_.language == Language::opencl;
  for (const auto& [name, value] :
       prunes ? usable_macros(fmt::format("{} {}", variant.text, fmt::join(flags, " ")), variant.macros)
              : variant.macros) {
    text += fmt::format("#define {} {}\n", name, value);
  }
  std::string file = code_.file.empty() ? "source" : code_.file.string();
  std::erase_if(file, [](char letter) { return letter == '"' || letter == '\\' || letter == '\n'; });
  text += fmt::format("#line 1 \"{}\"\n{}\n", file, variant.text);
  return runs_on_host(code_.language) ? text + call_through_entry(function, code_.language, slots_) : text;
}

WorkOrder Variants::order_for(const space::Knobs& knobs) const {
  const space::Knobs names = named_.complete(knobs);
  const Variant variant = variant_for(names);
  const std::string function = function_.text(names);
  const bool host = runs_on_host(code_.language);
  const std::string home = (folder_ / code_.file).parent_path().lexically_proximate(folder_);
  WorkOrder order{{"", host ? host_entry : function, {(host ? "-iquote" : "-I") + home}},
                  {variant.grid[0], variant.grid[1], variant.grid[2]},
                  {variant.block[0], variant.block[1], variant.block[2]},
                  variant.shared_bytes};
  for (const space::Interpolation& flag : flags_) {
    order.source.options.append_range(flag.words(names));
  }
  order.source.text = full_text(variant, function, order.source.options);
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& [value, bytes, local_shape] = passed_[i];
    order.values.push_back(value ? element_of(space::evaluate(*value, names), slots_[i].dtype, value->place) : bytes);
    order.local_bytes.push_back(size_of(slots_[i].dtype));
    for (const space::Syntax& extent : local_shape) order.local_bytes.back() *= evaluate_count(extent, names);
  }
  return order;
}

// The flags and the macros' values, with each parameter at each of its values in turn.
std::vector<std::string> Variants::possible_words() const {
  std::set<std::string> words;
  const std::vector<space::Parameter>& parameters = named_.space.parameters();
  const auto add_words = [&](const space::Config& config) {
    const space::Knobs names = named_.complete(named_.space.knobs_of(config));
    for (const auto& [name, value] : names) {
      if (const auto* text = std::get_if<std::string>(&value)) words.insert(*text);
    }
    for (const space::Interpolation& flag : flags_)
      std::ranges::copy(flag.words(names), std::inserter(words, words.end()));
  };
  const space::Config usual = named_.default_config();
  add_words(usual);
  constexpr int most_values = 64;
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    space::Config config = usual;
    for (config[p] = 0; config[p] < std::min<std::int64_t>(std::ssize(parameters[p].values), most_values);
         ++config[p]) {
      try {
        add_words(config);
      } catch (const InputError&) {
        continue;  // The formulas need not work outside the constraints.
      }
    }
  }
  return {words.begin(), words.end()};
}

std::vector<std::filesystem::path> Variants::files() const {
  std::vector<std::filesystem::path> files = includes_.files;
  std::error_code missing;
  if (std::filesystem::is_regular_file(folder_ / code_.file, missing)) files.push_back(folder_ / code_.file);
  return files;
}

std::string Variants::fingerprint() const {
  Hasher hasher;
  hasher.add(code_.language, code_.function.text, code_.text, includes_.digest, shared_formula_);
  for (const auto* list : {&code_.flags, &code_.grid, &code_.block}) hasher.add(product_of(*list));
  for (const auto& [name, syntax] : named_.derived) hasher.add(name, space::digest(syntax));
  for (const Passed& passed : passed_) hasher.add(passed.value ? space::digest(*passed.value) : passed.bytes);
  if (adjust_) hasher.add(pack(order_for(named_.space.knobs_of(named_.default_config()))));
  return hasher.digest();
}

void Variants::require_within(const device::Limits& limits, space::Space& space) const {
  const auto require = [&](const std::string& formula, std::int64_t least, std::int64_t most) {
    const std::string text = fmt::format("{} <= {} <= {}", least, formula, most);
    space::require(space, {text, space::start_of("the device's limit " + text)}, named_.derived);
  };
  require(product_of(code_.block), 1, limits.block_threads);
  const std::array most_in_block{limits.block.x, limits.block.y, limits.block.z};
  const std::array most_in_grid{limits.grid.x, limits.grid.y, limits.grid.z};
  for (std::size_t axis = 0; axis < block_.size(); ++axis) {
    if (most_in_block.at(axis) < limits.block_threads)
      require(product_of({code_.block[axis]}), 1, most_in_block.at(axis));
  }
  for (std::size_t axis = 0; axis < grid_.size(); ++axis)
    require(product_of({code_.grid[axis]}), 1, most_in_grid.at(axis));
  if (shared_formula_ != "0") require("(" + shared_formula_ + ")", 0, limits.shared_bytes);
}

}  // namespace tensmith::problems

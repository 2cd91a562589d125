#include "formats/suite.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "formats/toml.h"

namespace tensmith::formats {
namespace {

// "m=64,n=32", from that text or from a table.
std::string size_settings(const Toml& size) {
  if (!size.is_table()) return size.text();
  std::vector<std::string> settings;
  for (const Toml& member : size.members()) settings.push_back(member.key() + "=" + space::describe(member.value()));
  return fmt::format("{}", fmt::join(settings, ","));
}

// The names of built-ins have no extension.
std::string sized_problem(const Toml& given, const std::filesystem::path& folder, const std::string& sizes) {
  std::string text = given.text();
  const std::size_t colon = text.rfind(':');
  const bool has_settings = colon != std::string::npos && text.find('=', colon) != std::string::npos;
  const std::filesystem::path name = text.substr(0, has_settings ? colon : text.size());
  if (name.empty()) given.reject("name a built-in problem or a file");
  if (name.has_extension()) text = folder / text;
  return sizes.empty() || name.extension() == ".npz" ? text : text + (has_settings ? "," : ":") + sizes;
}

SuiteGroup group_at_size(const Toml& table, const std::filesystem::path& folder, const std::string& sizes) {
  SuiteGroup group{table["name"].text() + (sizes.empty() ? "" : " " + sizes)};
  const Toml& variants = table["variants"];
  for (const Toml& variant : variants.is_table() ? std::span(variants.members()) : variants.items()) {
    const std::string name = variants.is_table() ? variant.key() : variant.text();
    if (std::ranges::contains(group.variants, name, &SuiteVariant::name)) variant.reject("'{}' is listed twice", name);
    group.variants.push_back({name, sized_problem(variant, folder, sizes)});
  }
  if (group.variants.empty()) variants.reject("a group needs at least one variant");
  if (const Toml* reference = table.find("reference")) group.reference = sized_problem(*reference, folder, sizes);
  return group;
}

}  // namespace

std::vector<SuiteGroup> read_suite(const std::filesystem::path& path) {
  const Toml root = read_toml(path);
  root.allow_only({"group"});
  std::vector<SuiteGroup> groups;
  for (const Toml& table : root.items_of("group")) {
    table.allow_only({"name", "variants", "sizes", "reference"});
    if (table.items_of("sizes").empty()) groups.push_back(group_at_size(table, path.parent_path(), ""));
    for (const Toml& size : table.items_of("sizes"))
      groups.push_back(group_at_size(table, path.parent_path(), size_settings(size)));
  }
  if (groups.empty()) root.reject("a suite needs at least one [[group]]");
  return groups;
}

std::vector<SuiteGroup> default_suite() {
  std::vector<SuiteGroup> groups;
  for (const char* name : {"vector_add", "matmul", "conv2d", "softmax", "resize", "upsample", "relu", "reorg"})
    groups.push_back({name, {{name, name}}});
  return groups;
}

}  // namespace tensmith::formats

#include "problems/command/script.h"

#include <algorithm>

namespace tensmith::problems {

CommandScript::CommandScript(const CommandJob& job, const space::NamedSpace& named, PatchTexts texts)
    : named_(named), texts_(std::move(texts)), run_(parse(job.run)), check_(parse(job.check)) {
  for (const CommandJob::Step& step : job.build) build_.push_back(parse(step));
  for (const auto& [name, text] : job.environment) {
    if (name.empty() || name.contains('=')) {
      space::reject_at(space::formula_of(text).place, "'{}' cannot be the name of a variable", name);
    }
    environment_.emplace_back(name, parse(text));
  }
  for (const LinePatch& patch : job.patches) {
    try {
      add_patch(patch, job.folder);
    } catch (const InputError& error) {
      space::reject_at(space::formula_of(patch.text).place, "{}", error.what());
    }
    if (!texts_) patches_.back().text = parse(patch.text);
  }
}

space::Interpolation CommandScript::parse(const Expression& text) const {
  return {named_.space, space::formula_of(text), named_.derived};
}

CommandScript::Step CommandScript::parse(const CommandJob::Step& words) const {
  Step step;
  for (const Expression& word : words) step.push_back(parse(word));
  return step;
}

void CommandScript::add_patch(const LinePatch& patch, const std::filesystem::path& folder) {
  const formats::EditedFile file = formats::read_for_editing(folder / patch.file);
  if (const std::int64_t lines = formats::count_lines(file.text); patch.line < 1 || patch.line > lines) {
    reject("{} has no line {}; it has {}", patch.file.string(), patch.line, lines);
  }
  const std::size_t source = std::ranges::find(sources_, file.path, &formats::EditedFile::path) - sources_.begin();
  if (source == sources_.size()) sources_.push_back(file);
  const auto replaces_it = [&](const Patch& other) {
    return other.source == source && other.line == patch.line && !other.insert;
  };
  if (!patch.insert && std::ranges::any_of(patches_, replaces_it)) {
    reject("line {} of {} is replaced twice; one patch may use several parameters", patch.line, patch.file.string());
  }
  patches_.push_back({source, patch.line, patch.insert});
}

CommandOrder CommandScript::order_for(const space::Knobs& knobs) const {
  const space::Knobs names = named_.complete(knobs);
  const auto words_of = [&](const Step& step) {
    CommandOrder::Words words;
    for (const space::Interpolation& word : step) words.append_range(word.words(names));
    return words;
  };
  CommandOrder order{.run = words_of(run_), .check = words_of(check_)};
  std::ranges::transform(build_, std::back_inserter(order.build), words_of);
  for (const auto& [name, text] : environment_) order.environment.push_back(name + "=" + text.text(names));
  const std::vector<std::string> texts = texts_ ? texts_(knobs) : std::vector<std::string>();
  order.edits.resize(sources_.size());
  for (std::size_t i = 0; i < patches_.size(); ++i) {
    const auto& [source, line, insert, text] = patches_[i];
    order.edits[source].push_back({line, insert, text ? text->text(names) : texts.at(i)});
  }
  return order;
}

}  // namespace tensmith::problems

#include "problems/source/problem.h"

#include <algorithm>

#include "base/cores.h"
#include "base/hash.h"
#include "base/target.h"
#include "problems/named_key.h"
#include "problems/source/host.h"
#include "problems/source/trial_data.h"

namespace tensmith::problems {
namespace {

// Bump it when trials are built or timed in a way that makes old results misleading.
constexpr int source_harness_version = 1;

std::string_view api_of(Language language) {
  return runs_on_host(language) ? "cpu" : language == Language::cuda ? "cuda" : "opencl";
}

bool suits(const Venue& venue, Language language) { return venue.device.starts_with(api_of(language)); }

// Finds the compiler or the device, and enters it in `runnable`.
device::Info locate(Runnable& runnable, const SourceKernel& kernel, const Venue& venue) {
  const Code& code = runnable.variants.code();
  device::Info info{.id = "cpu", .is_cpu = true};
  runnable.recipe = {.language = code.language, .folder = kernel.folder};
  if (runs_on_host(code.language)) {
    info.name = describe(host_target());
    info.driver = compiler_version(code, kernel.folder);
    runnable.recipe.compiler = compiler_command(code, kernel.folder);
    const bool parallel =
        std::ranges::any_of(code.flags, [](const Expression& flag) { return flag.text.contains("openmp"); });
    runnable.recipe.threads = parallel ? resolve_threads(venue.threads) : 0;
  } else {
    info = device::open(suits(venue, code.language) ? venue.device : api_of(code.language))->info();
  }
  runnable.recipe.device = info.id;
  runnable.lock = info.is_cpu ? "cpu" : info.id;
  return info;
}

void add_contents(Hasher& hasher, const Contents& contents) {
  const auto [low, high] = contents.range.value_or(std::pair(0.0, 0.0));
  hasher.add(contents.formula.value_or("").text, low, high);
  if (Tensor copy; contents.data) hasher.add(digest(dense_bytes(*contents.data, copy)));
}

// What the check depends on is kept apart, so that changing it costs none of the trials that passed.
void identify(tuner::Problem& problem, const SourceKernel& kernel, const space::NamedSpace& named,
              const Runnable& subject, const std::optional<Runnable>& reference) {
  Hasher identity;
  Hasher conditions;
  identity.add(subject.variants.fingerprint(), subject.recipe.compiler, problem.objective.name, kernel.maximise);
  conditions.add(problem.checked, reference ? reference->variants.fingerprint() : "");
  for (const KernelArgument& argument : kernel.arguments) {
    const Slot slot = slot_for(argument, named);
    add_contents(identity.add(slot.role, slot.dtype, slot.shape), argument.contents);
    add_contents(conditions, argument.expected.value_or(Contents()));
    const auto& [absolute, relative, total] = argument.tolerance;
    conditions.add(absolute.value_or(-1), relative.value_or(-1), total.value_or(-1));
  }
  problem.key.fingerprint = identity.add(problem.key.fingerprint).digest();
  problem.conditions = conditions.add(space::to_json(problem.space.knobs_of(*problem.default_config))).digest();
}

tuner::Recipe recipe_of(const std::shared_ptr<TrialData>& data, const tuner::Problem& problem) {
  return {.kind = std::string(SourceRecipe::kind),
          .write = [data](const tuner::Recipe::Sink& sink) { data->write(sink); },
          .prepare = [data, problem](const TuneOptions& options) { data->prepare(problem, options); },
          .elaborate = [data](const space::Knobs& knobs) { return knobs_for_worker(data->order_for(knobs)); },
          .review = [data] { data->review(); }};
}

void check_request(const SourceKernel& kernel, const Venue& venue, const std::string& label) {
  const Language language = kernel.code.language;
  if (!venue.device.empty() && !suits(venue, language)) {
    reject("{}: this kernel runs on {}, not on {}", label, api_of(language), venue.device);
  }
  if (kernel.check && std::ranges::none_of(kernel.arguments, is_output, &KernelArgument::role)) {
    reject("{}: no argument is `out` or `inout`, so there is nothing to check; mark one, or turn `check` off", label);
  }
  if (language != Language::opencl && std::ranges::contains(kernel.arguments, Role::local, &KernelArgument::role)) {
    reject("{}: only OpenCL has `local` arguments; CUDA's dynamic shared memory is `shared_bytes`", label);
  }
}

}  // namespace

tuner::Problem source_problem(SourceKernel kernel, const space::NamedSpace& named, const Venue& venue,
                              std::optional<double> timeout_seconds) {
  kernel.folder = std::filesystem::absolute(kernel.folder.empty() ? "." : kernel.folder).lexically_normal() / "";
  store::Key key = named_key(kernel.name.empty() ? kernel.code.function.text : kernel.name, named);
  const std::string label = key.label;
  check_request(kernel, venue, label);
  Runnable subject{Variants(kernel, kernel.code, named, kernel.adjust)};
  std::optional<Runnable> reference;
  if (kernel.reference) reference = {Variants(kernel, *kernel.reference, named)};
  device::Info info;
  try {
    info = locate(subject, kernel, venue);
    if (reference) locate(*reference, kernel, venue);
  } catch (const InputError& absence) {
    return unavailable_problem(label, named, absence.what());
  }

  space::NamedSpace limited = named;
  const bool host = runs_on_host(kernel.code.language);
  if (!host) subject.variants.require_within(info.limits, limited.space);
  key.device = info.name;
  key.threads = subject.recipe.threads;
  key.version = fmt::format("{} ({})", source_harness_version, info.driver);
  tuner::Problem problem{
      .key = key, .space = limited.space, .default_config = limited.default_config(), .device = subject.lock};
  problem.timeout_seconds = timeout_seconds.value_or(problem.timeout_seconds);
  if (!host) problem.least_timeout_seconds = tuner::least_timeout_on_devices;
  if (kernel.score) problem.objective = {tuner::Sampling::unpaired, kernel.maximise, kernel.objective};
  const auto data = std::make_shared<TrialData>(kernel, named, subject, reference);
  problem.checked = data->how_checked();
  identify(problem, kernel, named, subject, reference);
  problem.sources = subject.variants.files();
  if (reference) problem.sources.append_range(reference->variants.files());
  tuner::Recipe recipe = recipe_of(data, problem);
  // A driver for the CPU makes the machine code at the first launch, once it knows the work-group's size.
  recipe.rehearse = !host && info.is_cpu;
  if (kernel.score) {
    recipe.score = [named, score = kernel.score](const space::Knobs& knobs, double nanoseconds) {
      return score(Configuration(named.complete(knobs)), nanoseconds);
    };
  }
  problem.harness = std::move(recipe);
  return problem;
}

tuner::Problem unavailable_problem(const std::string& label, const space::NamedSpace& named, const std::string& cause) {
  const store::Key key{.device = "no device", .threads = 0, .label = label};
  return {.key = key,
          .space = named.space,
          .default_config = named.default_config(),
          .harness = tuner::Recipe{.prepare = [cause](const TuneOptions& /*options*/) { reject("{}", cause); }},
          .checked = "against its reference"};
}

}  // namespace tensmith::problems

#include "formats/results.h"

#include <algorithm>
#include <tuple>

#include "formats/json.h"
#include "store/schema.h"

namespace tensmith::formats {
namespace {

constexpr std::string_view results_mark = R"("tensmith results")";

Json nullable(std::optional<double> value) { return value ? Json(*value) : Json(); }

std::string without_blanks(Json object) {
  for (auto member = object.begin(); member != object.end();) {
    const bool blank = member->is_null() || (member->is_string() && member->get<std::string>().empty());
    member = blank ? object.erase(member) : std::next(member);
  }
  return space::dump(object);
}

std::string line_for(const store::Trial& trial) {
  return without_blanks({{"baseline", nullable(trial.baseline)},
                         {"conditions", trial.conditions},
                         {"config", space::json_of(trial.knobs)},
                         {"cost", nullable(trial.cost)},
                         {"created", trial.created},
                         {"message", trial.message},
                         {"run", trial.run},
                         {"seconds", nullable(trial.seconds)},
                         {"status", store::name_of(trial.status)},
                         {"value", nullable(trial.value)}});
}

std::string line_for(const store::Winner& winner) {
  return without_blanks({{"config", space::json_of(winner.knobs)},
                         {"default_value", nullable(winner.default_value)},
                         {"objective", winner.objective},
                         {"value", winner.value}});
}

std::string line_for(const store::Run& run) {
  return without_blanks({{"id", run.id}, {"notes", space::json_of(run.notes)}});
}

std::string lines_for(const auto& items) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "[\n      " : ",\n      ") + line_for(item);
  return text.empty() ? "[]" : text + "\n    ]";
}

std::string text_for(const store::Record& record) {
  const store::Key& key = record.key;
  return fmt::format(R"({{
    "builtin": {},
    "device": {},
    "family": {},
    "fingerprint": {},
    "label": {},
    "runs": {},
    "sizes": {},
    "threads": {},
    "trials": {},
    "version": {},
    "winners": {}
  }})",
                     space::dump(record.builtin), space::dump(key.device), space::dump(key.family),
                     space::dump(key.fingerprint), space::dump(key.label), lines_for(record.runs),
                     space::dump(key.sizes), key.threads, lines_for(record.trials), space::dump(key.version),
                     lines_for(record.winners));
}

std::optional<double> number_if_any(const Field& object, std::string_view key) {
  const std::optional<Field> member = object.find(key);
  return member ? std::optional(member->number()) : std::nullopt;
}

space::Knobs stored_knobs(const Field& object) {
  std::optional<space::Knobs> knobs = space::knobs_of(object.json());
  if (!knobs) object.reject("expected an object of numbers, booleans, strings or arrays");
  return std::move(*knobs);
}

store::Trial stored_trial(const Field& field) {
  const std::optional<store::Status> status = store::status_named(field["status"].text());
  if (!status) field["status"].reject("expected ok, build_failed, crashed, timeout or wrong");
  store::Trial trial{.knobs = stored_knobs(field["config"]),
                     .status = *status,
                     .message = field.text_or("message", ""),
                     .conditions = field.text_or("conditions", ""),
                     .run = field.text_or("run", ""),
                     .seconds = number_if_any(field, "seconds"),
                     .created = field.text_or("created", "")};
  if (status != store::Status::ok) return trial;
  trial.value = field["value"].number();
  trial.baseline = number_if_any(field, "baseline");
  trial.cost = field["cost"].number();
  return trial;
}

store::Record stored_record(const Field& field) {
  const std::int64_t threads = field["threads"].integer();
  if (threads < 0 || threads > INT32_MAX) field["threads"].reject("expected 0 or more threads");
  store::Record record{.key = {.fingerprint = field["fingerprint"].text(),
                               .device = field["device"].text(),
                               .threads = static_cast<int>(threads),
                               .version = field["version"].text(),
                               .family = field["family"].text(),
                               .label = field["label"].text()}};
  record.builtin = field.text_or("builtin", "");
  for (const Field& size : field.items_of("sizes")) record.key.sizes.push_back(size.integer());
  for (const Field& trial : field["trials"].items()) record.trials.push_back(stored_trial(trial));
  for (const Field& run : field.items_of("runs"))
    record.runs.push_back({run.text_or("id", ""), stored_knobs(run["notes"])});
  for (const Field& winner : field["winners"].items()) {
    record.winners.push_back({stored_knobs(winner["config"]), winner["value"].number(),
                              number_if_any(winner, "default_value"), winner.text_or("objective", "")});
  }
  return record;
}

}  // namespace

bool is_results_file(std::string_view text) { return text.contains(results_mark); }

std::vector<store::Record> read_results(std::string_view text, const std::string& source) {
  const Json json = parse_json(text, source);
  const Field root(json, source);
  store::require_known_format(root["version"].integer(), source);
  std::vector<store::Record> records;
  for (const Field& problem : root["problems"].items()) records.push_back(stored_record(problem));
  return records;
}

std::string write_results(std::vector<store::Record> records) {
  std::ranges::sort(records, {}, [](const store::Record& record) {
    const store::Key& key = record.key;
    return std::tie(key.label, key.device, key.threads, key.version, key.fingerprint);
  });
  std::string problems;
  for (const store::Record& record : records) problems += (problems.empty() ? "" : ", ") + text_for(record);
  return fmt::format("{{\n  \"format\": {},\n  \"problems\": [{}],\n  \"version\": {}\n}}\n", results_mark, problems,
                     store::schema_version);
}

}  // namespace tensmith::formats

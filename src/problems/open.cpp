#include "problems/open.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/spelling.h"
#include "formats/autotvm.h"
#include "formats/command_job.h"
#include "formats/json_kind.h"
#include "formats/kernel_job.h"
#include "formats/onnx.h"
#include "formats/recording.h"
#include "formats/rocfft.h"
#include "formats/tsm.h"
#include "graph/tracer.h"
#include "problems/command/problem.h"
#include "problems/macros.h"
#include "problems/pypto.h"
#include "problems/replay.h"
#include "problems/source/problem.h"
#include "problems/source/signature.h"
#include "problems/t1.h"

namespace tensmith::problems {
namespace {

namespace fs = std::filesystem;

// A PROBLEM, taken apart.
struct Request {
  fs::path path;
  formats::Overrides settings;
  Venue venue;
  GivenInputs inputs;
};

Subject subject_of(graph::Graph graph, const Request& request) {
  return {.name = request.path.filename(), .content = std::move(graph)};
}

Subject open_script(const Request& request) {
  return subject_of(graph::finish(formats::read_tsm(request.path, request.settings).graph), request);
}

Subject open_model(const Request& request) {
  formats::OnnxGraph model = formats::read_onnx(request.path, request.settings,
                                                request.inputs ? request.inputs() : std::map<std::string, Tensor>{});
  Subject subject = subject_of(std::move(model.graph), request);
  subject.specialised_on = std::move(model.specialised_on);
  return subject;
}

Subject open_recording(const Request& request) {
  space::Knobs settings;
  for (const auto& [name, value] : request.settings) settings.push_back({name, value});
  return {.content = replay_problem(request.path, settings)};
}

void require_no_device(const Request& request) {
  if (request.venue.device.empty() || request.venue.device == "cpu") return;
  reject("{}: a program chooses its own device; leave out --device", request.path.string());
}

Subject open_job(const Request& request) {
  const formats::Job job = formats::read_job(request.path, request.settings);
  if (job.subject.key() == "command") {
    require_no_device(request);
    return command_subject(formats::command_of(job), job.space);
  }
  const SourceKernel kernel = formats::kernel_of(job);
  Subject subject{.content = source_problem(kernel, job.space, request.venue, job.timeout_seconds)};
  offer_as_macros(subject, kernel, job.space);
  subject.signature = source_signature(kernel, job.space, request.venue, job.timeout_seconds);
  return subject;
}

Subject open_json(const Request& request) {
  const std::string text = read_text(request.path);
  if (formats::is_autotvm_log(text)) return open_recording(request);
  const formats::JsonKind kind = formats::json_kind(text, request.path);
  if (kind == formats::JsonKind::rocfft_suite)
    reject("{}: this is a suite of several problems, and one is needed here", request.path.string());
  if (kind == formats::JsonKind::pypto) {
    require_no_device(request);
    return open_pypto(request.path, request.settings);
  }
  return kind == formats::JsonKind::t1 ? open_t1(request.path, request.settings, request.venue)
                                       : open_recording(request);
}

struct FileKind {
  std::string_view extension;
  Subject (*open)(const Request&);
};

constexpr std::array file_kinds = {
    FileKind{".tsm", open_script},    FileKind{".onnx", open_model}, FileKind{".csv", open_recording},
    FileKind{".tsv", open_recording}, FileKind{".json", open_json},  FileKind{".toml", open_job},
    FileKind{".log", open_recording},
};

bool is_present(const fs::path& path) {
  std::error_code unreachable;
  return fs::exists(path, unreachable);
}

void validate_device(std::string_view device) {
  const std::string_view kind = device.substr(0, device.find(':'));
  const std::string_view number = device.substr(std::min(kind.size() + 1, device.size()));
  const bool numbered = !number.empty() && number.find_first_not_of("0123456789") == std::string_view::npos;
  if (device.empty() || device == "cpu" || ((kind == "opencl" || kind == "cuda") && (kind == device || numbered)))
    return;
  reject("there is no device '{}'; choose cpu, opencl[:N] or cuda[:N]", device);
}

// A file's name may have colons of its own. A comma inside brackets is part of a value.
Request take_apart(std::string_view text, const Venue& venue) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || is_present(text)) return {text, {}, venue};
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char letter : text.substr(colon + 1)) {
    depth += letter == '[' || letter == '(' ? 1 : letter == ']' || letter == ')' ? -1 : 0;
    letter == ',' && depth == 0 ? items.emplace_back() : items.back() += letter;
  }
  Request request{text.substr(0, colon), {}, venue};
  for (const std::string& item : items) {
    const std::size_t sign = item.find('=');
    if (sign == 0 || sign == std::string::npos) reject("{}: write each setting as NAME=VALUE, not '{}'", text, item);
    const std::string name = item.substr(0, sign);
    if (std::ranges::contains(request.settings, name, &formats::Overrides::value_type::first)) {
      reject("{}: '{}' is set twice", text, name);
    }
    request.settings.emplace_back(name, item.substr(sign + 1));
  }
  return request;
}

[[noreturn]] void reject_unknown(const fs::path& path) {
  std::vector<std::string_view> known;
  if (path.has_extension() || is_present(path)) {
    std::ranges::transform(file_kinds, std::back_inserter(known), &FileKind::extension);
    reject("{}: a problem's file name ends in one of {}", path.string(), fmt::join(known, ", "));
  }
  std::ranges::transform(formats::builtins(), std::back_inserter(known), &formats::Builtin::name);
  const std::optional<std::string_view> meant = meant_by(path.native(), known);
  reject("there is no built-in problem or file called '{}'. {}", path.string(),
         meant ? fmt::format("Did you mean {}?", *meant) : "`tensmith list` shows the built-in ones.");
}

Subject open_request(const Request& request) {
  if (const formats::Builtin* builtin = formats::find_builtin(request.path.native())) {
    return subject_of(graph::finish(formats::parse_tsm(builtin->text, request.path, request.settings).graph), request);
  }
  if (formats::is_token(request.path.native()) && !is_present(request.path)) {
    if (!request.settings.empty()) reject("{}: a token takes no settings", request.path.string());
    return subject_of(graph::finish(formats::graph_of(formats::parse_token(request.path.native()))), request);
  }
  const fs::path name = formats::lower_case(request.path.filename());
  const fs::path extension = name.extension() == ".gz" ? name.stem().extension() : name.extension();
  const auto* kind = std::ranges::find(file_kinds, extension.native(), &FileKind::extension);
  if (kind == file_kinds.end()) reject_unknown(request.path);
  Subject subject = kind->open(request);
  subject.file = request.path;
  return subject;
}

}  // namespace

std::vector<std::string> problems_in(const std::string& text) {
  const fs::path path = text;
  const bool is_suite = formats::lower_case(path.extension()) == ".json" && is_present(path) &&
                        formats::json_kind(read_text(path), path) == formats::JsonKind::rocfft_suite;
  return is_suite ? formats::read_rocfft_suite(path) : std::vector{text};
}

Subject open(std::string_view text, const Venue& venue, const GivenInputs& inputs) {
  validate_device(venue.device);
  Request request = take_apart(text, venue);
  request.inputs = inputs;
  Subject subject = open_request(request);
  subject.origin = {std::string(text), names_a_file(text) ? fs::absolute(".").string() : "", venue.device};
  return subject;
}

bool names_a_file(std::string_view text) { return take_apart(text, {}).path.has_extension(); }

}  // namespace tensmith::problems

// A libFuzzer target for the readers of users' files. TENSMITH_READER names one; scripts/fuzz runs each.
// A reader may refuse its input. Any other exception, a crash or a long wait is a finding.
#include <cstdlib>
#include <functional>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "formats/command_job.h"
#include "formats/kernel_job.h"
#include "formats/npy.h"
#include "formats/onnx.h"
#include "formats/pypto.h"
#include "formats/python_format.h"
#include "formats/recording.h"
#include "formats/results.h"
#include "formats/rocfft.h"
#include "formats/suite.h"
#include "formats/t1.h"
#include "formats/tsm.h"
#include "support/scratch_folder.h"

namespace tensmith::formats {
namespace {

using Reading = std::function<void(const std::filesystem::path&)>;

const std::vector<Reading>& readings_named(const std::string& name) {
  static const std::map<std::string, std::vector<Reading>> readings{
      {"tsm", {[](const auto& file) { read_tsm(file); }}},
      {"toml",
       {[](const auto& file) { kernel_of(read_job(file)); }, [](const auto& file) { command_of(read_job(file)); },
        read_suite}},
      {"npy", {read_npy, read_npz}},
      {"onnx", {[](const auto& file) { read_onnx(file); }}},
      {"results",
       {[](const auto& file) { read_recording(file); }, [](const auto& file) { read_results(read_text(file), file); }}},
      {"problems",
       {read_t1, read_rocfft_suite, [](const auto& file) { read_pypto(file, {}); },
        [](const auto& file) { graph_of(parse_token(read_text(file))); },
        [](const auto& file) { python_format(read_text(file), {{"n", 3}, {"x", 0.5}, {"s", "text"}}); }}}};
  return readings.at(name);
}

}  // namespace
}  // namespace tensmith::formats

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  static const auto& readings = tensmith::formats::readings_named(std::getenv("TENSMITH_READER"));
  static const tensmith::testing::ScratchFolder folder;
  const std::filesystem::path file = folder.write("input", {bytes, size});
  for (const auto& read : readings) {
    try {
      read(file);
    } catch (const tensmith::InputError&) {
      continue;
    }
  }
  std::filesystem::remove(file);
  return 0;
}

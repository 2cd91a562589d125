#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "space/space.h"
#include "store/records.h"
#include "tensmith/tune_options.h"
#include "tune/harness.h"

namespace tensmith::tuner {

enum class Sampling : std::uint8_t {
  paired,    // a time that drifts with the machine: many short samples, in turn with a baseline
  unpaired,  // noisy, and each sample is a whole run; only finalists run in turn
  exact,     // one sample is the truth, so nothing is repeated or confirmed
};

struct Objective {
  Sampling sampling = Sampling::paired;
  bool maximise = false;  // never with paired sampling
  // Empty for a time, which is always in nanoseconds.
  std::string name;
};

// How a worker makes its own Harness; problems/harnesses.cpp lists the kinds. `write` is called once per search, and
// hands over the bytes in any number of pieces. Workers share them, read-only and aligned to a page.
struct Recipe {
  using Sink = std::function<void(std::string_view)>;

  std::string kind;
  std::function<void(const Sink&)> write;
  // A program that calls serve(). A relative path starts at the library's folder.
  std::string program = "tensmith-worker";
  // Whether the worker that builds a candidate also checks it, side by side with the others. That pays where the first
  // run finishes the compiling, into a cache that workers share.
  bool rehearse = false;

  // Optional steps on the tuner's side. This one comes before `write`, and may be slow.
  std::function<void(const TuneOptions&)> prepare;
  // What a worker's Harness builds in place of a configuration's own knobs.
  std::function<space::Knobs(const space::Knobs&)> elaborate;
  // Follows each check that passed, and may throw TrialFailure.
  std::function<void()> review;
  // Turns a time into the objective, whose sampling is then unpaired.
  std::function<double(const space::Knobs&, double nanoseconds)> score;
};

// A worker that replaces a failed one starts the device, and the driver may compile at the first launch.
constexpr double least_timeout_on_devices = 20;

// Something to tune. Making one is cheap: references and the like wait for Recipe::write.
struct Problem {
  store::Key key;
  space::Space space;
  std::optional<space::Config> default_config;
  // See Hints::prior. May be empty.
  std::function<double(const space::Config&)> prior;
  Objective objective;

  // Trials run in workers, or one at a time on the tuner's own thread, where no limit of time or memory applies.
  std::variant<Recipe, std::shared_ptr<Harness>> harness;
  // Measurements on one device exclude each other, across processes; those on "cpu" also exclude builds.
  std::string device = "cpu";
  // The limit on one build or one run, unless the user sets another.
  double timeout_seconds = 60;
  // Once a candidate has passed, the limit on a run falls toward this.
  double least_timeout_seconds = 3;

  // Completes "every trial checked ...": "against the reference". Empty if nothing is checked.
  std::string checked;
  // Identifies whatever a failure may depend on that the key leaves out, such as the check's tolerances. A stored
  // failure is tried again once this or the limits change.
  std::string conditions;
  // Trials depend on things that nothing here identifies, such as installed packages. If every stored one failed, those
  // are the likely cause, so all are tried again.
  bool needs_surroundings = false;
  // The user's files that it is made from.
  std::vector<std::filesystem::path> sources;
  // Are stored with each search, for reports.
  space::Knobs notes;
};

}  // namespace tensmith::tuner

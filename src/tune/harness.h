#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>

#include "space/knobs.h"
#include "store/records.h"

// The part of a problem that touches candidates. It lives in a worker process, unless it is harmless.
namespace tensmith::tuner {

using store::Status;

// Ends a trial with a status of the thrower's choice. Any other exception means `build_failed` from Harness::build, and
// `crashed` from the rest.
class TrialFailure : public std::runtime_error {
 public:
  TrialFailure(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

// Ends the search as Ctrl-C does. The trial in progress does not count.
struct Interrupted {};

// A sample whose own results have been checked. All is per call.
struct Audit {
  double value = 0;  // as from Candidate::sample
  double wall_ns = 0;
  std::int64_t allocated_bytes = 0;
  std::optional<std::int64_t> setup_bytes;  // allocated once, before the first call

  auto fields(this auto& self) { return std::tie(self.value, self.wall_ns, self.allocated_bytes, self.setup_bytes); }
};

// One configuration, ready to run.
class Candidate {
 public:
  virtual ~Candidate() = default;

  // Throws unless the results are right. It is called once, before any sample. A candidate that is checked on every
  // run, as a command is by its exit status, throws from `sample` instead.
  virtual void check() {}

  // Runs `calls` times and gives the objective per call: nanoseconds, for a time. `calls` is 1 unless sampling is
  // paired.
  virtual double sample(std::int64_t calls) = 0;

  // Samples, and throws unless what those very calls left behind is right. Only `bench` asks, and not of every kind.
  virtual Audit audit(std::int64_t /*calls*/) { throw std::logic_error("this kind of candidate has no audit"); }
};

class Harness {
 public:
  virtual ~Harness() = default;

  // The artifact: any bytes that `load` understands, perhaps in another process. Several workers build at once.
  virtual std::string build(const space::Knobs& knobs) = 0;

  // Two candidates may be alive at once, and run in turn. The harness outlives them.
  virtual std::unique_ptr<Candidate> load(const std::string& artifact) = 0;
};

}  // namespace tensmith::tuner

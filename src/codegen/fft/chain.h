#pragma once

#include "codegen/fft/passes.h"
#include "codegen/fft/terminals.h"

namespace tensmith::codegen::fft {

// The stages that take a line from a kernel's inputs to its outputs.
class Chain {
 public:
  Chain(const Lines& lines, const Plan& plan, const Schedule& schedule, const Terminals& terminals, Memory& memory);
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;

  const Stages& stages() const { return stages_; }

 private:
  // An array that holds a line, or a table with an entry for each element.
  struct Line {
    Source source;
    Sink sink;
  };
  using Visit = std::function<void(const Site&, const Piece&)>;

  Line new_line(std::int64_t length);
  Line new_table(std::int64_t length, const std::function<Complex(ir::Value)>& entry);
  Line line_in(const Array& array, bool is_table) const;

  void sweep(std::int64_t length, const Visit& visit);
  void add(const Stages& stages) { stages_.append_range(stages); }
  Line spectrum_of(const std::function<Complex(ir::Value)>& entry);

  void copy_in(const Line& into);
  void copy_out(const Line& from);
  void transform(const Source& source, const Sink& sink);
  void transform_by_rader(const Source& source, const Sink& sink);
  void transform_by_bluestein(const Source& source, const Sink& sink);
  void separate_halves(const Source& source, const Sink& sink);
  void mirror_spectrum(const Source& source, const Sink& sink);

  const Lines& lines_;
  const Plan& plan_;
  const Terminals& terminals_;
  Memory& memory_;
  Core core_;
  Stages stages_;
};

}  // namespace tensmith::codegen::fft

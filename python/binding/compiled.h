#pragma once

#include <memory>
#include <vector>

#include "arrays.h"
#include "problems/open.h"
#include "runtime/loaded.h"

namespace tensmith::python {

// A program that runs on NumPy's arrays and Python's numbers. It trusts that patterns have matched them.
class Compiled {
 public:
  Compiled(const problems::Subject& subject, const CompileOptions& options);

  const runtime::Loaded& loaded() const { return *loaded_; }
  std::size_t output_count() const { return outputs_.size(); }

  // `length` is that of this call, if the program's varies.
  nb::object new_output(std::size_t output, std::int64_t length) const;
  bool fits_output(std::size_t output, std::int64_t length, nb::handle array) const;

  // `inputs` gives each input's position in `values`. No output overlaps an input or another output.
  void run(std::span<const nb::object> values, std::span<const std::size_t> inputs, std::span<const nb::object> outputs,
           std::int64_t length) const;

 private:
  struct Output {
    nb::object dtype;
    Shape shape;
    std::vector<npy_intp> strides;  // in bytes
  };

  std::int64_t longest() const { return loaded_->executable().length; }

  std::unique_ptr<runtime::Loaded> loaded_;
  std::vector<Output> outputs_;
  // Other threads gain nothing from a run that is shorter than handing them the GIL.
  bool is_brief_ = false;
};

}  // namespace tensmith::python

#pragma once

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tensmith/device_tensor.h"
#include "tensmith/tensor.h"

namespace tensmith {

class Graph;

namespace runtime {
struct Executable;
struct Frame;
class Loaded;
}  // namespace runtime

// An input or output of a program. The tensors of a run must have exactly this dtype, shape and layout.
struct Port {
  std::string name;
  DType dtype = f32;
  Shape shape;
  Strides strides;
};

// The tensors of one call, in the order in which the graph declared them: `{a, b}` or a vector. Nothing is copied.
class Tensors {
 public:
  struct Item {
    Item(const Tensor& referred) : tensor(&referred) {}
    const Tensor* tensor;
  };

  Tensors(std::initializer_list<Item> items) : listed_(items) {}
  Tensors(const std::vector<Tensor>& tensors) : stored_(tensors) {}

  std::size_t size() const { return listed_.size() + stored_.size(); }
  const Tensor& operator[](std::size_t i) const { return stored_.empty() ? *listed_[i].tensor : stored_[i]; }

 private:
  std::span<const Item> listed_;
  std::span<const Tensor> stored_;
};

// The memory that one run at a time needs for its intermediate values.
class Workspace {
 public:
  Workspace(Workspace&&) noexcept;
  Workspace& operator=(Workspace&&) noexcept;
  ~Workspace();

 private:
  friend class Prepared;
  friend class Call;

  explicit Workspace(std::shared_ptr<const runtime::Loaded> owner);

  std::shared_ptr<const runtime::Loaded> owner_;
  std::unique_ptr<runtime::Frame> frame_;
};

// A run whose tensors have been checked once, with a workspace of its own.
class Call {
 public:
  void operator()();

 private:
  friend class Prepared;

  explicit Call(Workspace workspace) : workspace_(std::move(workspace)) {}

  Workspace workspace_;
  std::vector<Tensor> tensors_;
};

// A program that is loaded and has its constants packed. Any number of threads may run it at once.
//
// A run throws InputError if a tensor does not fit its port, or if an index is out of range; the outputs are then
// unspecified. An output may overlap an input, at the cost of a copy; an FFT in place seldom needs one.
class Prepared {
 public:
  const std::vector<Port>& inputs() const;
  const std::vector<Port>& outputs() const;

  // For a graph from any_length, the longest length that it takes. The ports give the shapes at that length, so an
  // extent varies if it is a multiple of this. Otherwise 0.
  std::int64_t longest() const;

  // Allocates nothing, unless another thread is in this function too: threads should bring their own workspaces.
  void run(Tensors inputs, Tensors outputs) const;
  void run(Tensors inputs, Tensors outputs, Workspace& workspace) const;
  // Allocates the outputs.
  std::vector<Tensor> run(Tensors inputs) const;

  // On a GPU, `run` copies its tensors there and back. This copies nothing, and need not wait for the device.
  void enqueue(const std::vector<DeviceTensor>& inputs, const std::vector<DeviceTensor>& outputs) const;

  Workspace make_workspace() const;
  // The inputs matter only if the length varies.
  std::vector<Tensor> make_outputs(Tensors inputs = {}) const;

  // For kernels so short that checking the tensors would show. It refuses an overlap that would need a copy.
  Call bind(Tensors inputs, Tensors outputs) const;

 private:
  friend class Program;

  explicit Prepared(std::shared_ptr<const runtime::Loaded> loaded) : loaded_(std::move(loaded)) {}

  std::shared_ptr<const runtime::Loaded> loaded_;
};

// A graph's machine code and constants.
class Program {
 public:
  explicit Program(std::shared_ptr<const runtime::Executable> executable) : executable_(std::move(executable)) {}

  const std::vector<Port>& inputs() const;
  const std::vector<Port>& outputs() const;

  Prepared prepare() const;

 private:
  std::shared_ptr<const runtime::Executable> executable_;
};

struct CompileOptions {
  std::filesystem::path database;  // empty for TENSMITH_DB, or else the user's own
  int threads = 0;                 // 0 for TENSMITH_THREADS, or else every usable core
  std::string device;              // "cuda[:N]" or "opencl[:N]"; empty for the CPU
};

// Compiles each kernel with the best settings known for it. It never tunes.
Program compile(const Graph& graph, const CompileOptions& options = {});

}  // namespace tensmith

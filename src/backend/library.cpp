#include "backend/library.h"

#include <llvm/Object/ArchiveWriter.h>

#include <algorithm>
#include <map>

#include "backend/cpu.h"
#include "backend/machine_code.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/shape.h"
#include "runtime/abi.h"

namespace tensmith::backend {
namespace {

using runtime::Slot;

// Offsets from the workspace's first cache line, which holds the mark of the edition that it was prepared for.
struct WorkspaceLayout {
  explicit WorkspaceLayout(const Edition& edition) {
    std::int64_t scratch_bytes = 0;
    for (const ir::Module& kernel : edition.kernels) scratch_bytes = std::max(scratch_bytes, kernel.scratch_bytes);
    arena = take(edition.program.arena_bytes);
    scratch = take(scratch_bytes);
    for (const runtime::Launch& launch : edition.program.launches)
      packed.push_back(take(edition.kernels[launch.kernel].packed_bytes));
  }

  std::int64_t take(std::int64_t bytes) { return std::exchange(end, end + round_up(bytes, cache_line_bytes)); }

  std::int64_t end = cache_line_bytes;
  std::int64_t arena = 0;
  std::int64_t scratch = 0;
  std::vector<std::int64_t> packed;  // for each launch
};

std::string kernel_prefix(const LibraryFunction& function, const Edition& edition, std::size_t kernel) {
  return fmt::format("{}.{}.{}.", function.name, name_of(edition.target.isa), kernel);
}

// Writes the two entry points of one function.
class DriverWriter {
 public:
  explicit DriverWriter(const LibraryFunction& function) : function_(&function) {}

  std::string object() {
    const Isa baseline = function_->editions.front().target.isa == Isa::neon ? Isa::neon : Isa::sse2;
    prepare_module(module_, baseline);
    define_serial_loop();
    define_prepare();
    define_run();
    return machine_code(module_, baseline);
  }

 private:
  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(context_, "", b_.GetInsertBlock()->getParent()); }

  // Writes `then`, which ends in a return, for when the condition holds, and goes on where it does not.
  void branch_off(llvm::Value* condition, const std::function<void()>& then) {
    llvm::BasicBlock* taken = new_block();
    llvm::BasicBlock* passed = new_block();
    b_.CreateCondBr(condition, taken, passed);
    b_.SetInsertPoint(taken);
    then();
    b_.SetInsertPoint(passed);
  }

  llvm::Value* at(llvm::Value* base, std::int64_t bytes) { return b_.CreatePtrAdd(base, b_.getInt64(bytes)); }

  // A runtime::ParallelFor's `run`.
  void define_serial_loop() {
    auto* type = llvm::FunctionType::get(b_.getVoidTy(), {pointer_, pointer_, pointer_, b_.getInt64Ty()}, false);
    serial_loop_ = start_function(b_, module_, type, llvm::Function::InternalLinkage, "serial_loop");
    llvm::BasicBlock* entry = b_.GetInsertBlock();
    llvm::BasicBlock* head = new_block();
    b_.CreateBr(head);
    b_.SetInsertPoint(head);
    llvm::PHINode* task = b_.CreatePHI(b_.getInt64Ty(), 2);
    task->addIncoming(b_.getInt64(0), entry);
    branch_off(b_.CreateICmpEQ(task, serial_loop_->getArg(3)), [&] { b_.CreateRetVoid(); });
    b_.CreateCall(llvm::FunctionType::get(b_.getVoidTy(), {pointer_, b_.getInt64Ty()}, false), serial_loop_->getArg(1),
                  {serial_loop_->getArg(2), task});
    task->addIncoming(b_.CreateAdd(task, b_.getInt64(1)), b_.GetInsertBlock());
    b_.CreateBr(head);
  }

  // Starts an entry point whose arguments are all pointers.
  void start_entry(const char* suffix, std::size_t arguments, unsigned workspace) {
    auto* type = llvm::FunctionType::get(b_.getInt32Ty(), std::vector<llvm::Type*>(arguments, pointer_), false);
    entry_ = start_function(b_, module_, type, llvm::Function::ExternalLinkage, function_->name + suffix);
    std::size_t most = 0;
    for (const Edition& edition : function_->editions) {
      for (const runtime::Launch& launch : edition.program.launches) most = std::max(most, launch.arguments.size());
    }
    arguments_ = b_.CreateAlloca(llvm::ArrayType::get(pointer_, most + 1));
    parallel_ = b_.CreateAlloca(pointer_);
    b_.CreateStore(serial_loop_, parallel_);
    llvm::Value* given = entry_->getArg(workspace);
    base_ = b_.CreatePtrAdd(
        given, b_.CreateAnd(b_.CreateNeg(b_.CreatePtrToInt(given, b_.getInt64Ty())), cache_line_bytes - 1));
  }

  llvm::ConstantInt* mark_of(const Edition& edition) {
    return b_.getInt64(std::stoull(digest(kernel_prefix(*function_, edition, 0)).substr(0, 16), nullptr, 16));
  }

  // Editions mostly have the same constants, which are then stored once.
  llvm::Value* constant(const Tensor& tensor) {
    const Footprint span = footprint(tensor.shape(), tensor.strides());
    const std::int64_t size = size_of(tensor.dtype());
    const llvm::StringRef bytes(static_cast<const char*>(tensor.data()) + span.begin * size, span.size() * size);
    llvm::Constant* contents = llvm::ConstantDataArray::getString(context_, bytes, /*AddNull=*/false);
    llvm::GlobalVariable*& global = constants_[contents];
    if (global == nullptr) {
      global = new llvm::GlobalVariable(module_, contents->getType(), /*isConstant=*/true,
                                        llvm::GlobalValue::PrivateLinkage, contents);
      global->setAlignment(llvm::Align(cache_line_bytes));
    }
    return at(global, -span.begin * size);
  }

  // Calls each launch's `setup` or each one's `run`. A setup reads constants only.
  void launch_all(const Edition& edition, bool setup) {
    const runtime::Executable& program = edition.program;
    const WorkspaceLayout layout(edition);
    const auto address_of = [&](const Slot& slot) -> llvm::Value* {
      if (slot.space == Slot::Space::constant) return constant(program.constants[slot.place]);
      if (slot.space == Slot::Space::arena) return at(base_, layout.arena + slot.place);
      if (setup) return llvm::ConstantPointerNull::get(pointer_);
      return entry_->getArg(slot.place + (slot.space == Slot::Space::output ? std::ssize(program.inputs) : 0));
    };
    for (std::size_t i = 0; i < program.launches.size(); ++i) {
      const runtime::Launch& launch = program.launches[i];
      if (setup && edition.kernels[launch.kernel].setup.empty()) continue;
      unsigned count = 0;
      const auto pass = [&](llvm::Value* address) {
        b_.CreateStore(address, b_.CreateConstGEP1_32(pointer_, arguments_, count++));
      };
      for (const Slot& slot : launch.arguments) pass(at(address_of(slot), slot.offset));
      pass(at(base_, layout.packed[i]));
      const std::string name =
          kernel_prefix(*function_, edition, launch.kernel) + (setup ? runtime::setup_symbol : runtime::run_symbol);
      llvm::FunctionCallee kernel = module_.getOrInsertFunction(name, b_.getInt32Ty(), pointer_, pointer_, pointer_);
      // The kernels then stay out of a shared library's exports, and are called directly.
      llvm::cast<llvm::Function>(kernel.getCallee())->setVisibility(llvm::GlobalValue::HiddenVisibility);
      llvm::Value* status = b_.CreateCall(kernel, {arguments_, at(base_, layout.scratch), parallel_});
      branch_off(b_.CreateIsNotNull(status), [&] { b_.CreateRet(status); });
    }
  }

  // A function of a number and a pointer whose body is `code`. Inline assembly would need LLVM's assembler.
  llvm::Function* with_instructions(const char* name, llvm::ArrayRef<std::uint8_t> code) {
    llvm::IRBuilder<> inner(context_);
    auto* type = llvm::FunctionType::get(inner.getVoidTy(), {inner.getInt32Ty(), pointer_}, false);
    llvm::Function* function = start_function(inner, module_, type, llvm::Function::InternalLinkage, name);
    function->setPrologueData(llvm::ConstantDataArray::get(context_, code));
    inner.CreateRetVoid();
    return function;
  }

  // Whether the CPU and the operating system offer all of x86-64-v3, and all of x86-64-v4.
  std::map<Isa, llvm::Value*> ask_the_cpu() {
    llvm::Function* cpuid = with_instructions("cpuid", {0x53,                // push rbx
                                                        0x89, 0xf8,          // mov eax, edi
                                                        0x31, 0xc9,          // xor ecx, ecx
                                                        0x0f, 0xa2,          // cpuid
                                                        0x89, 0x06,          // mov [rsi], eax
                                                        0x89, 0x5e, 0x04,    // mov [rsi + 4], ebx
                                                        0x89, 0x4e, 0x08,    // mov [rsi + 8], ecx
                                                        0x5b});              // pop rbx
    llvm::Function* xgetbv = with_instructions("xgetbv", {0x85, 0xff,        // test edi, edi
                                                          0x74, 0x07,        // jz past the rest
                                                          0x31, 0xc9,        // xor ecx, ecx
                                                          0x0f, 0x01, 0xd0,  // xgetbv
                                                          0x89, 0x06});      // mov [rsi], eax
    enum Register : std::uint8_t { eax, ebx, ecx };
    llvm::Value* answer = b_.CreateAlloca(llvm::ArrayType::get(b_.getInt32Ty(), 3));
    const auto ask = [&](llvm::Function* instruction, llvm::Value* question, Register which) {
      b_.CreateCall(instruction, {question, answer});
      return b_.CreateLoad(b_.getInt32Ty(), b_.CreateConstGEP1_32(b_.getInt32Ty(), answer, which));
    };
    const auto has = [&](llvm::Value* word, std::initializer_list<int> bits) {
      std::uint32_t mask = 0;
      for (const int bit : bits) mask |= 1U << bit;
      return b_.CreateICmpEQ(b_.CreateAnd(word, mask), b_.getInt32(mask));
    };
    // SSE3, SSSE3, FMA, CMPXCHG16B, SSE4.1, SSE4.2, MOVBE, POPCNT, OSXSAVE, AVX and F16C.
    llvm::Value* basic = has(ask(cpuid, b_.getInt32(1), ecx), {0, 9, 12, 13, 19, 20, 22, 23, 27, 28, 29});
    // Without OSXSAVE, asking which registers are saved would fault.
    llvm::Value* saved = ask(xgetbv, b_.CreateZExt(basic, b_.getInt32Ty()), eax);
    llvm::Value* has_leaf = b_.CreateICmpUGE(ask(cpuid, b_.getInt32(0), eax), b_.getInt32(7));
    llvm::Value* extended = ask(cpuid, b_.getInt32(7), ebx);
    llvm::Value* lzcnt = has(ask(cpuid, b_.getInt32(0x80000001), ecx), {5});
    // BMI1, AVX2 and BMI2; then AVX-512's F, DQ, CD, BW and VL.
    llvm::Value* v3 = b_.CreateAnd({basic, has_leaf, lzcnt, has(saved, {1, 2}), has(extended, {3, 5, 8})});
    llvm::Value* v4 = b_.CreateAnd({v3, has(saved, {5, 6, 7}), has(extended, {16, 17, 28, 30, 31})});
    return {{Isa::sse2, b_.getTrue()}, {Isa::avx2, v3}, {Isa::avx512, v4}};
  }

  void define_prepare() {
    start_entry("_prepare", 1, 0);
    const bool arm = function_->editions.front().target.isa == Isa::neon;
    const auto runs = arm ? std::map<Isa, llvm::Value*>{{Isa::neon, b_.getTrue()}} : ask_the_cpu();
    for (const Edition& edition : function_->editions) {
      branch_off(runs.at(edition.target.isa), [&] {
        launch_all(edition, /*setup=*/true);
        b_.CreateStore(mark_of(edition), base_);
        b_.CreateRet(b_.getInt32(0));
      });
    }
    b_.CreateRet(b_.getInt32(cpu_unsupported));
  }

  void define_run() {
    const runtime::Executable& program = function_->editions.front().program;
    const unsigned ports = program.inputs.size() + program.outputs.size();
    start_entry("_run", ports + 2, ports);
    parallel_ = b_.CreateSelect(b_.CreateIsNull(entry_->getArg(ports + 1)), parallel_, entry_->getArg(ports + 1));
    llvm::Value* mark = b_.CreateLoad(b_.getInt64Ty(), base_);
    for (const Edition& edition : function_->editions) {
      branch_off(b_.CreateICmpEQ(mark, mark_of(edition)), [&] {
        launch_all(edition, /*setup=*/false);
        b_.CreateRet(b_.getInt32(0));
      });
    }
    b_.CreateRet(b_.getInt32(workspace_unprepared));
  }

  const LibraryFunction* function_;
  llvm::LLVMContext context_;
  llvm::Module module_{"driver", context_};
  llvm::IRBuilder<> b_{context_};
  llvm::PointerType* pointer_ = b_.getPtrTy();
  std::map<llvm::Constant*, llvm::GlobalVariable*> constants_;
  llvm::Function* serial_loop_ = nullptr;

  // Of the entry point that is being written.
  llvm::Function* entry_ = nullptr;
  llvm::Value* arguments_ = nullptr;
  llvm::Value* parallel_ = nullptr;
  llvm::Value* base_ = nullptr;
};

}  // namespace

std::int64_t workspace_bytes(const LibraryFunction& function) {
  std::int64_t most = 0;
  for (const Edition& edition : function.editions) most = std::max(most, WorkspaceLayout(edition).end);
  return most + cache_line_bytes;
}

std::string static_library(const std::vector<LibraryFunction>& functions) {
  std::map<std::string, std::string> objects;
  for (const LibraryFunction& function : functions) {
    objects[function.name + ".o"] = DriverWriter(function).object();
    for (const Edition& edition : function.editions) {
      for (std::size_t i = 0; i < edition.kernels.size(); ++i) {
        const std::string prefix = kernel_prefix(function, edition, i);
        objects[prefix + "o"] = object_code(edition.kernels[i], edition.target, prefix);
      }
    }
  }
  std::vector<llvm::NewArchiveMember> members;
  for (const auto& [name, object] : objects) members.emplace_back(llvm::MemoryBufferRef(object, name));
  auto archive =
      llvm::writeArchiveToBuffer(members, llvm::SymtabWritingMode::NormalSymtab, llvm::object::Archive::K_GNU,
                                 /*Deterministic=*/true, /*Thin=*/false);
  if (!archive) fail("cannot make the library: {}", llvm::toString(archive.takeError()));
  return (*archive)->getBuffer().str();
}

}  // namespace tensmith::backend

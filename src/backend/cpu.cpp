#include "backend/cpu.h"

#include <llvm-c/Target.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>

#include <map>
#include <mutex>

#include "backend/machine_code.h"
#include "backend/translate.h"
#include "base/error.h"
#include "runtime/abi.h"

namespace tensmith::backend {
namespace {

void start_llvm() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
}

// A machine is costly to make and not safe to share, so each thread keeps its own.
llvm::TargetMachine& machine_for(Isa isa) {
  static std::once_flag started;
  std::call_once(started, start_llvm);
  thread_local std::map<Isa, std::unique_ptr<llvm::TargetMachine>> machines;
  auto& machine = machines[isa];
  if (machine != nullptr) return *machine;

  const llvm::Triple triple(isa == Isa::neon ? "aarch64-unknown-linux-gnu" : "x86_64-unknown-linux-gnu");
  const char* cpu = std::array{"x86-64", "x86-64-v3", "x86-64-v4", "generic"}.at(static_cast<std::size_t>(isa));
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  ensure(target != nullptr, error);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  machine.reset(target->createTargetMachine(triple, cpu, "", options, llvm::Reloc::PIC_, llvm::CodeModel::Small,
                                            llvm::CodeGenOptLevel::Default));
  return *machine;
}

// Defines a runtime::Entry that takes `steps` in order. A step of one task is written inline; the others become a
// runtime::Task, whose context is {arguments, scratch, status}.
void define_entry(llvm::Module& module, const std::string& name, const std::vector<ir::Function>& steps,
                  const Target& target) {
  llvm::IRBuilder<> b(module.getContext());
  llvm::Type* pointer = b.getPtrTy();
  llvm::Function* entry =
      start_function(b, module, llvm::FunctionType::get(b.getInt32Ty(), {pointer, pointer, pointer}, false),
                     llvm::Function::ExternalLinkage, name);
  llvm::Value* parallel = entry->getArg(2);
  auto* context_type = llvm::StructType::get(pointer, pointer, b.getInt32Ty());
  llvm::Value* context = b.CreateAlloca(context_type);
  const Frame frame{entry->getArg(0), entry->getArg(1), b.CreateStructGEP(context_type, context, 2), b.getInt64(0)};
  b.CreateStore(b.getInt32(0), frame.status);

  for (const ir::Function& step : steps) {
    if (step.tasks == 1) {
      translate(b, step, frame, target);
      continue;
    }
    llvm::IRBuilder<> inner(module.getContext());
    llvm::Function* task =
        start_function(inner, module, llvm::FunctionType::get(b.getVoidTy(), {pointer, b.getInt64Ty()}, false),
                       llvm::Function::InternalLinkage, "task");
    const auto field = [&](unsigned number) { return inner.CreateStructGEP(context_type, task->getArg(0), number); };
    translate(inner, step,
              {inner.CreateLoad(pointer, field(0)), inner.CreateLoad(pointer, field(1)), field(2), task->getArg(1)},
              target);
    inner.CreateRetVoid();

    b.CreateStore(frame.arguments, context);
    b.CreateStore(frame.scratch, b.CreateStructGEP(context_type, context, 1));
    b.CreateCall(llvm::FunctionType::get(b.getVoidTy(), {pointer, pointer, pointer, b.getInt64Ty()}, false),
                 b.CreateLoad(pointer, parallel), {parallel, task, context, b.getInt64(step.tasks)});
  }
  b.CreateRet(b.CreateLoad(b.getInt32Ty(), frame.status));
}

std::string generate(const ir::Module& kernel, const Target& target, Emit what, const std::string& prefix) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("kernel", context);
  prepare_module(module, target.isa);

  if (!kernel.setup.empty()) define_entry(module, prefix + runtime::setup_symbol, kernel.setup, target);
  define_entry(module, prefix + runtime::run_symbol, kernel.steps, target);
  llvm::Constant* sizes =
      llvm::ConstantDataArray::get(context, llvm::ArrayRef<std::int64_t>{kernel.scratch_bytes, kernel.packed_bytes});
  auto* global =
      llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(prefix + runtime::sizes_symbol, sizes->getType()));
  global->setInitializer(sizes);
  global->setConstant(true);
  global->setVisibility(llvm::GlobalValue::HiddenVisibility);
  return machine_code(module, target.isa, what, kernel.keeps_order);
}

}  // namespace

void prepare_module(llvm::Module& module, Isa isa) {
  module.setTargetTriple(machine_for(isa).getTargetTriple());
  module.setDataLayout(machine_for(isa).createDataLayout());
}

llvm::Function* start_function(llvm::IRBuilder<>& b, llvm::Module& module, llvm::FunctionType* type,
                               llvm::GlobalValue::LinkageTypes linkage, const std::string& name) {
  llvm::Function* function = llvm::Function::Create(type, linkage, name, module);
  function->setDSOLocal(true);
  function->setDoesNotThrow();
  function->setAlignment(llvm::Align(64));
  // Without this, LLVM splits 512-bit vectors in two.
  function->addFnAttr("min-legal-vector-width", "512");
  function->addFnAttr("prefer-vector-width", "512");
  // Without this, vectors are spilled to slots that straddle cache lines.
  function->addFnAttr("stackrealign");
  b.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));
  return function;
}

std::string machine_code(llvm::Module& module, Isa isa, Emit what, bool keeps_order) {
  llvm::TargetMachine& machine = machine_for(isa);
  const auto format = what == Emit::object ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile;
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  llvm::legacy::PassManager passes;
  auto* module_info = new llvm::MachineModuleInfoWrapperPass(&machine);
  llvm::TargetPassConfig* pipeline = machine.createPassConfig(passes);
  pipeline->setDisableVerify(true);
  if (keeps_order) pipeline->disablePass(&llvm::MachineSchedulerID);
  passes.add(pipeline);
  passes.add(module_info);
  pipeline->addISelPasses();
  pipeline->addMachinePasses();
  pipeline->setInitialized();
  machine.addAsmPrinter(passes, stream, nullptr, format, module_info->getMMI().getContext());
  passes.run(module);
  return std::string(code);
}

std::string object_code(const ir::Module& module, const Target& target, const std::string& prefix) {
  return generate(module, target, Emit::object, prefix);
}

std::string assembly(const ir::Module& module, const Target& target) {
  return generate(module, target, Emit::assembly, "");
}

}  // namespace tensmith::backend

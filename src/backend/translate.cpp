#include "backend/translate.h"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/MDBuilder.h>

#include <algorithm>
#include <map>

#include "backend/arithmetic.h"
#include "backend/pieces.h"
#include "ir/verify.h"

namespace tensmith::backend {
namespace {

using LlvmValues = llvm::SmallVector<llvm::Value*, 4>;

class Translator {
 public:
  Translator(llvm::IRBuilder<>& builder, const ir::Function& function, const Frame& frame, const Target& target)
      : b_(builder), function_(function), frame_(frame), target_(target), values_(function.instructions.size()) {}

  void run() {
    bool streams = false;
    for (const ir::Instruction& instruction : function_.instructions) {
      if (accesses_memory(instruction.op)) locate(instruction.buffer);
      streams |= instruction.op == ir::Op::stream;
    }
    region(0, {frame_.task});
    // x86 does not order streaming stores with the stores that tell other threads that this task is done.
    if (streams && target_.isa != Isa::neon) b_.CreateIntrinsic(llvm::Intrinsic::x86_sse_sfence, {});
  }

 private:
  llvm::Value* locate(const ir::Buffer& buffer) {
    llvm::Value*& base = bases_[{buffer.space, buffer.place}];
    if (base != nullptr) return base;
    if (buffer.space == ir::Buffer::Space::scratch) {
      return base = b_.CreateConstGEP1_64(b_.getInt8Ty(), frame_.scratch, buffer.place);
    }
    return base = b_.CreateLoad(b_.getPtrTy(), b_.CreateConstGEP1_64(b_.getPtrTy(), frame_.arguments, buffer.place));
  }

  LlvmValues values(const std::vector<ir::ValueId>& ids) {
    LlvmValues result;
    for (const ir::ValueId id : ids) {
      if (values_[id] == nullptr) values_[id] = llvm_constant(b_, function_[id]);
      result.push_back(values_[id]);
    }
    return result;
  }

  llvm::BasicBlock* new_block() {
    return llvm::BasicBlock::Create(b_.getContext(), "", b_.GetInsertBlock()->getParent());
  }

  LlvmValues region(ir::RegionId region_id, const LlvmValues& arguments) {
    const ir::Region& code = function_.regions[region_id];
    for (std::size_t i = 0; i < arguments.size(); ++i) values_[code.parameters[i]] = arguments[i];
    for (const ir::ValueId id : code.body) {
      const ir::Instruction& instruction = function_[id];
      if (instruction.op == ir::Op::result) {
        values_[id] = results_[instruction.operands[0]][instruction.immediate];
        continue;
      }
      const LlvmValues x = values(instruction.operands);
      if (instruction.op == ir::Op::loop) {
        results_[id] = loop(instruction, x);
      } else if (instruction.op == ir::Op::branch) {
        const auto arm = [&](int which) { return [&, which] { return region(instruction.regions[which], {}); }; };
        results_[id] = branch(x[0], instruction.immediate != 0, arm(0), arm(1));
      } else if (instruction.op == ir::Op::fail) {
        b_.CreateStore(b_.getInt32(1), frame_.status)->setAtomic(llvm::AtomicOrdering::Monotonic);
      } else if (accesses_memory(instruction.op)) {
        values_[id] = access(instruction, x);
      } else {
        values_[id] = translate_arithmetic(b_, instruction, function_[instruction.operands[0]].type, x, target_);
      }
    }
    return values(code.results);
  }

  // Phi nodes for values that arrive from two blocks.
  LlvmValues merge(llvm::BasicBlock* first_block, llvm::ArrayRef<llvm::Value*> first, llvm::BasicBlock* second_block,
                   llvm::ArrayRef<llvm::Value*> second) {
    LlvmValues merged;
    for (std::size_t i = 0; i < first.size(); ++i) {
      llvm::PHINode* phi = b_.CreatePHI(first[i]->getType(), 2);
      phi->addIncoming(first[i], first_block);
      if (second_block != nullptr) phi->addIncoming(second[i], second_block);
      merged.push_back(phi);
    }
    return merged;
  }

  // The test is at the bottom, behind a guard that is left out when the loop is known to run.
  LlvmValues loop(const ir::Instruction& instruction, const LlvmValues& x) {
    llvm::Value* end = x[1];
    LlvmValues initial = x;
    initial.erase(initial.begin() + 1);
    llvm::BasicBlock* before = b_.GetInsertBlock();
    llvm::BasicBlock* body = new_block();
    llvm::BasicBlock* after = new_block();
    llvm::Value* runs = b_.CreateICmpSLT(x[0], end);
    const bool guarded = runs != b_.getTrue();
    guarded ? b_.CreateCondBr(runs, body, after) : b_.CreateBr(body);

    b_.SetInsertPoint(body);
    const LlvmValues carried = merge(before, initial, nullptr, {});
    LlvmValues next = region(instruction.regions[0], carried);
    next.insert(next.begin(), b_.CreateNSWAdd(carried[0], b_.getInt64(instruction.immediate)));
    llvm::BasicBlock* latch = b_.GetInsertBlock();
    b_.CreateCondBr(b_.CreateICmpSLT(next[0], end), body, after);
    for (std::size_t i = 0; i < next.size(); ++i) llvm::cast<llvm::PHINode>(carried[i])->addIncoming(next[i], latch);

    after->moveAfter(latch);
    b_.SetInsertPoint(after);
    return merge(latch, llvm::ArrayRef(next).drop_front(), guarded ? before : nullptr,
                 llvm::ArrayRef(initial).drop_front());
  }

  using Arm = llvm::function_ref<LlvmValues()>;
  LlvmValues branch(llvm::Value* condition, bool rare, Arm if_true, Arm if_false) {
    llvm::BasicBlock* true_block = new_block();
    llvm::BasicBlock* false_block = new_block();
    llvm::BasicBlock* after = new_block();
    b_.CreateCondBr(condition, true_block, false_block,
                    rare ? llvm::MDBuilder(b_.getContext()).createUnlikelyBranchWeights() : nullptr);
    const auto emit = [&](llvm::BasicBlock* block, Arm arm) {
      b_.SetInsertPoint(block);
      const LlvmValues results = arm();
      return std::pair{b_.CreateBr(after)->getParent(), results};
    };
    const auto [true_end, true_results] = emit(true_block, if_true);
    const auto [false_end, false_results] = emit(false_block, if_false);
    b_.SetInsertPoint(after);
    return merge(true_end, true_results, false_end, false_results);
  }

  llvm::Value* access(const ir::Instruction& instruction, const LlvmValues& x) {
    llvm::Type* element = llvm_type(b_, {instruction.buffer.element});
    llvm::Type* type = llvm_type(b_, instruction.type);
    llvm::Value* address = b_.CreateGEP(element, locate(instruction.buffer), x[0]);
    const llvm::Align alignment(size_of(instruction.buffer.element));
    const auto mask_at = [&](std::size_t position) { return position < x.size() ? x[position] : nullptr; };
    switch (instruction.op) {
      case ir::Op::load:
        if (mask_at(1) == nullptr) return b_.CreateAlignedLoad(type, address, alignment);
        return masked_load(type, address, alignment, x[1]);
      case ir::Op::gather:
        if (llvm::Value* vector = gather_by_lane(b_, type, {address, alignment}, x[1], mask_at(2))) return vector;
        return b_.CreateMaskedGather(type, b_.CreateGEP(element, address, x[1]), alignment, mask_at(2),
                                     llvm::Constant::getNullValue(type));
      case ir::Op::store:
        if (mask_at(2) == nullptr) return b_.CreateAlignedStore(x[1], address, alignment);
        // Before AVX-512, a masked store is missing or takes dozens of cycles.
        if (target_.isa != Isa::avx512 && store_in_pieces(b_, x[1], {address, alignment}, x[2])) return nullptr;
        return b_.CreateMaskedStore(x[1], address, alignment, x[2]);
      case ir::Op::scatter:
        if (scatter_by_lane(b_, x[2], {address, alignment}, x[1], mask_at(3))) return nullptr;
        return b_.CreateMaskedScatter(x[2], b_.CreateGEP(element, address, x[1]), alignment, mask_at(3));
      case ir::Op::stream: stream(x[1], address, alignment); return nullptr;
      default:
        return b_.CreateIntrinsic(llvm::Intrinsic::prefetch, {address->getType()},
                                  {address, b_.getInt32(0), b_.getInt32(3), b_.getInt32(1)});
    }
  }

  // Without an instruction for it, LLVM tests each lane. Away from the edges of a tensor, all are alike.
  llvm::Value* masked_load(llvm::Type* type, llvm::Value* address, llvm::Align alignment, llvm::Value* mask) {
    llvm::Value* zero = llvm::Constant::getNullValue(type);
    const auto some = [&] { return LlvmValues{b_.CreateMaskedLoad(type, address, alignment, mask, zero)}; };
    const bool is_native = target_.isa == Isa::avx512 || (target_.isa == Isa::avx2 && alignment >= 4);
    if (is_native) return some()[0];
    if (llvm::Value* vector = load_in_pieces(b_, type, {address, alignment}, mask)) return vector;
    if (llvm::isa<llvm::Constant>(mask)) return some()[0];
    const auto all = [&] { return LlvmValues{b_.CreateAlignedLoad(type, address, alignment)}; };
    const auto none = [&] { return LlvmValues{zero}; };
    const auto not_all = [&] { return branch(b_.CreateOrReduce(mask), false, some, none); };
    return branch(b_.CreateAndReduce(mask), false, all, not_all)[0];
  }

  // Streaming stores fault unless the whole vector is aligned, and callers' tensors need not be.
  void stream(llvm::Value* value, llvm::Value* address, llvm::Align element_alignment) {
    const std::uint64_t bytes = value->getType()->getPrimitiveSizeInBits() / 8;
    llvm::Value* misaligned = b_.CreateIsNotNull(b_.CreateAnd(b_.CreatePtrToInt(address, b_.getInt64Ty()), bytes - 1));
    const auto through_caches = [&] {
      b_.CreateAlignedStore(value, address, element_alignment);
      return LlvmValues{};
    };
    const auto past_caches = [&] {
      b_.CreateAlignedStore(value, address, llvm::Align(bytes))
          ->setMetadata(llvm::LLVMContext::MD_nontemporal,
                        llvm::MDNode::get(b_.getContext(), llvm::ConstantAsMetadata::get(b_.getInt32(1))));
      return LlvmValues{};
    };
    branch(misaligned, true, through_caches, past_caches);
  }

  llvm::IRBuilder<>& b_;
  const ir::Function& function_;
  const Frame& frame_;
  const Target& target_;
  std::vector<llvm::Value*> values_;
  std::map<ir::ValueId, LlvmValues> results_;
  std::map<std::pair<ir::Buffer::Space, std::int64_t>, llvm::Value*> bases_;
};

}  // namespace

void translate(llvm::IRBuilder<>& builder, const ir::Function& function, const Frame& frame, const Target& target) {
  ir::verify(function);
  Translator(builder, function, frame, target).run();
}

}  // namespace tensmith::backend

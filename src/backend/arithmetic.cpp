#include "backend/arithmetic.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

#include "base/error.h"

namespace tensmith::backend {
namespace {

using ir::Op;
using Predicate = llvm::CmpInst::Predicate;
namespace intrinsic = llvm::Intrinsic;

llvm::Value* call_lane_by_lane(llvm::IRBuilder<>& b, const ir::Instruction& call, llvm::ArrayRef<llvm::Value*> x) {
  llvm::Type* element = llvm_type(b, {call.type.element});
  const llvm::FunctionCallee callee = b.GetInsertBlock()->getModule()->getOrInsertFunction(
      call.callee, llvm::FunctionType::get(element, llvm::SmallVector<llvm::Type*>(x.size(), element), false));
  if (call.type.lanes == 1) return b.CreateCall(callee, x);

  // A loop, not a call per lane: these are rare paths, and must not weigh on compile time.
  llvm::BasicBlock* before = b.GetInsertBlock();
  auto* body = llvm::BasicBlock::Create(b.getContext(), "", before->getParent());
  auto* after = llvm::BasicBlock::Create(b.getContext(), "", before->getParent());
  b.CreateBr(body);
  b.SetInsertPoint(body);
  llvm::PHINode* lane = b.CreatePHI(b.getInt64Ty(), 2);
  llvm::PHINode* partial = b.CreatePHI(x[0]->getType(), 2);
  llvm::SmallVector<llvm::Value*> arguments;
  for (llvm::Value* vector : x) arguments.push_back(b.CreateExtractElement(vector, lane));
  llvm::Value* result = b.CreateInsertElement(partial, b.CreateCall(callee, arguments), lane);
  llvm::Value* next = b.CreateAdd(lane, b.getInt64(1));
  b.CreateCondBr(b.CreateICmpULT(next, b.getInt64(call.type.lanes)), body, after);
  lane->addIncoming(b.getInt64(0), before);
  lane->addIncoming(next, body);
  partial->addIncoming(x[0], before);
  partial->addIncoming(result, body);
  b.SetInsertPoint(after);
  return result;
}

// LLVM may turn its own ldexp into library calls, and the x86 intrinsic takes exactly one register.
llvm::Value* scale_on_avx512(llvm::IRBuilder<>& b, ir::Type type, llvm::ArrayRef<llvm::Value*> x) {
  const auto id =
      type.element == f32 ? intrinsic::x86_avx512_mask_scalef_ps_512 : intrinsic::x86_avx512_mask_scalef_pd_512;
  const int width = 64 / size_of(type.element);
  const auto slice = [&](llvm::Value* vector, int first, int count, int padding) {
    return b.CreateShuffleVector(vector, llvm::createSequentialMask(first, count, padding));
  };
  llvm::Value* all_lanes = llvm::Constant::getAllOnesValue(b.getIntNTy(width));
  llvm::Value* current_rounding = b.getInt32(4);
  llvm::SmallVector<llvm::Value*> registers;
  for (int first = 0; first < type.lanes; first += width) {
    const int count = std::min(width, type.lanes - first);
    llvm::Value* number = slice(x[0], first, count, width - count);
    llvm::Value* exponent = slice(x[1], first, count, width - count);
    registers.push_back(b.CreateIntrinsic(id, {}, {number, exponent, number, all_lanes, current_rounding}));
  }
  return slice(registers.size() == 1 ? registers[0] : llvm::concatenateVectors(b, registers), 0, type.lanes, 0);
}

llvm::Value* convert(llvm::IRBuilder<>& b, llvm::Value* x, DType from, ir::Type to) {
  llvm::Type* type = llvm_type(b, to);
  if (is_float(from) && is_float(to.element)) return b.CreateFPCast(x, type);
  if (is_float(from)) return b.CreateFreeze(is_signed(to.element) ? b.CreateFPToSI(x, type) : b.CreateFPToUI(x, type));
  if (is_float(to.element)) return is_signed(from) ? b.CreateSIToFP(x, type) : b.CreateUIToFP(x, type);
  return b.CreateIntCast(x, type, is_signed(from));
}

}  // namespace

llvm::Type* llvm_type(llvm::IRBuilder<>& b, ir::Type type) {
  llvm::Type* element = nullptr;
  switch (type.element) {
    case boolean: element = b.getInt1Ty(); break;
    case f16: element = b.getHalfTy(); break;
    case f32: element = b.getFloatTy(); break;
    case f64: element = b.getDoubleTy(); break;
    default: element = b.getIntNTy(8 * size_of(type.element));
  }
  return type.lanes == 1 ? element : llvm::FixedVectorType::get(element, type.lanes);
}

llvm::Constant* llvm_constant(llvm::IRBuilder<>& b, const ir::Instruction& constant) {
  llvm::Type* element = llvm_type(b, {constant.type.element});
  std::vector<llvm::Constant*> lanes;
  for (const std::uint64_t bits : constant.table) {
    lanes.push_back(llvm::ConstantExpr::getBitCast(b.getIntN(element->getScalarSizeInBits(), bits), element));
  }
  if (constant.type.lanes == 1) return lanes.front();
  lanes.resize(constant.type.lanes, lanes.front());
  return llvm::ConstantVector::get(lanes);
}

llvm::Value* translate_arithmetic(llvm::IRBuilder<>& b, const ir::Instruction& instruction, ir::Type source,
                                  llvm::ArrayRef<llvm::Value*> x, const Target& target) {
  const bool real = is_float(source.element);
  const bool sign = is_signed(source.element);
  const auto pick = [&](auto if_float, auto if_signed, auto if_unsigned) {
    return real ? if_float : sign ? if_signed : if_unsigned;
  };
  const auto binary = [&](llvm::Instruction::BinaryOps op) { return b.CreateBinOp(op, x[0], x[1]); };
  const auto compare = [&](Predicate predicate) { return b.CreateCmp(predicate, x[0], x[1]); };
  const auto call = [&](intrinsic::ID id) { return b.CreateIntrinsic(id, {x[0]->getType()}, x); };
  const auto less = [&] { return compare(pick(Predicate::FCMP_OLT, Predicate::ICMP_SLT, Predicate::ICMP_ULT)); };
  const auto greater = [&] { return compare(pick(Predicate::FCMP_OGT, Predicate::ICMP_SGT, Predicate::ICMP_UGT)); };

  using I = llvm::Instruction;
  switch (instruction.op) {
    case Op::add: return binary(real ? I::FAdd : I::Add);
    case Op::sub: return binary(real ? I::FSub : I::Sub);
    case Op::mul: return binary(real ? I::FMul : I::Mul);
    case Op::neg: return real ? b.CreateFNeg(x[0]) : b.CreateNeg(x[0]);
    case Op::abs:
      if (real) return call(intrinsic::fabs);
      return sign ? b.CreateBinaryIntrinsic(intrinsic::abs, x[0], b.getFalse()) : x[0];
    case Op::div: return binary(pick(I::FDiv, I::SDiv, I::UDiv));
    case Op::rem: return binary(pick(I::FRem, I::SRem, I::URem));
    case Op::min: return b.CreateSelect(less(), x[0], x[1]);
    case Op::max: return b.CreateSelect(greater(), x[0], x[1]);
    case Op::bit_and: return binary(I::And);
    case Op::bit_or: return binary(I::Or);
    case Op::bit_xor: return binary(I::Xor);
    case Op::shl:
    case Op::shr: {
      llvm::Value* shifted = binary(instruction.op == Op::shl ? I::Shl : sign ? I::AShr : I::LShr);
      return llvm::isa<llvm::Constant>(x[1]) ? shifted : b.CreateFreeze(shifted);
    }
    case Op::eq: return compare(real ? Predicate::FCMP_OEQ : Predicate::ICMP_EQ);
    case Op::ne: return compare(real ? Predicate::FCMP_UNE : Predicate::ICMP_NE);
    case Op::lt: return less();
    case Op::le: return compare(pick(Predicate::FCMP_OLE, Predicate::ICMP_SLE, Predicate::ICMP_ULE));
    case Op::select: return b.CreateSelect(x[0], x[1], x[2]);
    case Op::convert: return convert(b, x[0], source.element, instruction.type);
    case Op::bitcast: return b.CreateBitCast(x[0], llvm_type(b, instruction.type));
    case Op::fma:
      if (!real) return b.CreateAdd(binary(I::Mul), x[2]);
      return target.has_fma() ? call(intrinsic::fma) : b.CreateFAdd(binary(I::FMul), x[2]);
    case Op::scale: ensure(target.isa == Isa::avx512, "this target cannot scale"); return scale_on_avx512(b, source, x);
    case Op::sqrt: return call(intrinsic::sqrt);
    case Op::floor: return call(intrinsic::floor);
    case Op::ceil: return call(intrinsic::ceil);
    case Op::trunc: return call(intrinsic::trunc);
    case Op::rint: return call(intrinsic::nearbyint);
    case Op::call: return call_lane_by_lane(b, instruction, x);
    case Op::broadcast: return b.CreateVectorSplat(instruction.type.lanes, x[0]);
    case Op::shuffle:
      return b.CreateShuffleVector(x[0], x[1],
                                   llvm::SmallVector<int>(instruction.table.begin(), instruction.table.end()));
    case Op::extract: return b.CreateExtractElement(x[0], static_cast<std::uint64_t>(instruction.immediate));
    case Op::any: return b.CreateIsNotNull(b.CreateBitCast(x[0], b.getIntNTy(source.lanes)));
    default: bug("not an arithmetic instruction");
  }
}

}  // namespace tensmith::backend

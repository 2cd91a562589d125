#pragma once

#include <llvm/IR/IRBuilder.h>

// Vector accesses whose lanes are known in advance, written as plain loads and stores. LLVM would go lane by lane
// where the CPU has no mask, and would take apart a vector of addresses for a gather or scatter.
//
// A null mask wants every lane, and lanes that are not loaded are zero. Each function does nothing, and says so, unless
// the mask and any offsets are constants.
#pragma GCC visibility push(hidden)  // no name that mentions LLVM leaves the library
namespace tensmith::backend {

struct Place {
  llvm::Value* address;  // of lane 0
  llvm::Align alignment;
};

// These two also need the mask's lanes to be neighbours.
llvm::Value* load_in_pieces(llvm::IRBuilder<>& b, llvm::Type* type, const Place& from, llvm::Value* mask);
bool store_in_pieces(llvm::IRBuilder<>& b, llvm::Value* value, const Place& into, llvm::Value* mask);

llvm::Value* gather_by_lane(llvm::IRBuilder<>& b, llvm::Type* type, const Place& from, llvm::Value* offsets,
                            llvm::Value* mask);
bool scatter_by_lane(llvm::IRBuilder<>& b, llvm::Value* value, const Place& into, llvm::Value* offsets,
                     llvm::Value* mask);

}  // namespace tensmith::backend
#pragma GCC visibility pop

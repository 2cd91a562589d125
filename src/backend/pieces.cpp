#include "backend/pieces.h"

#include <llvm/Analysis/VectorUtils.h>

#include <bit>
#include <numeric>
#include <optional>
#include <vector>

namespace tensmith::backend {
namespace {

using Lanes = std::vector<unsigned>;

unsigned width_of(llvm::Type* vector) { return llvm::cast<llvm::FixedVectorType>(vector)->getNumElements(); }

llvm::Constant* lane_of(llvm::Value* constant, unsigned lane) {
  return llvm::cast<llvm::Constant>(constant)->getAggregateElement(lane);
}

std::optional<Lanes> wanted_lanes(llvm::Type* vector, llvm::Value* mask) {
  if (mask != nullptr && !llvm::isa<llvm::Constant>(mask)) return {};
  Lanes lanes;
  for (unsigned lane = 0; lane < width_of(vector); ++lane) {
    if (mask == nullptr || lane_of(mask, lane)->isOneValue()) lanes.push_back(lane);
  }
  return lanes;
}

bool are_neighbours(const Lanes& lanes) { return !lanes.empty() && lanes.back() - lanes.front() + 1 == lanes.size(); }

}  // namespace

// Two runs cover any count, if they may overlap.
llvm::Value* load_in_pieces(llvm::IRBuilder<>& b, llvm::Type* type, const Place& from, llvm::Value* mask) {
  const std::optional<Lanes> lanes = wanted_lanes(type, mask);
  if (!lanes || !are_neighbours(*lanes)) return nullptr;
  llvm::Type* element = type->getScalarType();
  const unsigned width = width_of(type);
  const unsigned run = std::bit_floor(lanes->size());
  llvm::Value* whole = llvm::Constant::getNullValue(type);
  for (const unsigned first : {lanes->back() + 1 - run, lanes->front()}) {
    llvm::Value* piece = b.CreateAlignedLoad(llvm::FixedVectorType::get(element, run),
                                             b.CreateConstGEP1_64(element, from.address, first), from.alignment);
    llvm::SmallVector<int> sources = llvm::createSequentialMask(0, width, 0);
    std::iota(sources.begin() + first, sources.begin() + first + run, width);
    llvm::Value* widened = b.CreateShuffleVector(piece, llvm::createSequentialMask(0, run, width - run));
    whole = b.CreateShuffleVector(whole, widened, sources);
  }
  return whole;
}

bool store_in_pieces(llvm::IRBuilder<>& b, llvm::Value* value, const Place& into, llvm::Value* mask) {
  const std::optional<Lanes> lanes = wanted_lanes(value->getType(), mask);
  if (!lanes || !are_neighbours(*lanes)) return false;
  for (unsigned first = lanes->front(); first <= lanes->back();) {
    const unsigned run = std::bit_floor(lanes->back() + 1 - first);
    b.CreateAlignedStore(b.CreateShuffleVector(value, llvm::createSequentialMask(first, run, 0)),
                         b.CreateConstGEP1_64(value->getType()->getScalarType(), into.address, first), into.alignment);
    first += run;
  }
  return true;
}

llvm::Value* gather_by_lane(llvm::IRBuilder<>& b, llvm::Type* type, const Place& from, llvm::Value* offsets,
                            llvm::Value* mask) {
  const std::optional<Lanes> lanes = wanted_lanes(type, mask);
  if (!lanes || !llvm::isa<llvm::Constant>(offsets)) return nullptr;
  llvm::Type* element = type->getScalarType();
  llvm::Value* vector = llvm::Constant::getNullValue(type);
  for (const unsigned lane : *lanes) {
    llvm::Value* address = b.CreateGEP(element, from.address, lane_of(offsets, lane));
    vector = b.CreateInsertElement(vector, b.CreateAlignedLoad(element, address, from.alignment), lane);
  }
  return vector;
}

bool scatter_by_lane(llvm::IRBuilder<>& b, llvm::Value* value, const Place& into, llvm::Value* offsets,
                     llvm::Value* mask) {
  const std::optional<Lanes> lanes = wanted_lanes(value->getType(), mask);
  if (!lanes || !llvm::isa<llvm::Constant>(offsets)) return false;
  for (const unsigned lane : *lanes) {
    llvm::Value* address = b.CreateGEP(value->getType()->getScalarType(), into.address, lane_of(offsets, lane));
    b.CreateAlignedStore(b.CreateExtractElement(value, lane), address, into.alignment);
  }
  return true;
}

}  // namespace tensmith::backend

#include "analysis/memory/model_parts.h"

#include <algorithm>
#include <utility>

namespace warpsight {
namespace {

std::optional<MemoryUse> use_of(TensorRole role) {
  if (role == TensorRole::kWeight) return MemoryUse::kWeights;
  if (role == TensorRole::kGradient) return MemoryUse::kGradients;
  if (role == TensorRole::kOptimizerState) return MemoryUse::kOptimizerState;
  return {};
}

// Adds a stretch to `taken`, which maps the starts of separate stretches to their ends. Returns how much of it is new.
Int take(std::map<Int, Int>& taken, Int from, Int to) {
  Int new_bytes = to - from, start = from, end = to;
  auto next = taken.upper_bound(from);
  if (next != taken.begin() && std::prev(next)->second >= from) --next;
  for (; next != taken.end() && next->first <= to; next = taken.erase(next)) {
    new_bytes -= std::min(to, next->second) - std::max(from, next->first);
    start = std::min(start, next->first);
    end = std::max(end, next->second);
  }
  taken[start] = end;
  return new_bytes;
}

}  // namespace

bool ModelLooks::next_before(Int time_ns) {
  if (!rows_ || rows_->start_ns >= time_ns) return false;
  tensors_.clear();
  for (const Int look_ns = rows_->start_ns; rows_ && rows_->start_ns == look_ns; ++rows_) {
    if (known(rows_->module) && use_of(rows_->role) && rows_->bytes > 0) tensors_.push_back(*rows_);
  }
  std::ranges::stable_sort(tensors_, {}, &ModelTensor::address);
  return true;
}

ModelParts ModelLooks::parts_in(Int address, Int bytes) const {
  std::vector<ModelTensor> inside(std::ranges::lower_bound(tensors_, address, {}, &ModelTensor::address),
                                  std::ranges::lower_bound(tensors_, address + bytes, {}, &ModelTensor::address));
  // A flat buffer keeps only what its views leave of it.
  std::ranges::stable_sort(inside, {}, [](const ModelTensor& it) { return std::pair(it.role, it.bytes); });
  ModelParts parts;
  std::map<Int, Int> taken;
  for (const ModelTensor& tensor : inside) {
    const Int from = tensor.address - address;
    if (const Int new_bytes = take(taken, from, from + std::min(tensor.bytes, bytes - from)); new_bytes > 0)
      parts.push_back({tensor.module, *use_of(tensor.role), new_bytes});
  }
  return parts;
}

void GradientPlaces::begin_pass() { ++passes_; }

Int GradientPlaces::place_of(Int stack, const BlockOwner& owner, Int bytes) {
  Alike& alike = alike_[{stack, owner.place.module, owner.place.op, bytes}];
  if (std::exchange(alike.pass, passes_) != passes_) alike.met = 0;
  if (alike.met == alike.places.size()) alike.places.push_back(places_++);
  return alike.places[alike.met++];
}

void GradientPlaces::learn(Int place, const ModelParts& parts) {
  if (std::ranges::all_of(parts, [](const ModelPart& it) { return it.use == MemoryUse::kGradients; }))
    parts_[place] = parts;
}

const ModelParts* GradientPlaces::parts_at(Int place) const {
  const auto found = parts_.find(place);
  return found == parts_.end() ? nullptr : &found->second;
}

}  // namespace warpsight

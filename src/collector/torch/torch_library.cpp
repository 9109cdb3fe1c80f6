#include "collector/torch/torch_library.h"

#include <algorithm>

#include "base/error.h"
#include "catalog/arguments.h"
#include "nvidia/library.h"

namespace warpsight {
namespace {

constexpr size_t kWord = sizeof(Address);
// Of at::RecordScope.
constexpr size_t kForwardScope = 0;
constexpr size_t kBackwardScope = 1;
constexpr size_t kUserScope = 7;
constexpr size_t kScopes = 10;
// c10::impl::SizesAndStrides holds a count and then five sizes and five strides, or a pointer to more of both. The
// tensor's storage offset, number of elements and type follow it.
constexpr size_t kInlineSizes = 5;
constexpr size_t kElementsWord = 2 * kInlineSizes + 2;
constexpr size_t kTypeWord = kElementsWord + 1;
constexpr size_t kMostDimensions = 64;
constexpr std::uint8_t kHostDevice = 0;  // of c10::DeviceType
// Of c10::IValue::Tag. Bool comes after these and three symbolic types, and in later versions after UInt too.
constexpr std::uint32_t kDoubleTag = 3, kIntTag = 5;
constexpr std::uint32_t kFirstBoolTag = 9, kLastBoolTag = 10;

[[noreturn]] void throw_unknown(const char* what) { throw Error(what, ""); }

struct RecordPlaces {
  size_t sequence;
  size_t forward_thread;
};

// A new record's sequence number and debug handle are its only words of -1. Between them lie its inputs (2 words), from
// PyTorch 2.4 its keyword inputs (7), its outputs (3), the forward thread, its handle and a flag.
RecordPlaces find_record_places(const Library& torch) {
  void (*construct)(void*, std::uint8_t) = nullptr;
  void (*destroy)(void*) = nullptr;
  torch.require("_ZN2at14RecordFunctionC1ENS_11RecordScopeE", construct);
  torch.require("_ZN2at14RecordFunctionD1Ev", destroy);
  alignas(64) std::array<Int, 512> record{};
  construct(record.data(), kUserScope);
  const auto words = record;
  destroy(record.data());
  for (size_t first = 0; first < words.size() / 2; ++first) {
    if (words[first] != -1 || words[first + 1] != 0 || words[first + 2] != 0) continue;
    for (const size_t keywords : {7, 0}) {
      const size_t thread = first + 3 + keywords + 3;
      if (words[thread] == 0 && words[thread + 3] == -1) return {first * kWord, thread * kWord};
    }
  }
  throw_unknown("its operator records have an unknown layout");
}

// The undefined tensor has one dimension, of size 0 and stride 1.
size_t find_sizes(Address undefined_tensor) {
  constexpr Int kOneDimension[] = {1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0};
  std::array<Int, 32> words{};
  CheckedMemory().read(undefined_tensor, words.data(), sizeof words);
  const auto found = std::search(words.begin(), words.end(), std::begin(kOneDimension), std::end(kOneDimension));
  if (found == words.end()) throw_unknown("its tensors have an unknown layout");
  return (found - words.begin()) * kWord;
}

// Comparing None with None gives a Bool. Where that has an unfamiliar tag, the others' may have moved too.
std::uint32_t find_bool_tag(const Library& torch) {
  // Its destructor makes it come back through memory, as an IValue does.
  struct Returned : TorchValue {
    ~Returned() {}
  };
  Returned (*equals)(const TorchValue*, const TorchValue*) = nullptr;
  torch.bind("_ZNK3c106IValue6equalsERKS0_", equals);
  if (equals == nullptr) return TorchValue::kNone;
  const TorchValue none{0, TorchValue::kNone};
  const std::uint32_t tag = equals(&none, &none).tag;
  return tag >= kFirstBoolTag && tag <= kLastBoolTag ? tag : TorchValue::kNone;
}

// The members of a c10::intrusive_ptr_target's subclass follow its reference counts, which take one word, or two in
// older versions. The first member must be a pointer.
template <typename Memory>
Address members_at(Memory&& memory, Address object) {
  constexpr Address kLowestPointer = 65536;
  const Address third = load(memory, object + 2 * kWord);
  return object + (third != 0 && third < kLowestPointer ? 3 : 2) * kWord;
}

const Address* members_of(Address object) {
  return reinterpret_cast<const Address*>(members_at(DirectMemory(), object));
}

}  // namespace

// at::RecordFunctionCallback
struct TorchLibrary::Callback {
  OnStart on_start;
  OnEnd on_end;
  double share_sampled = 1;
  bool scopes[kScopes] = {};
  bool needs_inputs = false;
  bool needs_nothing_else[21] = {};
};

TorchLibrary::TorchLibrary(const std::string& path) {
  const Library torch(path);
  torch.require("_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE", add_callback_);
  torch.require("_ZN2at14removeCallbackEm", remove_callback);
  torch.require("_ZNK2at14RecordFunction4nameEv", name);
  torch.require("_ZNK2at14RecordFunction7isAsyncEv", is_async);
  torch.require("_ZN2at14RecordFunction15currentThreadIdEv", this_thread);
  torch.require("_ZNK3c106IValue12isTensorListEv", is_tensor_list);
  torch.bind("_ZNK3c106IValue9isIntListEv", is_int_list_);
  torch.bind("_ZNK3c106IValue10isBoolListEv", is_bool_list_);
  if (is_int_list_ != nullptr && is_bool_list_ != nullptr) bool_tag_ = find_bool_tag(torch);
  torch.bind("_ZN3c108GradMode10is_enabledEv", is_grad_enabled);
  torch.bind("_ZN5torch8autograd4impl14grad_fn_unsafeERKN2at6TensorE", graph_node_);
  torch.bind("_ZNK3c1010TensorImpl4gradEv", gradient_);
  undefined_tensor_ = reinterpret_cast<Address>(torch.symbol("_ZN3c1019UndefinedTensorImpl10_singletonE"));
  sizes_at_ = find_sizes(undefined_tensor_);
  const RecordPlaces places = find_record_places(torch);
  sequence_at_ = places.sequence;
  forward_thread_at_ = places.forward_thread;
}

std::uint64_t TorchLibrary::add_callback(Scope scope, OnStart on_start, OnEnd on_end) const {
  Callback callback{on_start, on_end};
  callback.needs_inputs = callback.scopes[kForwardScope] = callback.scopes[kBackwardScope] = scope == Scope::kOperators;
  callback.scopes[kUserScope] = scope == Scope::kAnnotations;
  return add_callback_(callback);
}

std::span<const TorchValue> TorchLibrary::inputs(const TorchRecord* record) const {
  const Address inputs = member(record, sequence_at_ + kWord);
  return {reinterpret_cast<const TorchValue*>(load(DirectMemory(), inputs)), load(DirectMemory(), inputs + kWord)};
}

// Not through PyTorch's own functions, which can throw, log or call Python for a subclass of Tensor.
TensorFacts TorchLibrary::tensor(const TorchValue& value) const {
  const auto* words = reinterpret_cast<const Int*>(value.object + sizes_at_);
  const auto count = static_cast<size_t>(words[0]);
  const Int* sizes = count <= kInlineSizes ? words + 1 : reinterpret_cast<const Int*>(words[1]);
  TensorFacts facts{.sizes = {sizes, count},
                    .strides = {sizes + std::max(count, kInlineSizes), count},
                    .elements = words[kElementsWord],
                    .is_dense = members_of(value.object)[0] != 0,
                    .type = load<std::uint16_t>(DirectMemory(), reinterpret_cast<Address>(words + kTypeWord))};
  std::uint64_t elements = 1;
  for (const Int size : facts.sizes) elements *= size;
  // Nested tensors and those with symbolic sizes keep theirs elsewhere, and leave only zeros here.
  const bool is_blank = count > 0 && std::count(facts.sizes.begin(), facts.sizes.end(), 0) == std::ssize(facts.sizes);
  facts.has_sizes = !is_blank && static_cast<Int>(elements) == facts.elements && count <= kMostDimensions;
  return facts;
}

// A c10::StorageImpl begins with its data, the two words of their deleter, their device and their size.
template <typename Memory>
std::optional<StorageFacts> TorchLibrary::storage_of(Memory&& memory, Address tensor) const {
  const Address storage = load(memory, members_at(memory, tensor));
  if (storage == 0) return std::nullopt;
  const auto words = load<std::array<Address, 5>>(memory, members_at(memory, storage));
  return StorageFacts{.data = words[0],
                      .bytes = static_cast<Int>(words[4]),
                      .offset = load<Int>(memory, tensor + sizes_at_ + (kElementsWord - 1) * kWord),
                      .is_on_host = static_cast<std::uint8_t>(words[3]) == kHostDevice};
}

std::optional<StorageFacts> TorchLibrary::storage(const TorchValue& value) const {
  return storage_of(DirectMemory(), value.object);
}

// An expanded tensor has more elements than its storage, and so has one whose storage FSDP has given back.
template <typename Memory>
TensorExtent TorchLibrary::extent_of(Memory&& memory, Address tensor) const {
  if (tensor == 0 || tensor == undefined_tensor_) return {};
  const std::optional<StorageFacts> storage = storage_of(memory, tensor);
  if (!storage || storage->data == 0 || storage->bytes <= 0 || storage->offset < 0) return {};
  const auto type = load<std::uint16_t>(memory, tensor + sizes_at_ + kTypeWord * kWord);
  const Int width = catalog::tensor_bytes(1, catalog::torch_type_name(type));
  if (width <= 0) return {};
  const Int elements =
      std::min(load<Int>(memory, tensor + sizes_at_ + kElementsWord * kWord), storage->bytes / width - storage->offset);
  return elements <= 0 ? TensorExtent{} : TensorExtent{storage->data + storage->offset * width, elements * width};
}

TensorExtent TorchLibrary::extent(const TorchValue& value) const { return extent_of(DirectMemory(), value.object); }

// c10::TensorImpl::grad() only returns a member. It is at::Tensor::grad() that can warn.
TensorExtent TorchLibrary::gradient_extent(const TorchValue& value, CheckedMemory& memory) const {
  return gradient_ == nullptr ? TensorExtent{} : extent_of(memory, *gradient_(value.object));
}

// A torch::autograd::Node has a weak pointer to itself, or in later versions one word of counts. Its sequence number
// and its depth follow.
Int TorchLibrary::graph_depth(const TorchValue& value) const {
  constexpr Address kMostWeakCount = 255;
  const Address node = graph_node_ == nullptr ? 0 : graph_node_(&value.object);
  if (node == 0) return 0;
  const auto* words = reinterpret_cast<const Address*>(node);
  const auto weak_count = words[1] >> 32 & INT32_MAX;
  if (words[1] == node) return static_cast<Int>(words[4]);
  return weak_count > 0 && weak_count <= kMostWeakCount ? static_cast<Int>(words[3]) : 0;
}

ScalarFacts TorchLibrary::scalar(const TorchValue& value) const {
  const auto bits = static_cast<Int>(value.object);
  if (bool_tag_ == TorchValue::kNone) return {};
  if (value.tag == kIntTag) return {ScalarFacts::kInteger, bits};
  if (value.tag == kDoubleTag) return {ScalarFacts::kDouble, bits};
  // Only a Bool's first byte is set.
  return value.tag == bool_tag_ ? ScalarFacts{ScalarFacts::kBool, bits & 1} : ScalarFacts{};
}

// A c10::detail::ListImpl begins with its vector.
std::span<const TorchValue> TorchLibrary::list(const TorchValue& value) {
  const Address* words = members_of(value.object);
  return {reinterpret_cast<const TorchValue*>(words[0]), reinterpret_cast<const TorchValue*>(words[1])};
}

}  // namespace warpsight

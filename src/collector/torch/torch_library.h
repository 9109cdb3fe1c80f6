// PyTorch's operator callbacks (at::RecordFunction), reached through its exported symbols and with none of its headers.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/int.h"
#include "collector/stacks/own_memory.h"

namespace warpsight {

struct TorchRecord;  // at::RecordFunction

// c10::IValue
struct TorchValue {
  static constexpr std::uint32_t kNone = 0, kTensor = 1;

  Address object;
  std::uint32_t tag;
};

// at::ObserverContext, which PyTorch deletes after the end callback.
struct TorchContext {
  virtual ~TorchContext() = default;
};

struct TensorFacts {
  std::span<const Int> sizes, strides;
  Int elements = 0;
  bool has_sizes = false;  // not so for nested tensors
  bool is_dense = false;   // a sparse tensor, or a wrapper of another, has no storage and no strides
  int type = 0;            // a c10::ScalarType
};

struct StorageFacts {
  Address data = 0;
  Int bytes = 0;
  Int offset = 0;  // of the tensor, in elements
  bool is_on_host = false;
};

// Where a tensor's elements lie. It is empty for a tensor with none of its own, such as a wrapper of another.
struct TensorExtent {
  Address address = 0;
  Int bytes = 0;
};

struct ScalarFacts {
  static constexpr int kNoScalar = -1, kInteger = 4, kDouble = 7, kBool = 11;  // of c10::ScalarType

  int type = kNoScalar;
  Int bits = 0;
};

// Members move from version to version, so their places are found by looking at objects whose contents are known.
class TorchLibrary {
 public:
  using OnStart = std::unique_ptr<TorchContext> (*)(const TorchRecord*);
  using OnEnd = void (*)(const TorchRecord*, TorchContext*);
  enum class Scope { kOperators, kAnnotations };

  // Takes the path of libtorch_cpu.so. Throws where this version is not understood.
  explicit TorchLibrary(const std::string& path);

  // For all threads. The result is for remove_callback.
  std::uint64_t add_callback(Scope scope, OnStart on_start, OnEnd on_end) const;

  // Counts the autograd nodes that a thread makes. A backward operator has that of its node; -1 for none.
  Int sequence(const TorchRecord* record) const { return load<Int>(DirectMemory(), member(record, sequence_at_)); }
  // For a backward operator, the thread that made its node; otherwise 0.
  std::uint64_t forward_thread(const TorchRecord* record) const {
    return load(DirectMemory(), member(record, forward_thread_at_));
  }
  // Only during the start callback.
  std::span<const TorchValue> inputs(const TorchRecord* record) const;
  bool is_tensor(const TorchValue& value) const {
    return value.tag == TorchValue::kTensor && value.object != undefined_tensor_;
  }
  TensorFacts tensor(const TorchValue& value) const;
  // Empty for a tensor that is not dense.
  std::optional<StorageFacts> storage(const TorchValue& value) const;
  TensorExtent extent(const TorchValue& value) const;
  // Of its .grad, which another thread's backward pass may be replacing.
  TensorExtent gradient_extent(const TorchValue& value, CheckedMemory& memory) const;
  // The longest path through the tensor's autograd graph. 0 where it has none, or this version is not understood.
  Int graph_depth(const TorchValue& value) const;
  // Nothing is a scalar, or a list of numbers, where this version's tags are not understood.
  ScalarFacts scalar(const TorchValue& value) const;
  bool is_number_list(const TorchValue& value) const {
    return bool_tag_ != TorchValue::kNone && (is_int_list_(&value) || is_bool_list_(&value));
  }
  // Only for a value that is known to be a list.
  static std::span<const TorchValue> list(const TorchValue& value);

  bool (*is_tensor_list)(const TorchValue*) = nullptr;
  const char* (*name)(const TorchRecord*) = nullptr;
  bool (*is_async)(const TorchRecord*) = nullptr;
  std::uint64_t (*this_thread)() = nullptr;
  bool (*is_grad_enabled)() = nullptr;  // may be null
  void (*remove_callback)(std::uint64_t) = nullptr;

 private:
  struct Callback;

  static Address member(const TorchRecord* record, size_t offset) { return reinterpret_cast<Address>(record) + offset; }

  template <typename Memory>
  std::optional<StorageFacts> storage_of(Memory&& memory, Address tensor) const;
  template <typename Memory>
  TensorExtent extent_of(Memory&& memory, Address tensor) const;

  std::uint64_t (*add_callback_)(Callback) = nullptr;
  bool (*is_int_list_)(const TorchValue*) = nullptr;
  bool (*is_bool_list_)(const TorchValue*) = nullptr;
  Address (*graph_node_)(const Address* tensor) = nullptr;
  const Address* (*gradient_)(Address tensor) = nullptr;
  std::uint32_t bool_tag_ = TorchValue::kNone;
  Address undefined_tensor_ = 0;
  size_t sequence_at_ = 0;
  size_t forward_thread_at_ = 0;
  size_t sizes_at_ = 0;
};

}  // namespace warpsight

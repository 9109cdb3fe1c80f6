// CUPTI's tracing functions as one table, and the record layouts that are read.
#pragma once

#include <cupti.h>

#include <cstdint>
#include <string>

#include "nvidia/library.h"

namespace warpsight {

inline constexpr std::uint32_t kOldestCuptiVersion = 18;  // CUDA 11.8

// The layouts of CUDA 11.8. Every later one begins with the same fields, which tests/cupti_layouts.cpp checks against
// each header, and CUPTI itself steps from record to record, so one reader serves all versions.
using KernelRecord = CUpti_ActivityKernel8;
using MemcpyRecord = CUpti_ActivityMemcpy5;
using PeerCopyRecord = CUpti_ActivityMemcpyPtoP4;
using MemsetRecord = CUpti_ActivityMemset4;
using BlockRecord = CUpti_ActivityGraphTrace;
using MemoryRecord = CUpti_ActivityMemory3;
using MigrationRecord = CUpti_ActivityUnifiedMemoryCounter2;
using OverheadRecord = CUpti_ActivityOverhead;
using ApiRecord = CUpti_ActivityAPI;

// The CUPTI of CUDA 13.0 Update 1, from which graphs are traced in another way.
inline constexpr std::uint32_t kCupti13Update1 = 130001;

struct Cupti {
  // Throws where the file can't be loaded or is too old.
  explicit Cupti(const std::string& path);

  // As in "12.9".
  std::string release() const;
  std::string result_name(CUptiResult result) const;
  // Throws unless `result` is success. `call` names what returned it.
  void check(CUptiResult result, const char* call) const;

  Library library;
  std::uint32_t version = 0;

  decltype(&cuptiGetResultString) get_result_string = nullptr;
  decltype(&cuptiGetTimestamp) get_timestamp = nullptr;
  decltype(&cuptiSetThreadIdType) set_thread_id_type = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiGetCallbackName) get_callback_name = nullptr;
  decltype(&cuptiGetGraphNodeId) get_graph_node_id = nullptr;
  decltype(&cuptiGetStreamId) get_stream_id = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_buffer_callbacks = nullptr;
  decltype(&cuptiActivitySetAttribute) set_attribute = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityFlushAll) flush_all = nullptr;
  decltype(&cuptiActivityGetNextRecord) get_next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) get_dropped_records = nullptr;
  decltype(&cuptiActivityConfigureUnifiedMemoryCounter) configure_migrations = nullptr;
  // Null in versions that can only record all API calls or none.
  CUptiResult (*enable_runtime_api)(CUpti_CallbackId, std::uint8_t) = nullptr;
  CUptiResult (*enable_driver_api)(CUpti_CallbackId, std::uint8_t) = nullptr;
};

}  // namespace warpsight

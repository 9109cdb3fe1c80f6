// Makes the supposed changes in the plans of one Slicer's slices.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "analysis/path/speedup.h"
#include "analysis/stalls/replay.h"
#include "model/code_places.h"
#include "model/phases.h"

namespace warpsight {

class WhatIf {
 public:
  WhatIf(const Trace& trace, const RangePaths& paths, const std::vector<Supposition>& changes);

  bool empty() const { return edits_.empty(); }
  // Slices come in their Slicer's order.
  Plan changed(const Slice& slice, Plan plan);
  // With the events that they have changed so far.
  std::vector<Supposition> changes() const;

 private:
  struct Edit {
    Supposition change;
    std::vector<bool> holds_path = {false};  // by PathId
  };

  // Tells the phases of work as `summary --by phase` does.
  struct PhaseReader {
    explicit PhaseReader(const Trace& trace) : places(trace), meanings(trace), phases(trace, meanings) {}

    CodePlaces places;
    Meanings meanings;
    Phases phases;
  };

  bool is_inside(Edit& edit, PathId path) const;
  bool has_work(Edit& edit, const Slice& slice, size_t index) const;
  void read_phases(const Slice& slice);
  void read_ranges(const Slice& slice);
  void change_host(Edit& edit, const Slice& slice, Plan& plan) const;

  const Trace& trace_;
  const RangePaths& paths_;
  std::vector<Edit> edits_;
  Int process_ = kUnknown;
  std::optional<Scan<Range>> scan_;
  std::vector<Range> ranges_;                 // the changed ones that the slice's calls may lie in
  std::unique_ptr<PhaseReader> reader_;       // only where a phase is changed
  std::vector<std::optional<Phase>> phases_;  // of the slice's work
};

}  // namespace warpsight

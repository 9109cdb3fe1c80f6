// The graph of waits and its replay, on programs whose times can be worked out on paper.
#include "analysis/stalls/replay.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "advice/rule.h"
#include "model/graph/slicer.h"
#include "written.h"

namespace warpsight {
namespace {

constexpr Int kCallNs = 5 * kMicrosecond;

// One host thread. A kernel starts when its launch returns or when its stream is free, whichever is later.
class Program {
 public:
  explicit Program(Writer& writer) : writer_(writer) {}

  void launch(Int duration_ns, Int stream = 1, Int not_before_ns = 0) {
    call("cudaLaunchKernel", 0);
    const Int start_ns = std::max({host_ns_, free_ns[stream], not_before_ns});
    free_ns[stream] = start_ns + duration_ns;
    writer_.add(Kernel{0, start_ns, free_ns[stream], writer_.intern("k"), kUnknown, 0, 1, stream, correlation_});
  }
  void sync() { call("cudaDeviceSynchronize", *std::ranges::max_element(free_ns)); }
  void think(Int duration_ns) { host_ns_ += duration_ns; }

  std::array<Int, 3> free_ns{};

 private:
  void call(const char* name, Int until_ns) {
    const Int start_ns = std::exchange(host_ns_, std::max(host_ns_, until_ns) + kCallNs);
    writer_.add(ApiCall{0, start_ns, host_ns_, writer_.intern(name), 1, ++correlation_, 0});
  }

  Writer& writer_;
  Int host_ns_ = kSecond, correlation_ = 0;
};

std::vector<Slice> slices_of(const std::function<void(Program&)>& script) {
  const Trace trace = written(1024, [&](Writer& writer) {
    Program program(writer);
    script(program);
  });
  const std::vector<StepTrack> tracks{{.device = 0, .run = {trace.origin_ns(), trace.end_ns()}}};
  std::vector<Slice> slices;
  Slicer(trace, tracks).each([&](const Slice& slice) { slices.push_back(slice); });
  return slices;
}

Int gain_of_halving(const Slice& slice, size_t work) {
  Plan plan(slice);
  plan.work(work).duration_ns /= 2;
  return replay_gain_ns(slice, plan);
}

TEST(Replay, AnUnchangedPlanEndsAsRecordedAndNoFixGainsMoreThanItRemoves) {
  EXPECT_TRUE(rc::check([] {
    const Slice slice = slices_of([](Program& program) {
      for (int left = *rc::gen::inRange(1, 60); left > 0; --left) {
        program.launch(*rc::gen::inRange<Int>(1, 100) * kMicrosecond, *rc::gen::inRange(0, 3));
        program.think(*rc::gen::inRange<Int>(0, 50) * kMicrosecond);
        if (*rc::gen::inRange(0, 5) == 0) program.sync();
      }
    })[0];
    // A gain is never below zero, so a replay that ran late shows only against a later end.
    Slice longer = slice;
    longer.to_ns += 7;
    RC_ASSERT(replay_gain_ns(longer, Plan(slice)) == 7);
    for (size_t work = 0; work < slice.work.size(); ++work)
      RC_ASSERT(gain_of_halving(slice, work) <= slice.work[work].duration_ns() / 2);
  }));
}

TEST(Replay, AKernelGainsWhereTheGpuSetsThePaceAndNotWhereTheHostDoes) {
  for (const auto& [think_ns, gain_ns] : {std::pair{Int{0}, 50 * kMicrosecond}, {150 * kMicrosecond, 0}}) {
    const Slice slice = slices_of([think_ns = think_ns](Program& program) {
      for (int step = 0; step < 5; ++step) {
        program.launch(100 * kMicrosecond);
        program.think(think_ns);
      }
    })[0];
    EXPECT_EQ(gain_of_halving(slice, 1), gain_ns);
  }
}

TEST(Replay, AKernelBesideALongerOneGainsNothing) {
  const Slice slice = slices_of([](Program& program) {
    program.launch(1000 * kMicrosecond, 1);
    program.launch(400 * kMicrosecond, 2);
    program.sync();
    program.launch(10 * kMicrosecond, 1);
  })[0];
  EXPECT_EQ(slice.calls[2].awaited, 0);
  EXPECT_EQ(gain_of_halving(slice, 1), 0);
  EXPECT_EQ(gain_of_halving(slice, 0), 500 * kMicrosecond);
}

TEST(Replay, WorkThatStartsAsAnotherStreamEndsFollowsIt) {
  const Slice slice = slices_of([](Program& program) {
    program.launch(1000 * kMicrosecond, 1);
    program.launch(100 * kMicrosecond, 2, program.free_ns[1]);
  })[0];
  ASSERT_EQ(slice.work[1].waits.count, 1);
  EXPECT_EQ(slice.of(slice.work[1].waits)[0].work, 0);
  EXPECT_EQ(gain_of_halving(slice, 0), 500 * kMicrosecond);
}

TEST(Replay, WithoutASyncHostWorkHidesBehindTheKernel) {
  const Slice slice = slices_of([](Program& program) {
    program.launch(1000 * kMicrosecond);
    program.sync();
    program.think(300 * kMicrosecond);
    program.launch(1000 * kMicrosecond);
  })[0];
  Plan without_sync(slice), faster(slice);
  without_sync.remove(slice, 1);
  faster.work(1).duration_ns = 600 * kMicrosecond;
  // All that stays between the two kernels is the usual gap in a queue.
  const Int idle_ns = 300 * kMicrosecond + 2 * kCallNs - slice.queue_gap_ns;
  EXPECT_EQ(replay_gain_ns(slice, without_sync), idle_ns);
  Plan both = without_sync;
  both.combine(faster);
  EXPECT_EQ(replay_gain_ns(slice, both), idle_ns + 400 * kMicrosecond);
  EXPECT_EQ(replay_gain_ns(slice, without_sync), idle_ns) << "a copy's changes reached the original";
}

TEST(Slices, ALongRunIsCutWithoutLosingTimeWorkOrLaunches) {
  constexpr Int kLaunches = 70'000;
  const std::vector<Slice> slices = slices_of([](Program& program) {
    for (Int launch = 0; launch < kLaunches; ++launch) {
      program.launch(8 * kMicrosecond);
      if (launch % 100 == 99) program.sync();
    }
  });
  ASSERT_GT(slices.size(), 1U);
  Int launched = 0;
  for (size_t index = 0; index < slices.size(); ++index) {
    launched += std::ranges::count_if(slices[index].work, [](const GpuWork& work) { return work.call != kNoIndex; });
    EXPECT_EQ(slices[index].from_ns, index == 0 ? kSecond : slices[index - 1].to_ns);
  }
  EXPECT_EQ(launched, kLaunches);
}

TEST(Rules, AnIdHasOneTestOfAKindAndOnlyRulesThatExistAreNamed) {
  std::set<std::string_view> ids{""};
  std::set<std::tuple<std::string_view, size_t, Need>> tests;
  std::vector<std::string_view> repeated;
  for (const Rule& rule : all_rules()) {
    ids.insert(rule.id);
    if (!tests.emplace(rule.id, rule.test.index(), rule.need).second) repeated.push_back(rule.id);
  }
  // It has a place as a cause and one as a symptom, and holds in at most one of them.
  EXPECT_EQ(repeated, std::vector<std::string_view>{"small-batch"});
  for (const Rule& rule : all_rules()) {
    std::vector<std::string_view> named;
    if (const auto* run = std::get_if<RunTest>(&rule.test)) named = {run->cause_of};
    if (const auto* kernel = std::get_if<KernelTest>(&rule.test)) named = {kernel->unless[0], kernel->unless[1]};
    for (const std::string_view id : named) EXPECT_TRUE(ids.contains(id)) << rule.id << " names " << id;
  }
}

}  // namespace
}  // namespace warpsight

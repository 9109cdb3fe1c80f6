#include "report/rank_result.h"

#include <algorithm>

namespace warpsight {
namespace {

constexpr size_t kRowsShown = 8;

bool has_times(const RankTimes& job) { return !job.ranks.empty() && known(job.ranks[0].compute_ns); }

// Where people do not see them all, the latest come first.
std::vector<RankTime> rank_rows(const RankTimes& job) {
  std::vector<RankTime> ranks = job.ranks;
  if (ranks.size() > kRowsShown)
    std::ranges::stable_sort(ranks, std::greater<>(), [](const RankTime& row) { return row.late.total_ns; });
  if (has_times(job)) return ranks;
  for (RankTime& row : ranks) row.split.calls = row.split.matched = kUnknown;
  return ranks;
}

Int late_ns(const RankTime& row) { return row.split.matched > 0 ? row.late.total_ns : kUnknown; }

std::optional<double> drift_ppm(const RankTime& row) {
  return row.clock_drift_ppm.is_known() ? std::optional(row.clock_drift_ppm.value()) : std::nullopt;
}

Int bus_rate(const CollectiveTime& row) {
  return row.bus_ns > 0 ? static_cast<Int>(std::min(1e9 * row.bus_bytes / row.bus_ns, 1e18)) : kUnknown;
}

const Record<RankTime>& rank_record() {
  static const auto record =
      Record<RankTime>("Rank", "One rank of a job. Its times are null without communication.")
          .nullable("rank", &RankTime::rank, "Its number in the job.", {"Rank", Unit::kId})
          .nullable("compute_ns", &RankTime::compute_ns, "The time in kernels other than communication.", "Compute")
          .nullable(
              "collectives", [](auto& it) { return it.split.calls; }, "Its communication kernels.", "Collectives")
          .nullable(
              "collective_ns", [](auto& it) { return it.split.total_ns; }, "Their summed time.", "In all")
          .nullable(
              "matched", [](auto& it) { return it.split.matched; }, "Those found on the other ranks too.", "Matched")
          .nullable(
              "waiting_ns", [](auto& it) { return it.split.waiting_ns; },
              "The time of matched collectives until the last rank had joined.", "Waiting")
          .nullable(
              "transfer_ns", [](auto& it) { return it.split.transfer_ns; }, "Their time from then on.", "Transfer")
          .nullable("late_ns", late_ns, "How much later than the median rank it joined them, in all.", "Late")
          .nullable("clock_offset_ns", &RankTime::clock_offset_ns,
                    "How far its clock was ahead of the reference at its first event.", {"Clock", Look::kIfAny})
          .nullable("clock_drift_ppm", drift_ppm, "How fast its clock gained, in parts per million.")
          .nullable("clock_error_ns", &RankTime::clock_error_ns, "How far its corrected times may be off.",
                    {"Within", Look::kIfAny})
          .nullable("host", &RankTime::host, "The machine that it ran on.", {"Host", Look::kIfAny});
  return record;
}

const Record<CollectiveTime>& collective_record() {
  static const auto record =
      Record<CollectiveTime>("Collective", "One kind of collective, summed over the ranks.")
          .key(
              "calls", [](auto& it) { return it.split.calls; }, "How often it ran.", "Calls")
          .nullable("bytes", &CollectiveTime::bytes, "The summed size of the messages.", {"Size", Look::kIfAny})
          .nullable("total_ns", [](auto& it) { return it.split.total_ns; }, "Its kernels' time.",
                    {"Total", Look::kIfAny})
          .key(
              "matched", [](auto& it) { return it.split.matched; }, "The calls found on the other ranks too.")
          .nullable("waiting_ns", [](auto& it) { return it.split.waiting_ns; },
                    "The time of matched calls until the last rank had joined.", {"Waiting", Look::kIfAny})
          .nullable("transfer_ns", [](auto& it) { return it.split.transfer_ns; }, "Their time from then on.",
                    {"Transfer", Look::kIfAny})
          .nullable("bus_bytes_per_s", bus_rate, "The bus bandwidth, as nccl-tests defines it, without known waiting.",
                    {"Bus", Unit::kBytesPerSecond, Look::kIfAny})
          .last_in_csv()
          .nullable("ranks", &CollectiveTime::ranks, "The size of the communicator.", {"Ranks", Look::kIfAny})
          .key("operation", &CollectiveTime::operation, "What it does, such as an all-reduce.", "Operation")
          .nullable("communicator", &CollectiveTime::communicator, "The group of ranks.",
                    {"Communicator", Look::kIfAny});
  return record;
}

}  // namespace

const Record<RankTimes>& job_record() {
  static const auto record =
      Record<RankTimes>()
          .nullable("world_size", &RankTimes::world_size, "The number of ranks in the job.")
          .key("missing_ranks", &RankTimes::missing_ranks, "The job's ranks that the trace lacks.")
          .list("ranks", rank_record(), rank_rows, "Empty for fewer than two ranks.")
          .showing(kRowsShown)
          .list("collectives", collective_record(), &RankTimes::collectives, "Most time first.", "Collectives")
          .showing(kRowsShown);
  return record;
}

void title_ranks(const RankTimes& job, Document& document) {
  if (!has_times(job)) return;
  table_in(document, "ranks").title =
      job.ranks.size() > kRowsShown ? "Ranks, the latest first, with their collectives split into waiting and transfer"
                                    : "Ranks, with their collectives split into waiting and transfer";
}

}  // namespace warpsight

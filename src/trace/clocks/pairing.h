// Ways to pair two ranks' exchanges when neither their clocks nor their counts can be trusted.
#pragma once

#include <vector>

#include "trace/clocks/exchanges.h"

namespace warpsight {

// Times are nanoseconds in doubles, each rank's from the end of its first exchange.
struct Pair {
  size_t index;       // among the rank's own
  double time;        // of the rank's own end
  double difference;  // from that to the reference's end
  double gap;         // between the reference's exchanges of this kind, around here
};

class Pairing {
 public:
  // A guess that one of the rank's exchanges ended at this difference from the reference's.
  struct Seed {
    size_t index;
    double difference;
  };

  // Neither list is empty. Only the kinds that both have take part.
  Pairing(const std::vector<Exchange>& reference, const std::vector<Exchange>& own);

  size_t own_count() const { return own_.size(); }
  size_t reference_count() const { return reference_count_; }
  // The difference between two ends where the clocks agree.
  double no_difference() const { return no_difference_; }

  // A handful, in a time that does not grow with the lists.
  std::vector<Seed> seeds() const;
  // The likely seeds on either side of a difference, which are mostly a step or two away from it.
  std::vector<Seed> seeds_beside(double difference) const;
  // The pairs that follow from a seed, in time order.
  std::vector<Pair> follow(const Seed& seed) const;

 private:
  struct End {
    double time;
    double gap;  // since the last of its kind
    Int duration_ns;
    size_t kind;
  };

  std::vector<size_t> landmarks() const;
  std::vector<Seed> votes(const std::vector<size_t>& landmarks) const;
  void find_agreements();
  void walk(const Seed& seed, int step, std::vector<Pair>& pairs) const;

  std::vector<std::vector<End>> reference_;  // by kind
  std::vector<End> own_;
  std::vector<Seed> agreements_;  // the closest first
  size_t reference_count_ = 0;
  double no_difference_;
};

}  // namespace warpsight

#include "cpu/top_k.h"

#include <algorithm>
#include <vector>

namespace vsm {
namespace {

struct Candidate {
  float score;
  int64_t row;
};

bool better(const Candidate& a, const Candidate& b) {
  return a.score != b.score ? a.score > b.score : a.row < b.row;
}

// Nearly every run of scores holds nothing good enough, and this test vectorises.
bool any_above(const float* scores, const float* scales, int64_t count, float bar) {
  int above = 0;
  for (int64_t i = 0; i < count; ++i) above |= scores[i] * scales[i] > bar;
  return above;
}

}  // namespace

void merge_top_k(const TopKJob& job) {
  constexpr int64_t kRun = 64;
  std::vector<Candidate> heap(job.k);  // The worst is on top.
  for (int64_t query = 0; query < job.n_queries; ++query) {
    const float* scores = job.scores + query * job.n_columns;
    float* best_scores = job.best_scores + query * job.k;
    int64_t* best_rows = job.best_rows + query * job.k;
    for (int64_t i = 0; i < job.k; ++i) heap[job.k - 1 - i] = {best_scores[i], best_rows[i]};
    for (int64_t start = 0; start < job.n_columns; start += kRun) {
      const int64_t count = std::min(kRun, job.n_columns - start);
      if (!any_above(scores + start, job.scales + start, count, heap[0].score)) continue;
      for (int64_t column = start; column < start + count; ++column) {
        const float score = scores[column] * job.scales[column];
        if (!(score > heap[0].score)) continue;
        std::pop_heap(heap.begin(), heap.end(), better);
        heap.back() = {score, job.first_row + column};
        std::push_heap(heap.begin(), heap.end(), better);
      }
    }
    std::sort_heap(heap.begin(), heap.end(), better);
    for (int64_t i = 0; i < job.k; ++i) {
      best_scores[i] = heap[i].score;
      best_rows[i] = heap[i].row;
    }
  }
}

}  // namespace vsm

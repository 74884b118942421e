#include "cuda/top_k.h"
#include "cuda/warp.cuh"

namespace vsm::cuda {
namespace {

constexpr int kThreads = 128, kPerThread = 8, kTile = kThreads * kPerThread;

// The scores of one tile that beat the list's last, in no order.
struct Candidates {
  float scores[kTile];
  int32_t columns[kTile];  // Within the tile.
  int64_t places[kTile];
  int count;
};

// One query's best so far, best first.
struct BestList {
  float* scores;
  int64_t* rows;
  int64_t size;
};

VSM_DEVICE void collect(const TopKJob& job, int64_t start, float bar, Candidates& found) {
  const float* scores = job.scores + blockIdx.x * job.n_columns;
  float mine[kPerThread];
  VSM_UNROLL for (int i = 0; i < kPerThread; ++i) {
    const int64_t column = start + i * kThreads + threadIdx.x;
    mine[i] = column < job.n_columns ? scores[column] * job.scales[column] : bar;
  }
  VSM_UNROLL for (int i = 0; i < kPerThread; ++i) {
    if (!(mine[i] > bar)) continue;
    const int slot = atomicAdd(&found.count, 1);
    found.scores[slot] = mine[i];
    found.columns[slot] = i * kThreads + threadIdx.x;
  }
}

// How many entries, old and new, come before candidate i. Old entries have the lower rows.
VSM_DEVICE int64_t place_of(int i, const Candidates& found, int count, const BestList& best) {
  const float score = found.scores[i];
  int64_t place = 0;
  for (int64_t end = best.size; place < end;) {
    const int64_t middle = (place + end) / 2;
    best.scores[middle] >= score ? place = middle + 1 : end = middle;
  }
  for (int j = 0; j < count && place < best.size; ++j) {
    place += found.scores[j] > score ||
             (found.scores[j] == score && found.columns[j] < found.columns[i]);
  }
  return place;
}

// Entries only move back, so working from the back overwrites none that is still to be read.
VSM_DEVICE void make_room(const Candidates& found, int count, const BestList& best) {
  for (int64_t end = best.size; end > 0; end -= kThreads) {
    const int64_t from = end - 1 - threadIdx.x;
    const float score = from >= 0 ? best.scores[from] : 0;
    const int64_t row = from >= 0 ? best.rows[from] : 0;
    int64_t to = from;
    for (int j = 0; j < count && from >= 0 && to < best.size; ++j) to += found.scores[j] > score;
    __syncthreads();
    if (to > from && to < best.size) best.scores[to] = score, best.rows[to] = row;
  }
}

__global__ void __launch_bounds__(kThreads) top_k(const __grid_constant__ TopKJob job) {
  Candidates& found = *reinterpret_cast<Candidates*>(shared_memory);
  const BestList best = {job.best_scores + blockIdx.x * job.k, job.best_rows + blockIdx.x * job.k,
                         job.k};
  for (int64_t start = 0; start < job.n_columns; start += kTile) {
    if (threadIdx.x == 0) found.count = 0;
    __syncthreads();
    collect(job, start, best.scores[best.size - 1], found);
    __syncthreads();
    const int count = found.count;
    for (int i = threadIdx.x; i < count; i += kThreads) {
      found.places[i] = place_of(i, found, count, best);
    }
    __syncthreads();
    if (count > 0) make_room(found, count, best);
    for (int i = threadIdx.x; i < count; i += kThreads) {
      if (found.places[i] >= best.size) continue;
      best.scores[found.places[i]] = found.scores[i];
      best.rows[found.places[i]] = job.first_row + start + found.columns[i];
    }
  }
}

}  // namespace

void merge_top_k(const TopKJob& job, const Queue& queue) {
  launch(top_k, {job.n_queries, kThreads, sizeof(Candidates)}, queue, job);
}

}  // namespace vsm::cuda

#include <math.h>

#include "cuda/top_k.h"
#include "cuda/warp.cuh"

namespace vsm::cuda {
namespace {

constexpr int kThreads = 128;
constexpr int kPerThread = 8;
constexpr int kTile = kThreads * kPerThread;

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

// One query's scores, as the job gives them.
struct JobColumns {
  VSM_DEVICE float score(int64_t column) const { return scores[column] * scales[column]; }
  VSM_DEVICE int64_t row(int64_t column) const { return first_row + column; }

  const float* scores;
  const float* scales;
  int64_t first_row;
};

// One query's lists from its parts, end to end. Among equal scores, the lower row is further left.
struct PartColumns {
  VSM_DEVICE float score(int64_t column) const { return scores[column]; }
  VSM_DEVICE int64_t row(int64_t column) const { return rows[column]; }

  const float* scores;
  const int64_t* rows;
};

template <typename Columns>
VSM_DEVICE void collect(const Columns& columns, int64_t start, int64_t end, float bar,
                        Candidates& found) {
  float mine[kPerThread];
  VSM_UNROLL for (int i = 0; i < kPerThread; ++i) {
    const int64_t column = start + i * kThreads + threadIdx.x;
    mine[i] = column < end ? columns.score(column) : bar;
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
    if (best.scores[middle] >= score) {
      place = middle + 1;
    } else {
      end = middle;
    }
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
    if (to > from && to < best.size) {
      best.scores[to] = score;
      best.rows[to] = row;
    }
  }
}

// Merges the columns of [begin, end) that score above `floor` into the list, a tile at a time.
template <typename Columns>
VSM_DEVICE void merge(const Columns& columns, int64_t begin, int64_t end, float floor,
                      const BestList& best) {
  Candidates& found = *reinterpret_cast<Candidates*>(shared_memory);
  for (int64_t start = begin; start < end; start += kTile) {
    if (threadIdx.x == 0) found.count = 0;
    __syncthreads();
    collect(columns, start, end, fmaxf(floor, best.scores[best.size - 1]), found);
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
      best.rows[found.places[i]] = columns.row(start + found.columns[i]);
    }
  }
}

VSM_DEVICE JobColumns columns_of(const TopKJob& job, int64_t query) {
  return {job.scores + query * job.n_columns, job.scales, job.first_row};
}

VSM_DEVICE BestList best_of(const TopKJob& job, int64_t query) {
  return {job.best_scores + query * job.k, job.best_rows + query * job.k, job.k};
}

__global__ void __launch_bounds__(kThreads) top_k(const __grid_constant__ TopKJob job) {
  merge(columns_of(job, blockIdx.x), 0, job.n_columns, -INFINITY, best_of(job, blockIdx.x));
}

// What cannot beat the query's present k-th best is left out of the part's list too. Unless it
// is told that eight blocks a processor are enough, nvcc 12.0 spills registers to fit more.
__global__ void __launch_bounds__(kThreads, 8)
    top_k_of_part(const __grid_constant__ TopKJob job, const __grid_constant__ TopKParts parts) {
  const int64_t query = blockIdx.x / parts.count;
  const int64_t part = blockIdx.x % parts.count;
  const BestList list = {parts.scores + blockIdx.x * job.k, parts.rows + blockIdx.x * job.k, job.k};
  for (int64_t place = threadIdx.x; place < list.size; place += kThreads) {
    list.scores[place] = -INFINITY;
    list.rows[place] = 0;
  }
  const int64_t begin = job.n_columns * part / parts.count;
  const int64_t end = job.n_columns * (part + 1) / parts.count;
  merge(columns_of(job, query), begin, end, best_of(job, query).scores[job.k - 1], list);
}

__global__ void __launch_bounds__(kThreads)
    merge_parts(const __grid_constant__ TopKJob job, const __grid_constant__ TopKParts parts) {
  const int64_t size = parts.count * job.k;
  const PartColumns columns = {parts.scores + blockIdx.x * size, parts.rows + blockIdx.x * size};
  merge(columns, 0, size, -INFINITY, best_of(job, blockIdx.x));
}

}  // namespace

void merge_top_k(const TopKJob& job, const Queue& queue) {
  launch(top_k, {job.n_queries, kThreads, sizeof(Candidates)}, queue, job);
}

void merge_top_k_in_parts(const TopKJob& job, const TopKParts& parts, const Queue& queue) {
  launch(top_k_of_part, {job.n_queries * parts.count, kThreads, sizeof(Candidates)}, queue, job,
         parts);
  launch(merge_parts, {job.n_queries, kThreads, sizeof(Candidates)}, queue, job, parts);
}

}  // namespace vsm::cuda

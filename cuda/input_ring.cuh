// The input rows of the tokens that a warp's windows can reach, in shared memory.
//
// A token is opened when a window first reaches it: its row, or the mean of its subwords' rows, is
// copied to a slot and trained there. Once no window can reach it, it is closed: the copy's change
// is added to the table. So a row is read once and added to once, for all the windows it is in.
#pragma once

#include "cuda/fast_math.cuh"
#include "cuda/lock_free.cuh"
#include "cuda/table_piece.cuh"
#include "cuda/word2vec.h"

namespace vsm::cuda {

// The ring has a row for each slot, then each of those as it was opened, then one piece of zeros.
__host__ VSM_DEVICE int64_t ring_pieces(const Word2VecJob& job) {
  return 2 * (2 * int64_t{job.window} + 1) * row_pieces(job.dim) + 1;
}

// A lane touches only its own piece of each slot, so the ring needs no barrier. Lanes past the
// row's end all read one piece of zeros, and write nothing.
template <bool Subwords>
class InputRing {
 public:
  // The ring begins at piece `start` of shared memory.
  VSM_DEVICE InputRing(const Word2VecJob& job, const Word2VecWork& work, int start)
      : job_(job),
        work_(work),
        table_(job.input, job.dim, job.stride),
        size_(2 * job.window + 1),
        first_(held(sizeof(float4) * (start + own_piece(job)))),
        row_bytes_(held(lane() < row_pieces(job.dim) ? sizeof(float4) * row_pieces(job.dim) : 0)) {
    if (lane() == row_pieces(job.dim)) piece_of(0) = {};
    __syncwarp();
  }

  VSM_DEVICE void start_sentence() { n_opened_ = n_closed_ = lap_start_ = 0; }

  // The slot of the token at `place` in the sentence, which must be open.
  VSM_DEVICE unsigned slot_of(int place) const {
    const unsigned slot = place - lap_start_;
    return min(slot, slot - size_);  // Below size_, the difference wraps to a huge number.
  }

  VSM_DEVICE float4 load(unsigned slot) const { return piece_of(slot); }

  VSM_DEVICE void store(unsigned slot, float4 value) const {
    if (has_piece()) piece_of(slot) = value;
  }

  // Returns `sum` plus the rows of the places in [begin, end).
  VSM_DEVICE float4 add_up(int begin, int end, float4 sum) const {
    VSM_NO_UNROLL for (int place = begin; place < end; ++place) {
      sum = add_scaled(sum, 1, load(slot_of(place)));
    }
    return sum;
  }

  VSM_DEVICE void add_to_each(int begin, int end, float4 change) const {
    if (!has_piece()) return;
    VSM_NO_UNROLL for (int place = begin; place < end; ++place) {
      float4& piece = piece_of(slot_of(place));
      piece = add_scaled(piece, 1, change);
    }
  }

  VSM_DEVICE void open_through(int last, const KeptToken* kept) {
    VSM_NO_UNROLL for (; n_opened_ <= last; ++n_opened_) {
      const uint32_t word = kept[n_opened_].word;
      const float4 row = Subwords ? mean_of_parts(word) : load_row(word);
      const unsigned slot = slot_of(n_opened_);
      store(slot, row);
      store(slot + size_, row);
    }
  }

  VSM_DEVICE void close_through(int last, const KeptToken* kept) {
    VSM_NO_UNROLL while (n_closed_ <= last) {
      const KeptToken token = kept[n_closed_];
      const unsigned slot = n_closed_ - lap_start_;
      const float4 change = add_scaled(load(slot), -1, load(slot + size_));
      if constexpr (Subwords) {
        add_to_parts(token.word, change);
      } else {
        add_to_row(token.word, scaled(token.damping, change));
      }
      ++n_closed_;
      if (slot + 1 == size_) lap_start_ = n_closed_;
    }
  }

 private:
  static VSM_DEVICE int own_piece(const Word2VecJob& job) {
    return lane() < row_pieces(job.dim) ? lane() : static_cast<int>(ring_pieces(job)) - 1;
  }

  VSM_DEVICE bool has_piece() const { return row_bytes_ != 0; }

  VSM_DEVICE float4& piece_of(unsigned slot) const {
    return shared_at<float4>(first_ + slot * row_bytes_);
  }

  VSM_DEVICE float4 load_row(uint32_t row) const {
    return load_lock_free_from_l2(table_.in_row(row));
  }

  VSM_DEVICE void add_to_row(uint32_t row, float4 change) const {
    if (has_piece()) add_atomically(table_.in_row(row), change);
  }

  VSM_DEVICE float4 mean_of_parts(uint32_t word) const {
    const uint32_t* const parts = job_.parts + job_.part_offsets[word];
    const int count = static_cast<int>(job_.part_offsets[word + 1] - job_.part_offsets[word]);
    float4 sum = {};
    for (int i = 0; i < count; ++i) sum = add_scaled(sum, 1, load_row(parts[i]));
    return scaled(fast_reciprocal(count), sum);
  }

  VSM_DEVICE void add_to_parts(uint32_t word, float4 change) const {
    const uint32_t* const parts = job_.parts + job_.part_offsets[word];
    const int count = static_cast<int>(job_.part_offsets[word + 1] - job_.part_offsets[word]);
    for (int i = 0; i < count; ++i) {
      add_to_row(parts[i], scaled(work_.damping.input[parts[i]], change));
    }
  }

  const Word2VecJob& job_;
  const Word2VecWork& work_;
  const TablePiece table_;
  const unsigned size_;
  const int first_;      // Where in shared memory this lane's piece of slot 0 is, in bytes.
  const int row_bytes_;  // From there to its piece of the next slot.
  int n_opened_ = 0;
  int n_closed_ = 0;
  int lap_start_ = 0;  // The last place up to n_closed_ whose slot is 0.
};

}  // namespace vsm::cuda

// The CUDA kernels' schedule on one CPU thread, at its worst: in each round every warp takes one
// gradient step from the same stale weights, and only then are all the changes added.
#include <pybind11/stl.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "bindings/jobs.h"

#if defined(__x86_64__) && defined(__linux__)
#define VSM_FAST \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#else
#define VSM_FAST
#endif

namespace vsm {
namespace {

constexpr int kFloatsPerLine = 16;

// Rows are whole numbers of these.
using Line = float __attribute__((vector_size(4 * kFloatsPerLine), aligned(4), may_alias));

Line& line_at(float* values) { return *reinterpret_cast<Line*>(values); }
const Line& line_at(const float* values) { return *reinterpret_cast<const Line*>(values); }

float sum_of(const Line& line) {
  const auto eight = __builtin_shufflevector(line, line, 0, 1, 2, 3, 4, 5, 6, 7) +
                     __builtin_shufflevector(line, line, 8, 9, 10, 11, 12, 13, 14, 15);
  const auto four = __builtin_shufflevector(eight, eight, 0, 1, 2, 3) +
                    __builtin_shufflevector(eight, eight, 4, 5, 6, 7);
  return (four[0] + four[2]) + (four[1] + four[3]);
}

void add_scaled(float* to, float scale, const float* from, int size) {
  int i = 0;
  for (; i + kFloatsPerLine <= size; i += kFloatsPerLine)
    line_at(to + i) += scale * line_at(from + i);
  for (; i < size; ++i) to[i] += scale * from[i];
}

void prefetch(const float* row, int size) {
  for (int i = 0; i < size; i += kFloatsPerLine) __builtin_prefetch(row + i);
}

// A matrix whose changes are held back until the round ends, and then added with damping.
class StaleMatrix {
 public:
  StaleMatrix(float* values, int width, const float* damping)
      : values_(values), width_(width), damping_(damping) {}

  const float* row(size_t row) const { return values_ + row * width_; }

  void add(uint32_t row, const float* change) {
    changed_rows_.push_back(row);
    changes_.insert(changes_.end(), change, change + width_);
  }

  VSM_FAST void end_round() {
    constexpr size_t kAhead = 4;
    for (size_t i = 0; i < changed_rows_.size(); ++i) {
      if (i + kAhead < changed_rows_.size()) prefetch(row(changed_rows_[i + kAhead]), width_);
      const size_t row = changed_rows_[i];
      add_scaled(values_ + row * width_, damping_[row], &changes_[i * width_], width_);
    }
    changed_rows_.clear();
    changes_.clear();
  }

 private:
  float* values_;
  int width_;
  const float* damping_;
  std::vector<uint32_t> changed_rows_;
  std::vector<float> changes_;
};

// What all warps share.
struct Model {
  StaleMatrix input;
  StaleMatrix output;
  StaleMatrix shift;
  Tally tally;
  std::vector<float> scratch;  // kStepOutputs + 1 rows.
};

// The input rows of the tokens around a centre. With a ring, a token has a copy of its own from
// when a window first reaches it until none can. Without, it is read from the model at each step.
class InputRows {
 public:
  InputRows(const Word2VecJob& job, bool has_ring)
      : job_(job), places_(has_ring ? 2 * job.window + 1 : 0), ring_(2 * places_ * job.stride) {}

  void open(int place, uint32_t word, const Model& model) {
    if (places_ == 0) return;
    float* const copy = &ring_[offset(place)];
    const std::span<const uint32_t> rows = parts(word);
    std::fill_n(copy, job_.stride, 0);
    for (const uint32_t row : rows) {
      add_scaled(copy, 1.0f / rows.size(), model.input.row(row), job_.stride);
    }
    std::copy_n(copy, job_.stride, copy + job_.stride);
  }

  void close(int place, uint32_t word, Model& model) {
    if (places_ == 0) return;
    float* const copy = &ring_[offset(place)];
    add_scaled(copy, -1, copy + job_.stride, job_.stride);
    for (const uint32_t row : parts(word)) model.input.add(row, copy);
  }

  const float* row(int place, uint32_t word, const Model& model) const {
    return places_ > 0 ? &ring_[offset(place)] : model.input.row(word);
  }

  void add(int place, uint32_t word, const float* change, Model& model) {
    if (places_ > 0) {
      add_scaled(&ring_[offset(place)], 1, change, job_.stride);
    } else {
      model.input.add(word, change);
    }
  }

 private:
  size_t offset(int place) const { return size_t{2} * (place % places_) * job_.stride; }

  std::span<const uint32_t> parts(const uint32_t& word) const {
    if (!job_.parts) return {&word, 1};
    return {job_.parts + job_.part_offsets[word], job_.parts + job_.part_offsets[word + 1]};
  }

  const Word2VecJob& job_;
  int places_;
  std::vector<float> ring_;  // For each place: the copy, then the row as it was opened.
};

class Warp {
 public:
  Warp(const Word2VecJob& job, bool has_ring)
      : job_(job), inputs_(job, has_ring), mean_(job.stride), mean_change_(job.stride) {}

  bool is_idle() const { return centre_ == std::ssize(kept_); }

  void take(const Stretch& stretch) {
    stretch_ = stretch;
    centre_ = n_opened_ = n_closed_ = 0;
    kept_.clear();
    int64_t position = stretch.begin;
    for (int64_t sentence = stretch.sentence; position < stretch.end; ++sentence) {
      const int first = kept_.size();
      for (const int64_t end = sentence_end(job_, stretch, sentence); position < end; ++position) {
        const uint32_t word = job_.ids[position - job_.first_token];
        const int radius = window_radius(job_, word, position);
        const int place = kept_.size();
        if (radius) kept_.push_back({word, std::max(place - radius, first), place + radius});
      }
      const int end = kept_.size();
      for (int i = first; i < end; ++i) kept_[i].last = std::min(kept_[i].last, end - 1);
      if (end == first + 1) kept_.pop_back();
    }
  }

  // Chooses the next step's outputs, and starts to fetch its rows.
  void plan(const Model& model) {
    const Window& window = kept_[centre_];
    const int end = std::min(next_decision_ + kStepOutputs, decision_count(job_, window.word));
    for (int n = 0; n < kStepOutputs; ++n) {
      decisions_[n] = {};
      if (next_decision_ + n >= end) continue;
      decisions_[n] = decision_of(job_, stretch_, centre_, window.word, next_decision_ + n);
      prefetch(model.output.row(decisions_[n].row), job_.stride);
    }
    for (int place = window.first; place <= window.last; ++place) {
      prefetch(inputs_.row(place, kept_[place].word, model), job_.stride);
      if (place >= n_opened_) prefetch(model.input.row(kept_[place].word), job_.stride);
    }
  }

  VSM_FAST void step(Model& model) {
    const Window window = kept_[centre_];
    const int n_contexts = window.last - window.first;
    for (; n_opened_ <= window.last; ++n_opened_) {
      inputs_.open(n_opened_, kept_[n_opened_].word, model);
    }
    const int end = job_.cbow ? n_contexts : std::min(next_input_ + kStepInputs, n_contexts);
    const bool is_first = next_decision_ == 0;
    next_decision_ += kStepOutputs;
    const bool is_last = next_decision_ >= decision_count(job_, window.word);
    if (job_.cbow) {
      step_cbow(n_contexts, is_first, is_last, model);
    } else {
      step_skipgram(end, model);
    }
    if (!is_last) return;
    model.tally.predictions += job_.cbow ? 1 : end - next_input_;
    next_decision_ = 0;
    next_input_ = end;
    if (end < n_contexts) return;
    const int out_of_reach = window.last == centre_ ? centre_ : centre_ - job_.window;
    for (; n_closed_ <= out_of_reach; ++n_closed_) {
      inputs_.close(n_closed_, kept_[n_closed_].word, model);
    }
    next_input_ = 0;
    ++centre_;
  }

 private:
  struct Window {
    uint32_t word;
    int first;
    int last;
  };

  int context_place(int i) const {
    const int place = kept_[centre_].first + i;
    return place < centre_ ? place : place + 1;
  }

  void step_skipgram(int end, Model& model) {
    float* const change = &model.scratch[kStepOutputs * job_.stride];
    float shift_changes[kStepOutputs] = {};
    for (int i = next_input_; i < end; ++i) {
      const int place = context_place(i);
      std::fill_n(change, job_.stride, 0);
      train(inputs_.row(place, kept_[place].word, model), change, shift_changes, model);
      inputs_.add(place, kept_[place].word, change, model);
    }
    add_output_changes(shift_changes, model);
  }

  void step_cbow(int n_contexts, bool is_first, bool is_last, Model& model) {
    if (is_first) {
      std::ranges::fill(mean_, 0);
      std::ranges::fill(mean_change_, 0);
      for (int i = 0; i < n_contexts; ++i) {
        const int place = context_place(i);
        const float* row = inputs_.row(place, kept_[place].word, model);
        add_scaled(mean_.data(), 1.0f / n_contexts, row, job_.stride);
      }
    }
    float shift_changes[kStepOutputs] = {};
    train(mean_.data(), mean_change_.data(), shift_changes, model);
    add_output_changes(shift_changes, model);
    for (int i = 0; is_last && i < n_contexts; ++i) {
      const int place = context_place(i);
      inputs_.add(place, kept_[place].word, mean_change_.data(), model);
    }
  }

  // One input against the step's outputs, whose changes gather in the scratch rows.
  void train(const float* input, float* input_change, float* shift_changes, Model& model) const {
    const int width = job_.stride;
    const float* outputs[kStepOutputs];
    for (int n = 0; n < kStepOutputs; ++n) outputs[n] = model.output.row(decisions_[n].row);
    Line sums[kStepOutputs] = {};
    for (int i = 0; i < width; i += kFloatsPerLine) {
      VSM_UNROLL for (int n = 0; n < kStepOutputs; ++n) {
        sums[n] += line_at(input + i) * line_at(outputs[n] + i);
      }
    }
    float scores[kStepOutputs];
    VSM_UNROLL for (int n = 0; n < kStepOutputs; ++n) {
      scores[n] = sum_of(sums[n]) + (job_.shift ? *model.shift.row(decisions_[n].row) : 0);
    }
    const float rate = learning_rate(job_, stretch_);
    float gains[kStepOutputs] = {};
    float denominators = 1;
    for (int n = 0; n < kStepOutputs; ++n) {
      if (!decisions_[n].used) continue;
      const float sign = decisions_[n].positive ? 1 : -1;
      const float margin = sign * scores[n];
      // The sign of the margin is a coin toss, so nothing here may branch on it.
      const float small = std::exp(-std::min(std::fabs(margin), 30.0f));
      gains[n] = sign * rate * std::max<float>(margin < 0, small) / (1 + small);
      shift_changes[n] += gains[n];
      denominators *= 1 + small;
      model.tally.loss += (std::fabs(margin) - margin) / 2;
    }
    model.tally.loss += std::log(denominators);
    float* const output_changes = model.scratch.data();
    for (int i = 0; i < width; i += kFloatsPerLine) {
      const Line values = line_at(input + i);
      Line change = line_at(input_change + i);
      VSM_UNROLL for (int n = 0; n < kStepOutputs; ++n) {
        change += gains[n] * line_at(outputs[n] + i);
        line_at(output_changes + n * width + i) += gains[n] * values;
      }
      line_at(input_change + i) = change;
    }
  }

  void add_output_changes(const float* shift_changes, Model& model) const {
    for (int n = 0; n < kStepOutputs; ++n) {
      if (!decisions_[n].used) continue;
      model.output.add(decisions_[n].row, &model.scratch[n * job_.stride]);
      if (job_.shift) model.shift.add(decisions_[n].row, &shift_changes[n]);
    }
    std::fill_n(model.scratch.data(), kStepOutputs * job_.stride, 0);
  }

  const Word2VecJob& job_;
  InputRows inputs_;
  std::vector<float> mean_;
  std::vector<float> mean_change_;
  Stretch stretch_ = {};
  std::vector<Window> kept_;
  Decision decisions_[kStepOutputs] = {};
  int centre_ = 0;
  int n_opened_ = 0;
  int n_closed_ = 0;
  int next_input_ = 0;
  int next_decision_ = 0;
};

// Returns the loss and the number of predictions.
std::pair<double, double> launch(py::handle spec, py::handle weights, py::handle text,
                                 py::handle stretch_array, py::handle factors, size_t n_warps,
                                 bool has_ring) {
  const Word2VecJob job = read_word2vec_job(spec, weights, text, kHost, kFloatsPerLine);
  require(!job.frozen, "frozen words are not simulated");
  const auto stretches = read_stretches(stretch_array, kHost);
  const Damping damping = read_damping(factors, job, kHost);
  Model model = {{job.input, job.stride, damping.input},
                 {job.output, job.stride, damping.output},
                 {job.shift, 1, damping.output},
                 {},
                 std::vector<float>((kStepOutputs + 1) * job.stride)};
  std::vector<Warp> warps(n_warps, Warp(job, has_ring || job.parts));
  size_t next_stretch = 0;
  while (!std::isnan(model.tally.loss)) {
    // Each warp steps once the next has planned, by when its rows have reached the cache.
    Warp* planned = nullptr;
    for (Warp& warp : warps) {
      while (warp.is_idle() && next_stretch < stretches.size()) {
        warp.take(stretches[next_stretch++]);
      }
      if (warp.is_idle()) continue;
      warp.plan(model);
      if (planned) planned->step(model);
      planned = &warp;
    }
    if (!planned) break;
    planned->step(model);
    for (StaleMatrix* matrix : {&model.input, &model.output, &model.shift}) matrix->end_round();
  }
  return {model.tally.loss, model.tally.predictions};
}

}  // namespace
}  // namespace vsm

PYBIND11_MODULE(lockstep_kernel, module) { module.def("launch", &vsm::launch); }

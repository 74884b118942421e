// The CUDA kernel's schedule on one CPU thread, at its worst: in each round every warp takes one
// step from the same stale weights, and only then are all the changes seen.
#include <pybind11/stl.h>

#include <cmath>
#include <vector>

#include "bindings/jobs.h"

#if defined(__x86_64__) && defined(__linux__)
#define VSM_FAST __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define VSM_FAST
#endif

namespace vsm {
namespace {

float dot(const float* a, const float* b, int size) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

void add_scaled(float* to, float scale, const float* from, int size) {
#pragma omp simd
  for (int i = 0; i < size; ++i) to[i] += scale * from[i];
}

// Read as it was when the round began, and added to with damping.
class Table {
 public:
  Table(float* live, size_t rows, int width, const float* damping)
      : live_(live),
        width_(width),
        damping_(damping),
        stale_(live, live + rows * width),
        is_changed_(rows) {}

  const float* row(size_t row) const { return &stale_[row * width_]; }

  void add(size_t row, std::span<const float> change) {
    add_scaled(live_ + row * width_, damping_[row], change.data(), change.size());
    if (!std::exchange(is_changed_[row], true)) changed_.push_back(row);
  }

  void end_round() {
    for (const size_t row : changed_) {
      std::copy_n(live_ + row * width_, width_, &stale_[row * width_]);
      is_changed_[row] = false;
    }
    changed_.clear();
  }

 private:
  float* live_;
  int width_;
  const float* damping_;
  std::vector<float> stale_;
  std::vector<uint8_t> is_changed_;
  std::vector<size_t> changed_;
};

struct Tables {
  Table input, output, shift;
};

class Warp {
 public:
  explicit Warp(const Word2VecJob& job) : job_(job), mean_(job.stride), mean_change_(job.stride) {}

  bool is_idle() const { return centre_ == kept_.size(); }

  void take(const Stretch& stretch) {
    stretch_ = stretch, centre_ = 0;
    kept_.clear();
    for (int64_t at = stretch.begin, sentence = stretch.sentence; at < stretch.end; ++sentence) {
      const int first = kept_.size();
      for (const int64_t end = sentence_end(job_, stretch, sentence); at < end; ++at) {
        const uint32_t word = job_.ids[at - job_.first_token];
        const int radius = window_radius(job_, word, at), place = kept_.size();
        if (radius) kept_.push_back({word, std::max(place - radius, first), place + radius});
      }
      const int end = kept_.size();
      for (int i = first; i < end; ++i) kept_[i].last = std::min(kept_[i].last, end - 1);
      if (end == first + 1) kept_.pop_back();
    }
  }

  VSM_FAST void step(Tables& tables, float* scratch, Tally& tally) {
    const auto [target, first, last] = kept_[centre_];
    const int size = last - first, width = job_.stride;
    const int n_inputs = job_.cbow ? 1 : std::min(size - next_input_, kStepInputs);
    if (job_.cbow && next_decision_ == 0) {
      std::ranges::fill(mean_, 0), std::ranges::fill(mean_change_, 0);
      for (int i = 0; i < size; ++i)
        add_scaled(mean_.data(), 1.0f / size, tables.input.row(context(i)), width);
    }
    float* const input_changes = job_.cbow ? mean_change_.data() : scratch + width;
    if (!job_.cbow) std::fill_n(input_changes, n_inputs * width, 0);
    const int n_decisions = decision_count(job_, target);
    for (int n = next_decision_; n < std::min(next_decision_ + kStepOutputs, n_decisions); ++n) {
      const Decision decision = decision_of(job_, stretch_, centre_, target, n);
      if (decision.used) decide(decision, n_inputs, input_changes, tables, scratch, tally);
    }
    next_decision_ += kStepOutputs;
    const bool has_predicted = next_decision_ >= n_decisions;
    for (int i = 0; i < (!job_.cbow ? n_inputs : has_predicted ? size : 0); ++i) {
      tables.input.add(context(next_input_ + i),
                       {input_changes + (job_.cbow ? 0 : i * width), size_t(width)});
    }
    if (!has_predicted) return;
    tally.predictions += n_inputs;
    next_decision_ = 0, next_input_ += n_inputs;
    if (job_.cbow || next_input_ == size) next_input_ = 0, ++centre_;
  }

 private:
  struct Kept {
    uint32_t word;
    int first, last;
  };

  uint32_t context(int i) const {
    const size_t place = kept_[centre_].first + i;
    return kept_[place + (place >= centre_)].word;
  }

  void decide(Decision decision, int n_inputs, float* input_changes, Tables& tables,
              float* output_change, Tally& tally) const {
    const int width = job_.stride;
    const float* output = tables.output.row(decision.row);
    const float shift = job_.shift ? *tables.shift.row(decision.row) : 0;
    const float sign = decision.positive ? 1 : -1;
    float shift_change = 0;
    std::fill_n(output_change, width, 0);
    for (int i = 0; i < n_inputs; ++i) {
      const float* input = job_.cbow ? mean_.data() : tables.input.row(context(next_input_ + i));
      const float margin = sign * (dot(input, output, width) + shift);
      const float small = std::exp(-std::min(std::fabs(margin), 30.0f));
      const float gain =
          sign * learning_rate(job_, stretch_) * (margin < 0 ? 1 : small) / (1 + small);
      tally.loss += std::log(1 + small) + std::max(-margin, 0.0f);
      add_scaled(input_changes + i * width, gain, output, width);
      add_scaled(output_change, gain, input, width);
      shift_change += gain;
    }
    tables.output.add(decision.row, {output_change, size_t(width)});
    if (job_.shift) tables.shift.add(decision.row, {&shift_change, 1});
  }

  const Word2VecJob& job_;
  Stretch stretch_ = {};
  std::vector<Kept> kept_;
  size_t centre_ = 0;
  int next_input_ = 0, next_decision_ = 0;
  std::vector<float> mean_, mean_change_;
};

std::pair<double, double> launch(py::handle rules, py::handle weights, py::handle text,
                                 py::handle stretch_array, py::handle factors, size_t n_warps) {
  const Word2VecJob job = read_word2vec_job(rules, weights, text, kHost, 16);
  const auto stretches = read_stretches(stretch_array, kHost);
  const Damping damping = read_damping(factors, job, kHost);
  Tables tables = {{job.input, job.n_words, job.stride, damping.input},
                   {job.output, job.n_words, job.stride, damping.output},
                   {job.shift, job.shift ? job.n_words : 0, 1, damping.output}};
  std::vector<Warp> warps(n_warps, Warp(job));
  std::vector<float> scratch((1 + kStepInputs) * job.stride);
  Tally tally = {};
  size_t next = 0;
  for (bool is_busy = true; std::exchange(is_busy, false) && !std::isnan(tally.loss);) {
    for (Warp& warp : warps) {
      while (warp.is_idle() && next < stretches.size()) warp.take(stretches[next++]);
      if (!warp.is_idle()) warp.step(tables, scratch.data(), tally), is_busy = true;
    }
    for (Table* table : {&tables.input, &tables.output, &tables.shift}) table->end_round();
  }
  return {tally.loss, tally.predictions};
}

}  // namespace
}  // namespace vsm

PYBIND11_MODULE(lockstep_kernel, module) { module.def("launch", &vsm::launch); }

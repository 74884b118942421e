#include "linear/trainer.h"

#include <atomic>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "cpu/threads.h"

namespace vsm::linear {
namespace {

constexpr size_t kTokensBetweenMerges = 1 << 15;
// For each thread in a stretch. A short run with fewer would fall behind that of one thread.
constexpr size_t kFewestMerges = 32;
constexpr size_t kRowsPerBatch = 8192;
constexpr size_t kTextsAhead = 4;
constexpr int kTextsPerEstimate = 4;
constexpr int kFewestTextsBetweenMerges = 32;
// The estimates of progress are upper bounds. Threads stay stable with them this much smaller.
constexpr float kInputSlack = 8, kOutputSlack = 2;

std::vector<uint32_t> ids_of(std::span<const uint32_t> rows, const HotChoice& choice) {
  std::vector<uint32_t> ids(rows.begin(), rows.end());
  for (uint32_t& id : ids) {
    if (id != TrainingTexts::kNoRow) id = choice.ids.at(id);
  }
  return ids;
}

}  // namespace

class Trainer::Worker {
 public:
  Worker(const Trainer& trainer, const Stretch& stretch, const Tables& tables)
      : trainer_(trainer),
        stretch_(stretch),
        stride_(tables.stride),
        input_(tables.input, tables.stride, trainer.hot_inputs_, trainer.threads_),
        output_(tables.output, tables.stride, trainer.hot_outputs_, trainer.threads_) {}

  // Rows are found for a batch of texts first, so that the kernel can ask for them early.
  void train(size_t first, size_t end) {
    while (first < end) {
      rows_.clear();
      ends_.assign(1, 0);
      for (size_t at = first; at < end && rows_.size() < kRowsPerBatch; ++at) add_to_batch(at);
      if (stretch_.row_rates) find_rates();
      for (size_t i = 0; i + 1 < ends_.size(); ++i)
        train_text(first++, ends_[i], ends_[i + 1], labels_[i]);
    }
    input_.merge();
    output_.merge();
  }

  Tally tally;

 private:
  // A shuffled text's offsets, and then its ids, are far from the last one's.
  void prefetch_texts(const Sequences& all, size_t at) const {
    if (at + 2 * kTextsAhead >= stretch_.texts.size()) return;
    __builtin_prefetch(&all.offsets[stretch_.texts[at + 2 * kTextsAhead]]);
    const std::span<const int32_t> ids = all[stretch_.texts[at + kTextsAhead]];
    for (size_t i = 0; i < std::min<size_t>(ids.size(), 128); i += 16) __builtin_prefetch(&ids[i]);
  }

  void add_to_batch(size_t at) {
    prefetch_texts(trainer_.texts_.texts(), at);
    prefetch_texts(trainer_.labels_.of_texts, at);
    trainer_.texts_.add_rows_of(stretch_.texts[at], rows_, hashes_);
    ends_.push_back(rows_.size());
    if (labels_.size() < ends_.size()) labels_.emplace_back();
    trainer_.find_labels(stretch_.texts[at], labels_[ends_.size() - 2]);
  }

  void find_rates() {
    rates_.resize(rows_.size());
    const HotChoice& choice = trainer_.hot_inputs_;
    for (size_t i = 0; i < rows_.size(); ++i)
      rates_[i] = stretch_.row_rates[choice.row_of(rows_[i])];
  }

  float rate_at(size_t at) const {
    const float done = float(at) / stretch_.texts.size();
    return stretch_.first_rate + done * (stretch_.last_rate - stretch_.first_rate);
  }

  float mean_weight(std::span<const int32_t> labels) const {
    float total = 0;
    for (const int32_t label : labels) total += trainer_.labels_.weights[label];
    return labels.empty() ? 1 : total / labels.size();
  }

  float mean_rate(size_t first, size_t end) const {
    float totals[4] = {};  // One sum would wait for each addition in turn.
    size_t i = first;
    for (; i + 4 <= end; i += 4) {
      for (size_t lane = 0; lane < 4; ++lane) totals[lane] += rates_[i + lane];
    }
    for (; i < end; ++i) totals[0] += rates_[i];
    return (totals[0] + totals[1] + totals[2] + totals[3]) / (end - first);
  }

  void train_text(size_t at, size_t first, size_t end, std::span<const int32_t> labels) {
    const int64_t text = stretch_.texts[at];
    const Objective& objective = trainer_.objective_;
    if (first == end || (labels.empty() && objective.needs_label())) return;
    objective.choose(labels, random_bits(stretch_.key, text), targets_);
    for (uint32_t& row : targets_.rows) row = trainer_.hot_outputs_.ids[row];
    scratch_.resize(2 * stride_ + targets_.values.size());

    const bool is_normalized = stretch_.row_rates != nullptr;
    const float weight = mean_weight(labels);
    const float evidence = stretch_.usual_rows ? std::sqrt((end - first) / stretch_.usual_rows) : 1;
    const float score_scale = stretch_.score_scale * evidence;
    const float rate = rate_at(at) * weight / score_scale;
    const float divisor = is_normalized ? mean_rate(first, end) : end - first;
    const Example example = {.inputs = &rows_[first],
                             .n_inputs = end - first,
                             .n_upcoming = rows_.size() - end,
                             .input_rates = is_normalized ? &rates_[first] : nullptr,
                             .outputs = targets_.rows.data(),
                             .targets = targets_.values.data(),
                             .n_outputs = targets_.rows.size(),
                             .is_softmax = objective.is_softmax(),
                             .score_scale = score_scale,
                             .margin = stretch_.margin,
                             .input_rate = rate * stretch_.input_scale / divisor,
                             .output_rate = rate * stretch_.output_scale,
                             .is_normalized = is_normalized};
    tally.loss +=
        weight * trainer_.kernels_.train(input_.view(), output_.view(), example, scratch_.data());
    ++tally.n_examples;
    if (trainer_.threads_ > 1 && tally.n_examples % kTextsPerEstimate == 0) add_progress(example);
    if (tally.n_examples % texts_between_output_merges_ == 0) output_.merge();
  }

  // A step's progress is its rate times the loss's curvature, for which a squared gradient stands.
  void add_progress(const Example& example) {
    const float* const mean = scratch_.data();
    const float *const gradient = mean + stride_, *const errors = gradient + stride_;
    const float scale = kTextsPerEstimate * example.score_scale;
    const float of_inputs = scale * example.input_rate * sum_of_squares(gradient) / kInputSlack;
    for (size_t i = 0; i < example.n_inputs; ++i) {
      const float factor = example.input_rates ? example.input_rates[i] : 1;
      input_.add_progress(example.inputs[i], factor * of_inputs);
    }
    const float square = sum_of_squares(mean);
    const float of_outputs = scale * example.output_rate * square /
                             (example.is_normalized ? 1 + square : 1) / kOutputSlack;
    for (size_t i = 0; i < example.n_outputs; ++i) {
      output_.add_progress(example.outputs[i], errors[i] * errors[i] * of_outputs);
    }
  }

  float sum_of_squares(const float* row) const {
    return std::transform_reduce(row, row + stride_, row, 0.0f);
  }

  const Trainer& trainer_;
  const Stretch& stretch_;
  const int32_t stride_;
  // Merging a row costs about as much as training it on a few texts.
  const int64_t texts_between_output_merges_ =
      kFewestTextsBetweenMerges + trainer_.hot_outputs_.rows.size() / 4;
  HotTable input_, output_;
  std::vector<uint32_t> rows_;
  std::vector<size_t> ends_;
  std::vector<float> rates_;
  std::vector<int32_t> hashes_;
  std::vector<std::vector<int32_t>> labels_;
  Targets targets_;
  AlignedFloats scratch_{0};
};

Trainer::Trainer(TrainingTexts texts, std::span<const uint32_t> word_rows,
                 std::span<const uint32_t> bucket_rows, std::span<const float> row_counts,
                 const TrainingLabels& labels, Objective objective, int threads,
                 const Kernels& kernels)
    : texts_(std::move(texts)),
      labels_(labels),
      objective_(std::move(objective)),
      threads_(threads),
      texts_between_merges_(kTokensBetweenMerges / (texts_.texts().ids.size() / n_texts() + 1) + 1),
      hot_inputs_(row_counts, double(texts_between_merges_) / n_texts(), threads),
      hot_outputs_(objective_.uses(texts_between_merges_), 1, threads),
      kernels_(kernels) {
  texts_.set_rows(ids_of(word_rows, hot_inputs_), ids_of(bucket_rows, hot_inputs_));
}

void Trainer::find_labels(size_t text, std::vector<int32_t>& labels) const {
  labels.clear();
  for (const uint32_t number : labels_.of_texts[text]) {
    if (number >= labels_.outputs.size()) throw std::invalid_argument("a class is out of range");
    if (labels_.outputs[number] >= 0) labels.push_back(labels_.outputs[number]);
  }
}

Tally Trainer::train(const Stretch& stretch, const Tables& tables) const {
  std::vector<Tally> tallies(threads_);
  std::atomic<size_t> next = 0;
  run_threads(threads_, [&](int thread) {
    Worker worker(*this, stretch, tables);
    const size_t n_texts = stretch.texts.size();
    const size_t step = std::min(texts_between_merges_, n_texts / (threads_ * kFewestMerges) + 1);
    for (size_t first; (first = next.fetch_add(step)) < n_texts;) {
      worker.train(first, std::min(first + step, n_texts));
    }
    tallies[thread] = worker.tally;
  });
  Tally total;
  for (const Tally& tally : tallies) {
    total.loss += tally.loss;
    total.n_examples += tally.n_examples;
  }
  return total;
}

void Trainer::count_labels(std::span<const int64_t> texts, float* table, int32_t stride) const {
  std::vector<uint32_t> ids;
  std::vector<int32_t> hashes, labels;
  for (const int64_t text : texts) {
    ids.clear();
    texts_.add_rows_of(text, ids, hashes);
    find_labels(text, labels);
    for (const int32_t label : labels) {
      for (const uint32_t id : ids) ++table[size_t{hot_inputs_.row_of(id)} * stride + label];
    }
  }
}

}  // namespace vsm::linear

#include <algorithm>

#include "bindings/linear_arguments.h"
#include "linear/trainer.h"

namespace vsm::linear {
namespace {

void require_rising(std::span<const int64_t> offsets, size_t end) {
  require(std::is_sorted(offsets.begin(), offsets.end()) &&
              (offsets.empty() || (offsets.front() >= 0 && size_t(offsets.back()) <= end)),
          "the offsets are out of range");
}

Sequences read_sequences(py::handle ragged) {
  const Sequences sequences = {span_of<const int32_t>(ragged.attr("ids"), "ids"),
                               span_of<const int64_t>(ragged.attr("offsets"), "offsets")};
  require(sequences.offsets.size() > 1, "there are no texts");
  require_rising(sequences.offsets, sequences.ids.size());
  return sequences;
}

TrainingTexts make_texts(py::handle texts, py::handle utf8_array, py::handle ends_array,
                         py::handle ngrams) {
  const auto utf8 = span_of<const uint8_t>(utf8_array, "utf8");
  const auto ends = span_of<const int64_t>(ends_array, "ends");
  require_rising(ends, utf8.size());
  const std::string_view letters = {reinterpret_cast<const char*>(utf8.data()), utf8.size()};
  return {read_sequences(texts), letters, ends, read_ngram_rules(ngrams)};
}

void count_buckets(const TrainingTexts& texts, py::handle word_counts, py::handle of_word_ngrams,
                   py::handle of_subwords) {
  const auto words = span_of<const int64_t>(word_counts, "word_counts", texts.n_words());
  const auto ngrams = span_of<float>(of_word_ngrams, "of_word_ngrams", texts.n_buckets());
  const auto subwords = span_of<float>(of_subwords, "of_subwords", texts.n_buckets());
  const py::gil_scoped_release unlocked;
  texts.count_word_ngrams(ngrams);
  texts.count_subwords(words, subwords);
}

Trainer make_trainer(const TrainingTexts& texts, py::handle rows, py::handle labels,
                     const std::string& loss, int negatives, int threads,
                     const std::string& level) {
  const auto counts = span_of<const int64_t>(labels.attr("counts"), "counts");
  const TrainingLabels read = {
      read_sequences(labels.attr("of_texts")),
      span_of<const int32_t>(labels.attr("outputs"), "outputs"),
      span_of<const float>(labels.attr("weights"), "weights", counts.size())};
  require(!counts.empty() && read.of_texts.size() == texts.texts().size(), "labels are missing");
  for (const int32_t output : read.outputs) require(output < std::ssize(counts), "no such label");
  require(threads > 0, "threads must be positive");
  return {texts,
          span_of<const uint32_t>(rows.attr("of_words"), "of_words", texts.n_words() + 1),
          span_of<const uint32_t>(rows.attr("of_buckets"), "of_buckets", texts.n_buckets()),
          span_of<const float>(rows.attr("counts"), "counts"),
          read,
          Objective(read_loss(loss), counts, negatives),
          threads,
          kernels_for(level.c_str())};
}

std::span<const int64_t> read_order(const Trainer& trainer, py::handle array) {
  const auto order = span_of<const int64_t>(array, "texts");
  const auto is_text = [&](size_t text) { return text < trainer.n_texts(); };
  require(std::all_of(order.begin(), order.end(), is_text), "there is no such text");
  return order;
}

std::pair<double, int64_t> train(const Trainer& trainer, py::handle stretch, py::handle input,
                                 py::handle output) {
  const auto inputs = kHost.view<float>(input, "input", {int64_t(trainer.n_rows()), -1});
  const int32_t stride = inputs.shape[1];
  require(stride > 0 && stride == padded(stride), "rows must fill whole cache lines");
  const auto outputs = kHost.view<float>(output, "output", {int64_t(trainer.n_labels()), stride});
  const auto number = [&](const char* name) { return stretch.attr(name).cast<float>(); };
  const Stretch read = {
      read_order(trainer, stretch.attr("texts")),
      stretch.attr("key").cast<uint64_t>(),
      number("first_rate"),
      number("last_rate"),
      number("input_scale"),
      number("output_scale"),
      number("score_scale"),
      number("margin"),
      number("usual_rows"),
      optional_data<const float>(stretch.attr("row_rates"), "row_rates", trainer.n_rows())};
  const py::gil_scoped_release unlocked;
  const Tally tally = trainer.train(read, {inputs.data, outputs.data, stride});
  return {tally.loss, tally.n_examples};
}

void count_labels(const Trainer& trainer, py::handle texts, py::handle counts) {
  const auto table = kHost.view<float>(counts, "counts", {int64_t(trainer.n_rows()), -1});
  require(size_t(table.shape[1]) >= trainer.n_labels(), "counts has too few columns");
  const auto order = read_order(trainer, texts);
  const py::gil_scoped_release unlocked;
  trainer.count_labels(order, table.data, table.shape[1]);
}

}  // namespace

void bind_training(py::module_& module) {
  py::class_<TrainingTexts>(module, "TrainingTexts")
      .def(py::init(&make_texts), py::keep_alive<1, 2>(), py::keep_alive<1, 3>(),
           py::keep_alive<1, 4>())
      .def("count_buckets", &count_buckets);
  py::class_<Trainer>(module, "LinearTrainer")
      .def(py::init(&make_trainer), py::keep_alive<1, 2>(), py::keep_alive<1, 4>())
      .def("train", &train)
      .def("count_labels", &count_labels);
}

}  // namespace vsm::linear

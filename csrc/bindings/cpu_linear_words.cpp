// The vector that a fastText model gives to any word: the mean of its own row and its n-grams'.
#include <cmath>
#include <numeric>

#include "bindings/fast_calls.h"
#include "linear/text_reader.h"

namespace vsm::linear {
namespace {

// Its working memory is safe, since it holds the GIL.
class WordVectors {
 public:
  WordVectors(const Features& features, const InputRows& rows) : features_(features), rows_(rows) {
    require(features.n_rows <= rows.n_rows, "the table has too few rows");
  }

  py::array vector(py::handle word) {
    py::array_t<float> vector(rows_.dim);
    write_mean(bytes_of(word.ptr()), vector.mutable_data());
    return vector;
  }

  py::array vectors(const py::tuple& words) {
    py::array_t<float> vectors({static_cast<int64_t>(words.size()), int64_t{rows_.dim}});
    for (size_t i = 0; i < words.size(); ++i) {
      write_mean(bytes_of(words[i].ptr()), vectors.mutable_data(i));
    }
    return vectors;
  }

  // The mean of their unit vectors. Words whose vectors are zero do not count.
  py::array mean_direction(const py::tuple& words) {
    std::vector<float> total(rows_.dim);
    std::vector<float> one(rows_.dim);
    int64_t count = 0;
    for (const py::handle word : words) {
      write_mean(bytes_of(word.ptr()), one.data());
      const float norm = std::sqrt(std::inner_product(one.begin(), one.end(), one.begin(), 0.0f));
      if (norm == 0) continue;
      for (int32_t i = 0; i < rows_.dim; ++i) total[i] += one[i] / norm;
      ++count;
    }
    for (float& value : total) value /= std::max<int64_t>(count, 1);
    return py::array_t<float>(rows_.dim, total.data());
  }

 private:
  // Unlike a token of a text, a word may be empty, or spelt like a label.
  void write_mean(std::string_view word, float* mean) {
    padded_.assign(word).append(kWordPadding, '\0');
    const uint32_t id = features_.dictionary.find(hash_word(padded_.data(), word.size()));
    ids_.clear();
    if (id < features_.n_words) ids_.push_back(id);
    size_t count = ids_.size();
    if (features_.rules.has_subwords() && word != kEndOfText) {
      add_subword_buckets(bytes_in(word), features_.rules.subwords, ids_);
      count += features_.buckets.replace(ids_, count);
    }
    for (const uint32_t row : ids_) rows_.prefetch(row);
    rows_.sum(ids_, mean);
    const float share = 1.0 / std::max<size_t>(count, 1);
    for (int32_t i = 0; i < rows_.dim; ++i) mean[i] *= share;
  }

  const Features& features_;
  const InputRows& rows_;
  std::string padded_;
  std::vector<uint32_t> ids_;
};

}  // namespace

void bind_words(py::module_& module) {
  py::class_<WordVectors>(module, "LinearWordVectors")
      .def(py::init<const Features&, const InputRows&>(), py::keep_alive<1, 2>(),
           py::keep_alive<1, 3>())
      .def("vector", &WordVectors::vector)
      .def("vectors", &WordVectors::vectors)
      .def("mean_direction", &WordVectors::mean_direction);
}

}  // namespace vsm::linear

// The types under vsmcore.compat.kenlm.
#include <cmath>
#include <numbers>
#include <optional>

#include "bindings/fast_calls.h"
#include "ngram/stepper.h"
#include "text/ascii.h"
#include "text/word_ids.h"

namespace vsm::ngram {
namespace {

struct State {
  History history;
  uint64_t decoder_number = 0;  // Of the decoder whose nodes it holds.
};

struct FullScore {
  float log10_probability;
  int32_t ngram_length;
  bool is_unknown;
};

// Word ids are the model's, which end in </s> and <unk>, and then one for <s>.
class Decoder {
 public:
  void attach(py::handle model, py::handle words) {
    static uint64_t n_attached = 0;
    model_ = &model.cast<const Model&>();
    words_ = &words.cast<const WordIds&>();
    require(words_->table().size() == model_->probabilities.size() + 1,
            "the words do not fit the model");
    owners_ = py::make_tuple(model, words);
    number_ = ++n_attached;
    scorer_.emplace(*model_);
  }

  void begin(State& state, bool at_sentence_start) const {
    state.history.suffixes.clear();
    state.history.n_words = 0;
    state.decoder_number = number_;
    if (at_sentence_start) start_sentence(model(), state.history);
  }

  // `before` and `after` may be the same.
  FullScore advance(const State& before, std::string_view word, State& after) {
    const History& history = before.history;
    if (before.decoder_number != number_ && !history.suffixes.empty()) {
      throw std::invalid_argument("it is another model's state");
    }
    const uint32_t id = id_of(word);
    const Step scored = step(*model_, history.suffixes, history.n_words, id, scratch_);
    std::swap(after.history, scratch_);
    after.decoder_number = number_;
    return {scored.score + scored.penalty, scored.length, id == unknown_id()};
  }

  bool has(std::string_view word) { return id_of(word) != unknown_id(); }

  // `visit` gets each word's FullScore, and must run no Python code.
  template <typename Visit>
  void each_word(std::string_view sentence, bool has_start, bool has_end, const Visit& visit) {
    read(sentence, has_end);
    positions_.resize(ids_.size());
    find_positions(model(), ids_, has_start, positions_.data());
    scores_.resize(ids_.size());
    lengths_.resize(ids_.size());
    scorer_->score({ids_, positions_.data()}, 0, ids_.size(), scores_.data(), lengths_.data());
    for (size_t i = 0; i < ids_.size(); ++i) {
      const float score = scores_[i] * std::numbers::log10e;
      visit({score, lengths_[i], static_cast<uint32_t>(ids_[i]) == unknown_id()});
    }
  }

 private:
  const Model& model() const {
    // `require` would build its message on every call.
    if (!model_) throw std::invalid_argument("no model has been loaded");
    return *model_;
  }
  uint32_t unknown_id() const { return model().end + 1; }

  // Sets `ids_`.
  void read(std::string_view sentence, bool has_end) {
    text_.assign(sentence).append(has_end ? " </s> " : " ");
    const size_t size = text_.size();
    text_.append(kWordPadding, '\0');
    ids_.clear();
    size_t start = 0;
    for (size_t at = 0; at < size; ++at) {
      if (!is_space(text_[at])) continue;
      if (start < at) ids_.push_back(id_of_padded(&text_[start], at - start));
      start = at + 1;
    }
  }

  uint32_t id_of(std::string_view word) {
    if (text_.size() < word.size() + kWordPadding) text_.resize(word.size() + kWordPadding);
    std::ranges::copy(word, text_.begin());
    return id_of_padded(text_.data(), word.size());
  }

  uint32_t id_of_padded(const char* word, size_t size) const {
    const uint32_t unknown = unknown_id();
    const uint32_t id = words_->find(word, size);
    return id == WordTable::kAbsent ? unknown : id;
  }

  const Model* model_ = nullptr;
  const WordIds* words_ = nullptr;
  py::object owners_;
  uint64_t number_ = 0;
  // Working memory, which the GIL guards.
  std::string text_;
  std::vector<int32_t> ids_, positions_, lengths_;
  std::vector<double> scores_;
  std::optional<Scorer> scorer_;
  History scratch_;
};

// A Python object that holds a C++ one.
template <typename Contents>
struct Boxed {
  PyObject header;
  Contents contents;

  static inline PyTypeObject* type;

  static Contents& inside(PyObject* object) {
    if (!PyObject_TypeCheck(object, type)) {
      throw py::type_error(std::string("expected a ") + type->tp_name);
    }
    return reinterpret_cast<Boxed*>(object)->contents;
  }

  static py::handle define(const char* name, std::vector<PyType_Slot> slots) {
    slots.push_back(slot(Py_tp_new, create));
    slots.push_back(slot(Py_tp_dealloc, destroy));
    type = new_type(name, sizeof(Boxed), 0, std::move(slots));
    return handle_of(type);
  }

 private:
  static PyObject* create(PyTypeObject* subtype, PyObject*, PyObject*) {
    PyObject* const object = subtype->tp_alloc(subtype, 0);
    if (object) new (&reinterpret_cast<Boxed*>(object)->contents) Contents();
    return object;
  }
  static void destroy(PyObject* object) {
    PyTypeObject* const subtype = Py_TYPE(object);
    reinterpret_cast<Boxed*>(object)->contents.~Contents();
    subtype->tp_free(object);
    Py_DECREF(subtype);
  }
};

Decoder& decoder_in(PyObject* object) { return Boxed<Decoder>::inside(object); }
State& state_in(PyObject* object) { return Boxed<State>::inside(object); }

py::object attach(PyObject* self, const Call& call) {
  const auto [model, words] = call.named({"model", "words"});
  decoder_in(self).attach(model, words);
  return py::none();
}

template <bool AtSentenceStart>
py::object begin(PyObject* self, const Call& call) {
  decoder_in(self).begin(state_in(call.named({"state"})[0]), AtSentenceStart);
  return py::none();
}

FullScore advance(PyObject* self, const Call& call) {
  const auto [before, word, after] = call.named({"in_state", "word", "out_state"});
  return decoder_in(self).advance(state_in(before), bytes_of(word), state_in(after));
}

py::object base_score(PyObject* self, const Call& call) {
  return py::float_(advance(self, call).log10_probability);
}

PyTypeObject* full_score_type;

// `tuple` is new, and has room for three.
py::object filled(py::object tuple, const FullScore& scored) {
  PyTuple_SET_ITEM(tuple.ptr(), 0, py::float_(scored.log10_probability).release().ptr());
  PyTuple_SET_ITEM(tuple.ptr(), 1, py::int_(scored.ngram_length).release().ptr());
  PyTuple_SET_ITEM(tuple.ptr(), 2, PyBool_FromLong(scored.is_unknown));
  return tuple;
}

py::object base_full_score(PyObject* self, const Call& call) {
  const FullScore scored = advance(self, call);
  return filled(owned(PyStructSequence_New(full_score_type)), scored);
}

template <typename Visit>
void each_word(PyObject* self, const Call& call, const Visit& visit) {
  const auto [sentence, bos, eos] = call.named({"sentence", "bos", "eos"}, 1);
  const auto is_on = [](PyObject* flag) -> bool {
    return !flag || py::bool_(py::reinterpret_borrow<py::object>(flag));
  };
  decoder_in(self).each_word(bytes_of(sentence), is_on(bos), is_on(eos), visit);
}

py::object score(PyObject* self, const Call& call) {
  double total = 0;
  each_word(self, call, [&](const FullScore& scored) { total += scored.log10_probability; });
  return py::float_(total);
}

// Making an object may run other Python code, so that waits until the decoder is free.
py::object full_scores(PyObject* self, const Call& call) {
  std::vector<FullScore> all;
  all.reserve(64);
  each_word(self, call, [&](const FullScore& scored) { all.push_back(scored); });
  const py::list results(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    PyList_SET_ITEM(results.ptr(), i, filled(owned(PyTuple_New(3)), all[i]).release().ptr());
  }
  return py::iter(results);
}

int contains(PyObject* self, PyObject* word) {
  const auto found = py::reinterpret_steal<py::object>(
      catching([&] { return py::bool_(decoder_in(self).has(bytes_of(word))); }));
  return found ? found.ptr() == Py_True : -1;
}

py::object perplexity(PyObject* self, const Call& call) {
  double total = 0;
  double count = 0;
  const auto add = [&](const FullScore& scored) {
    total += scored.log10_probability;
    ++count;
  };
  decoder_in(self).each_word(bytes_of(call.named({"sentence"})[0]), true, true, add);
  return py::float_(std::pow(10.0, -total / count));
}

py::object copy_state(PyObject* self, const Call&) {
  py::object copy = handle_of(Boxed<State>::type)();
  state_in(copy.ptr()) = state_in(self);
  return copy;
}

Py_hash_t hash_state(PyObject* self) {
  const History& history = state_in(self).history;
  uint64_t bits = history.n_words;
  for (const Suffix& suffix : history.suffixes) bits = mixed(bits + suffix.first_word + 1);
  return static_cast<Py_hash_t>(bits >> 1);
}

bool is_less(const History& a, const History& b) {
  if (a.n_words != b.n_words) return a.n_words < b.n_words;
  constexpr auto word = &Suffix::first_word;
  return std::ranges::lexicographical_compare(a.suffixes, b.suffixes, {}, word, word);
}

PyObject* compare_states(PyObject* self, PyObject* other, int operation) {
  if (!PyObject_TypeCheck(other, Boxed<State>::type)) Py_RETURN_NOTIMPLEMENTED;
  const History& a = state_in(self).history;
  const History& b = state_in(other).history;
  int sign = 0;
  if (is_less(a, b)) sign = -1;
  if (is_less(b, a)) sign = 1;
  Py_RETURN_RICHCOMPARE(sign, 0, operation);
}

}  // namespace

void bind_decoder(py::module_& module) {
  static PyMethodDef state_methods[] = {
      method<copy_state>("__copy__"), method<copy_state>("__deepcopy__"), {}};
  module.attr("DecoderState") =
      Boxed<State>::define("vsmcore.compat.kenlm.State",
                           {slot(Py_tp_methods, state_methods), slot(Py_tp_hash, hash_state),
                            slot(Py_tp_richcompare, compare_states)});

  static PyMethodDef methods[] = {
      method<attach>("_attach"),
      method<begin<true>>("BeginSentenceWrite", "Sets a state to a sentence's start."),
      method<begin<false>>("NullContextWrite", "Sets a state to know no words."),
      method<base_score>("BaseScore", "A word's log10 probability. Sets `out_state`."),
      method<base_full_score>("BaseFullScore", "As BaseScore, as a FullScoreReturn."),
      method<score>("score", "A sentence's log10 probability, with `bos` and `eos`."),
      method<perplexity>("perplexity", "Of one sentence, with its end."),
      method<full_scores>("full_scores", "Each word's score, n-gram length and oov."),
      {}};
  module.attr("Decoder") = Boxed<Decoder>::define(
      "vsmcore._cpu.Decoder", {slot(Py_tp_methods, methods), slot(Py_sq_contains, contains)});

  static PyStructSequence_Field fields[] = {
      {"log_prob", {}}, {"ngram_length", {}}, {"oov", {}}, {}};
  static PyStructSequence_Desc full_score = {"vsmcore.compat.kenlm.FullScoreReturn", {}, fields, 3};
  full_score_type = PyStructSequence_NewType(&full_score);
  module.attr("FullScoreReturn") = handle_of(full_score_type);
}

}  // namespace vsm::ngram

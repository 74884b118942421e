// The types under vsmcore.compat.kenlm. A decoder calls them once a word, and pybind11's dispatch
// would cost more than the look-up, so they are written on Python's own interface.
#include <array>
#include <cmath>
#include <numbers>

#include "bindings/host.h"
#include "ngram/stepper.h"
#include "text/ascii.h"
#include "text/word_ids.h"

namespace vsm::ngram {
namespace {

constexpr Step kStepOfStart = {-99, 1};  // ARPA's way of saying never.

struct State {
  History history;
  uint64_t owner = 0;  // The number of the decoder whose nodes it holds.
};

// `Contents` in a Python object.
template <typename Contents>
struct Boxed {
  PyObject_HEAD Contents contents;

  static inline PyTypeObject* type;

  static Contents& inside(PyObject* object) {
    if (!PyObject_TypeCheck(object, type)) {
      throw py::type_error(std::string("expected a ") + type->tp_name);
    }
    return reinterpret_cast<Boxed*>(object)->contents;
  }
  static PyObject* make(PyTypeObject* kind, PyObject*, PyObject*) {
    PyObject* const object = kind->tp_alloc(kind, 0);
    if (object) new (&reinterpret_cast<Boxed*>(object)->contents) Contents();
    return object;
  }
  static void destroy(PyObject* object) {
    PyTypeObject* const kind = Py_TYPE(object);
    reinterpret_cast<Boxed*>(object)->contents.~Contents();
    kind->tp_free(object);
    Py_DECREF(kind);
  }
};

std::string_view bytes_of(PyObject* text) {
  if (PyBytes_Check(text)) return {PyBytes_AS_STRING(text), size_t(PyBytes_GET_SIZE(text))};
  Py_ssize_t size;
  const char* const bytes = PyUnicode_AsUTF8AndSize(text, &size);
  if (!bytes) throw py::error_already_set();
  return {bytes, static_cast<size_t>(size)};
}

class Decoder {
 public:
  struct Scored {
    Step step;
    bool is_unknown;
  };

  void attach(py::handle model, py::handle words) {
    static uint64_t n_attached = 0;
    model_ = &model.cast<const Model&>(), words_ = &words.cast<const WordIds&>().table();
    require(words_->size() == model_->probabilities.size() + 1, "the words do not fit the model");
    owners_ = py::make_tuple(model, words), number_ = ++n_attached;
    scorer_.emplace(*model_);
  }

  void begin(State& state, bool at_start) const {
    state.history.endings.clear(), state.history.depth = 0, state.owner = number_;
    if (at_start) start_sentence(model(), state.history);
  }

  Scored advance(const State& before, std::string_view word, State& after) {
    require(before.owner == number_ || before.history.endings.empty(),
            "it is another model's state");
    const Scored scored = advance(before.history, id_of(word), spare_);
    std::swap(after.history, spare_), after.owner = number_;
    return scored;
  }

  bool has(std::string_view word) { return id_of(word) != model().end + 1u; }

  // `visit` must run no Python code.
  template <typename Visit>
  void each_word(std::string_view sentence, bool has_start, bool has_end, const Visit& visit) {
    const int32_t end = model().end, unknown = end + 1;
    read(sentence, has_end);
    tokens_.clear(), ages_.clear();
    for (int32_t age = has_start ? 0 : -1; const int32_t id : ids_) {
      tokens_.push_back(id > unknown ? end : id), ages_.push_back(age);
      age = id > unknown ? 0 : id == end ? -1 : age + 1;
    }
    scores_.resize(ids_.size()), lengths_.resize(ids_.size());
    scorer_->score({tokens_, ages_.data()}, 0, ids_.size(), scores_.data(), lengths_.data());
    for (size_t i = 0; i < ids_.size(); ++i) {
      const Step step = {static_cast<float>(scores_[i] * std::numbers::log10e), lengths_[i]};
      visit(Scored{ids_[i] > unknown ? kStepOfStart : step, ids_[i] == unknown});
    }
  }

 private:
  const Model& model() const {
    require(model_ != nullptr, "no model has been loaded");
    return *model_;
  }

  void read(std::string_view sentence, bool has_end) {
    text_.assign(sentence).append(has_end ? " </s> " : " ");
    const size_t size = text_.size();
    text_.append(kWordPadding, '\0');
    ids_.clear();
    for (size_t start = 0, at = 0; at < size; ++at) {
      if (!is_space(text_[at])) continue;
      if (start < at) ids_.push_back(id_of(&text_[start], at - start));
      start = at + 1;
    }
  }

  uint32_t id_of(std::string_view word) {
    if (text_.size() < word.size() + kWordPadding) text_.resize(word.size() + kWordPadding);
    std::ranges::copy(word, text_.begin());
    return id_of(text_.data(), word.size());
  }

  // After the model's words come </s>, <unk> and <s>.
  uint32_t id_of(const char* padded, size_t size) const {
    const uint32_t unknown = model().end + 1, id = words_->find(hash_word(padded, size));
    return id == WordTable::kAbsent ? unknown : id;
  }

  Scored advance(const History& before, uint32_t id, History& after) const {
    const uint32_t unknown = model_->end + 1;
    if (id <= unknown) return {step(*model_, before, id, after), id == unknown};
    start_sentence(*model_, after);
    return {kStepOfStart, false};
  }

  const Model* model_ = nullptr;
  const WordTable* words_ = nullptr;
  py::object owners_;
  uint64_t number_ = 0;
  // Working memory, which the GIL guards.
  std::string text_;
  std::vector<int32_t> ids_, tokens_, ages_, lengths_;
  std::vector<double> scores_;
  std::optional<Scorer> scorer_;
  History spare_;
};

// A method's arguments, by position or by name. Those past `n_needed` may be null.
struct Call {
  PyObject* const* values;
  Py_ssize_t n_positional;
  PyObject* keywords;

  template <size_t N>
  std::array<PyObject*, N> named(const char* const (&names)[N], size_t n_needed = N) const {
    std::array<PyObject*, N> found = {};
    bool fits = static_cast<size_t>(n_positional) <= N;
    if (fits) std::copy_n(values, n_positional, found.begin());
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
      const size_t at =
          std::find(names, names + N, bytes_of(PyTuple_GET_ITEM(keywords, i))) - names;
      if ((fits = fits && at < N && !found[at])) found[at] = values[n_positional + i];
    }
    if (fits && std::count(found.begin(), found.begin() + n_needed, nullptr) == 0) return found;
    std::string message = "the arguments are:";
    for (const char* name : names) message.append(" ").append(name);
    throw py::type_error(message);
  }
};

template <typename Contents, py::object (*Body)(Contents&, const Call&)>
PyObject* guarded(PyObject* self, PyObject* const* values, Py_ssize_t count, PyObject* keywords) {
  try {
    return Body(Boxed<Contents>::inside(self), {values, count, keywords}).release().ptr();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
  return nullptr;
}

template <typename Contents, py::object (*Body)(Contents&, const Call&)>
PyMethodDef method(const char* name, const char* doc = nullptr) {
  const auto untyped = reinterpret_cast<void (*)()>(guarded<Contents, Body>);
  return {name, reinterpret_cast<PyCFunction>(untyped), METH_FASTCALL | METH_KEYWORDS, doc};
}

py::object attach(Decoder& decoder, const Call& call) {
  const auto [model, words] = call.named({"model", "words"});
  return decoder.attach(model, words), py::none();
}

template <bool AtStart>
py::object begin(Decoder& decoder, const Call& call) {
  return decoder.begin(Boxed<State>::inside(call.named({"state"})[0]), AtStart), py::none();
}

Decoder::Scored advance(Decoder& decoder, const Call& call) {
  const auto [before, word, after] = call.named({"in_state", "word", "out_state"});
  return decoder.advance(Boxed<State>::inside(before), bytes_of(word), Boxed<State>::inside(after));
}

py::object base_score(Decoder& decoder, const Call& call) {
  return py::float_(advance(decoder, call).step.score);
}

PyTypeObject* full_score_type;

py::object filled(PyObject* tuple, const Decoder::Scored& scored) {
  if (!tuple) throw py::error_already_set();
  const auto owned = py::reinterpret_steal<py::object>(tuple);
  PyTuple_SET_ITEM(tuple, 0, py::float_(scored.step.score).release().ptr());
  PyTuple_SET_ITEM(tuple, 1, py::int_(scored.step.length).release().ptr());
  PyTuple_SET_ITEM(tuple, 2, PyBool_FromLong(scored.is_unknown));
  return owned;
}

py::object base_full_score(Decoder& decoder, const Call& call) {
  const Decoder::Scored scored = advance(decoder, call);
  return filled(PyStructSequence_New(full_score_type), scored);
}

template <typename Visit>
void each_word(Decoder& decoder, const Call& call, const Visit& visit) {
  const auto [sentence, bos, eos] = call.named({"sentence", "bos", "eos"}, 1);
  const auto is_on = [](PyObject* flag) -> bool {
    return !flag || py::bool_(py::reinterpret_borrow<py::object>(flag));
  };
  decoder.each_word(bytes_of(sentence), is_on(bos), is_on(eos), visit);
}

py::object score(Decoder& decoder, const Call& call) {
  double total = 0;
  each_word(decoder, call, [&](const Decoder::Scored& scored) { total += scored.step.score; });
  return py::float_(total);
}

// Making an object may run other Python code, so that waits until the decoder is free.
py::object full_scores(Decoder& decoder, const Call& call) {
  std::vector<Decoder::Scored> all;
  all.reserve(64);
  each_word(decoder, call, [&](const Decoder::Scored& scored) { all.push_back(scored); });
  const py::list results(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    PyList_SET_ITEM(results.ptr(), i, filled(PyTuple_New(3), all[i]).release().ptr());
  }
  return py::iter(results);
}

py::object has(Decoder& decoder, const Call& call) {
  return py::bool_(decoder.has(bytes_of(call.values[0])));
}

int contains(PyObject* self, PyObject* word) {
  const auto found = py::reinterpret_steal<py::object>(guarded<Decoder, has>(self, &word, 1, {}));
  return found ? found.ptr() == Py_True : -1;
}

py::object perplexity(Decoder& decoder, const Call& call) {
  double total = 0, count = 0;
  const auto add = [&](const Decoder::Scored& scored) { total += scored.step.score, ++count; };
  decoder.each_word(bytes_of(call.named({"sentence"})[0]), true, true, add);
  return py::float_(std::pow(10.0, -total / count));
}

py::object copy(State& state, const Call&) {
  const py::object twin = py::handle(reinterpret_cast<PyObject*>(Boxed<State>::type))();
  return Boxed<State>::inside(twin.ptr()) = state, twin;
}

Py_hash_t hash(PyObject* self) {
  const History& history = Boxed<State>::inside(self).history;
  uint64_t bits = history.depth;
  for (const History::Ending& ending : history.endings) bits = mixed(bits + ending.word + 1);
  return static_cast<Py_hash_t>(bits >> 1);
}

PyObject* compare(PyObject* self, PyObject* other, int operation) {
  if (!PyObject_TypeCheck(other, Boxed<State>::type)) Py_RETURN_NOTIMPLEMENTED;
  const History &a = Boxed<State>::inside(self).history, &b = Boxed<State>::inside(other).history;
  const auto less = [](const History& x, const History& y) {
    if (x.depth != y.depth) return x.depth < y.depth;
    constexpr auto word = &History::Ending::word;
    return std::ranges::lexicographical_compare(x.endings, y.endings, {}, word, word);
  };
  Py_RETURN_RICHCOMPARE(less(b, a) - less(a, b), 0, operation);
}

template <typename Contents>
py::handle new_type(const char* name, PyMethodDef* methods, std::vector<PyType_Slot> slots) {
  slots.insert(slots.end(), {{Py_tp_new, reinterpret_cast<void*>(Boxed<Contents>::make)},
                             {Py_tp_dealloc, reinterpret_cast<void*>(Boxed<Contents>::destroy)},
                             {Py_tp_methods, methods},
                             {}});
  PyType_Spec spec = {name, sizeof(Boxed<Contents>), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                      slots.data()};
  PyObject* const type = PyType_FromSpec(&spec);
  if (!type) throw py::error_already_set();
  Boxed<Contents>::type = reinterpret_cast<PyTypeObject*>(type);
  return type;
}

}  // namespace

void bind_decoder(py::module_& module) {
  static PyMethodDef state_methods[] = {
      method<State, copy>("__copy__"), method<State, copy>("__deepcopy__"), {}};
  module.attr("DecoderState") =
      new_type<State>("vsmcore.compat.kenlm.State", state_methods,
                      {{Py_tp_hash, reinterpret_cast<void*>(hash)},
                       {Py_tp_richcompare, reinterpret_cast<void*>(compare)}});

  static PyMethodDef methods[] = {
      method<Decoder, attach>("_attach"),
      method<Decoder, begin<true>>("BeginSentenceWrite", "Sets a state to a sentence's start."),
      method<Decoder, begin<false>>("NullContextWrite", "Sets a state to know no words."),
      method<Decoder, base_score>("BaseScore", "A word's log10 probability. Sets `out_state`."),
      method<Decoder, base_full_score>("BaseFullScore", "As BaseScore, as a FullScoreReturn."),
      method<Decoder, score>("score", "A sentence's log10 probability, with `bos` and `eos`."),
      method<Decoder, perplexity>("perplexity", "Of one sentence, with its end."),
      method<Decoder, full_scores>("full_scores", "Each word's score, n-gram length and oov."),
      {}};
  module.attr("Decoder") = new_type<Decoder>("vsmcore._cpu.Decoder", methods,
                                             {{Py_sq_contains, reinterpret_cast<void*>(contains)}});

  static PyStructSequence_Field fields[] = {
      {"log_prob", {}}, {"ngram_length", {}}, {"oov", {}}, {}};
  static PyStructSequence_Desc full_score = {"vsmcore.compat.kenlm.FullScoreReturn", {}, fields, 3};
  full_score_type = PyStructSequence_NewType(&full_score);
  module.attr("FullScoreReturn") = py::handle(reinterpret_cast<PyObject*>(full_score_type));
}

}  // namespace vsm::ngram

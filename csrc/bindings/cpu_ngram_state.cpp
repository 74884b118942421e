// The type under vsmcore.NgramState. It scores with the same `step` as the KenLM module.
#include <numbers>

#include "bindings/fast_calls.h"
#include "ngram/stepper.h"

namespace vsm::ngram {
namespace {

// What all the states of one model share.
class WordScorer {
 public:
  // `id_of` gives any word's id. `known_ids` has its answers for the vocabulary.
  WordScorer(py::object model, py::dict known_ids, py::object id_of, py::object lexicon)
      : model(model.cast<const Model&>()),
        lexicon(std::move(lexicon)),
        model_owner_(std::move(model)),
        known_ids_(std::move(known_ids)),
        id_of_(std::move(id_of)) {}

  // It may run Python code.
  uint32_t id_of(PyObject* word) {
    // Other types can equal a key without being that word, as True equals 1.
    if (!PyUnicode_CheckExact(word) && !PyLong_CheckExact(word)) {
      return checked_id(id_of_(py::handle(word)).ptr());
    }
    if (PyObject* const id = PyDict_GetItem(known_ids_.ptr(), word)) return checked_id(id);
    if (PyObject* const id = PyDict_GetItem(other_ids_.ptr(), word)) return checked_id(id);
    const py::object id = id_of_(py::handle(word));
    if (other_ids_.size() >= kMostOtherWords) other_ids_.clear();
    other_ids_[word] = id;
    return checked_id(id.ptr());
  }

  const Model& model;
  const py::object lexicon;
  History scratch;  // The GIL guards it.

 private:
  static constexpr size_t kMostOtherWords = 1 << 16;

  uint32_t checked_id(PyObject* number) const {
    const size_t id = PyLong_AsSize_t(number);
    if (id >= model.probabilities.size()) throw std::invalid_argument("a word is out of range");
    return id;
  }

  py::object model_owner_;
  py::dict known_ids_;
  py::dict other_ids_;  // Recent words outside the vocabulary, such as capitalised ones.
  py::object id_of_;
};

// It never changes, and takes one allocation: its context follows it, latest word first.
//
// Stupid back-off charges for context that the model does not have, so there the context may go on
// past the suffixes. Those further items hold only a word.
struct State {
  PyVarObject header;
  PyObject* scorer_owner;
  WordScorer* scorer;
  int32_t n_suffixes;
  int32_t n_words;  // As in History.

  Suffix* context() { return reinterpret_cast<Suffix*>(this + 1); }
  int32_t context_length() const { return std::max(n_suffixes, n_words); }

  Step step_to(uint32_t word) {
    const std::span<const Suffix> suffixes(context(), n_suffixes);
    return step(scorer->model, suffixes, n_words, word, scorer->scratch);
  }

  void take(const History& history) {
    std::ranges::copy(history.suffixes, context());
    n_suffixes = history.suffixes.size();
    n_words = history.n_words;
  }
};

PyTypeObject* state_type;

State& state_in(PyObject* object) { return *reinterpret_cast<State*>(object); }

// With an empty context, and room for `capacity` words. It may run Python code.
py::object allocate(PyTypeObject* type, PyObject* scorer_owner, WordScorer* scorer, int capacity) {
  py::object object = owned(type->tp_alloc(type, capacity));
  state_in(object.ptr()).scorer_owner = Py_NewRef(scorer_owner);
  state_in(object.ptr()).scorer = scorer;
  return object;
}

// From (scorer, at_sentence_start).
PyObject* create(PyTypeObject* type, PyObject* arguments, PyObject*) {
  return catching([&] {
    PyObject* owner;
    int at_start;
    if (!PyArg_ParseTuple(arguments, "Op", &owner, &at_start)) throw py::error_already_set();
    WordScorer& scorer = py::handle(owner).cast<WordScorer&>();
    py::object state = allocate(type, owner, &scorer, 1);
    if (at_start) {
      start_sentence(scorer.model, scorer.scratch);
      state_in(state.ptr()).take(scorer.scratch);
    }
    return state;
  });
}

void destroy(PyObject* self) {
  PyTypeObject* const type = Py_TYPE(self);
  Py_XDECREF(state_in(self).scorer_owner);
  type->tp_free(self);
  Py_DECREF(type);
}

py::float_ natural_log_of(const Step& step) {
  return (double{step.score} + step.penalty) * std::numbers::ln10;
}

py::object advance(PyObject* self, const Call& call) {
  State& before = state_in(self);
  WordScorer& scorer = *before.scorer;
  const uint32_t word = scorer.id_of(call.named({"word"})[0]);
  const int capacity = std::min(before.context_length() + 1, scorer.model.order() - 1);
  py::object next = allocate(Py_TYPE(self), before.scorer_owner, &scorer, capacity);

  // No Python code runs from here until the scratch history has been copied.
  const Step scored = before.step_to(word);
  State& after = state_in(next.ptr());
  after.take(scorer.scratch);
  for (int32_t i = after.n_suffixes; i < after.n_words; ++i) {
    after.context()[i].first_word = before.context()[i - 1].first_word;
  }

  py::object result = owned(PyTuple_New(2));
  PyTuple_SET_ITEM(result.ptr(), 0, natural_log_of(scored).release().ptr());
  PyTuple_SET_ITEM(result.ptr(), 1, next.release().ptr());
  return result;
}

py::object finish(PyObject* self, const Call& call) {
  if (call.n_positional || call.keywords) throw py::type_error("finish takes no arguments");
  State& state = state_in(self);
  return natural_log_of(state.step_to(state.scorer->model.end));
}

// The ids of the context, earliest first.
py::object context_ids(PyObject* self, const Call&) {
  State& state = state_in(self);
  const int32_t length = state.context_length();
  py::object ids = owned(PyTuple_New(length));
  for (int32_t i = 0; i < length; ++i) {
    const uint32_t word = state.context()[length - 1 - i].first_word;
    PyTuple_SET_ITEM(ids.ptr(), i, py::int_(word).release().ptr());
  }
  return ids;
}

py::object lexicon(PyObject* self, const Call&) { return state_in(self).scorer->lexicon; }

Py_hash_t hash(PyObject* self) {
  const auto ids = py::reinterpret_steal<py::object>(call_method<context_ids>(self, {}, 0, {}));
  return ids ? PyObject_Hash(ids.ptr()) : -1;
}

bool are_equal(State& a, State& b) {
  const std::span left(a.context(), a.context_length());
  const std::span right(b.context(), b.context_length());
  return &a.scorer->model == &b.scorer->model &&
         std::ranges::equal(left, right, {}, &Suffix::first_word, &Suffix::first_word);
}

PyObject* compare(PyObject* self, PyObject* other, int operation) {
  if (operation != Py_EQ && operation != Py_NE) Py_RETURN_NOTIMPLEMENTED;
  const bool is_equal =
      PyObject_TypeCheck(other, state_type) && are_equal(state_in(self), state_in(other));
  return PyBool_FromLong(is_equal == (operation == Py_EQ));
}

}  // namespace

void bind_state(py::module_& module) {
  py::class_<WordScorer>(module, "WordScorer")
      .def(py::init<py::object, py::dict, py::object, py::object>());

  static PyMethodDef methods[] = {
      method<advance>("advance",
                      "advance($self, /, word)\n--\n\n"
                      "The log probability of `word` here, and the state after it."),
      method<finish>("finish",
                     "finish($self, /)\n--\n\nThe log probability that the sentence ends here."),
      method<context_ids>("_context_ids"),
      method<lexicon>("_lexicon"),
      {}};
  state_type =
      new_type("vsmcore._cpu.WordState", sizeof(State), sizeof(Suffix),
               {slot(Py_tp_new, create), slot(Py_tp_dealloc, destroy), slot(Py_tp_hash, hash),
                slot(Py_tp_richcompare, compare), slot(Py_tp_methods, methods)});
  module.attr("WordState") = handle_of(state_type);
}

}  // namespace vsm::ngram

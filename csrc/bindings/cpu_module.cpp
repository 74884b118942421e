// vsmcore._cpu. Its Python types are in _cpu.pyi.
#include <pybind11/pybind11.h>

#include "cpu/threads.h"

namespace vsm {
void bind_kernels(pybind11::module_& module);
void bind_nn(pybind11::module_& module);
void bind_clustering(pybind11::module_& module);
void bind_subwords(pybind11::module_& module);
void bind_text(pybind11::module_& module);
void bind_counts(pybind11::module_& module);
}  // namespace vsm

namespace vsm::graph {
void bind_graph(pybind11::module_& module);
}

namespace vsm::linear {
void bind_scoring(pybind11::module_& module);
void bind_training(pybind11::module_& module);
void bind_words(pybind11::module_& module);
}  // namespace vsm::linear

namespace vsm::ngram {
void bind_arpa(pybind11::module_& module);
void bind_building(pybind11::module_& module);
void bind_kenlm_writing(pybind11::module_& module);
void bind_scoring(pybind11::module_& module);
void bind_state(pybind11::module_& module);
void bind_decoder(pybind11::module_& module);
}  // namespace vsm::ngram

namespace vsm::quantizer {
void bind_quantizer(pybind11::module_& module);
}

static void translate_lack_of_threads(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const vsm::ThreadsUnavailable& error) {
    PyErr_SetString(pybind11::module_::import("vsmcore").attr("DeviceError").ptr(), error.what());
  }
}

PYBIND11_MODULE(_cpu, module) {
  pybind11::register_local_exception_translator(&translate_lack_of_threads);
  vsm::bind_kernels(module);
  vsm::bind_nn(module);
  vsm::bind_clustering(module);
  vsm::quantizer::bind_quantizer(module);
  vsm::bind_subwords(module);
  vsm::bind_text(module);
  vsm::bind_counts(module);
  vsm::graph::bind_graph(module);
  vsm::linear::bind_scoring(module);
  vsm::linear::bind_training(module);
  vsm::linear::bind_words(module);
  vsm::ngram::bind_arpa(module);
  vsm::ngram::bind_building(module);
  vsm::ngram::bind_kenlm_writing(module);
  vsm::ngram::bind_scoring(module);
  vsm::ngram::bind_state(module);
  vsm::ngram::bind_decoder(module);
}

// The jobs of nn/ as functions of a module: name(where, *arguments). Types and shapes are checked.
// Row numbers inside arrays are trusted.
#pragma once

#include <functional>

#include "bindings/nn/bags.h"
#include "bindings/nn/classifier.h"
#include "bindings/nn/convolution.h"
#include "bindings/nn/layers.h"
#include "bindings/nn/matching.h"
#include "bindings/nn/optimizer.h"
#include "bindings/nn/outputs.h"
#include "bindings/nn/recurrent.h"
#include "bindings/nn/tokens.h"
#include "bindings/nn/translation.h"

namespace vsm::nn {

// `run(job, where)` runs a job on the module's device.
template <typename Where, typename Run>
void bind_jobs(py::module_& module, const Memory& memory, const Run& run) {
  // With one type for all, pybind11 compiles its wrapper only once.
  using Function = std::function<void(const Where&, const py::args&)>;
  const auto bind = [&](const char* name, auto read) {
    module.def(name, Function([=](const Where& where, const py::args& values) {
                 Arguments arguments(values, memory);
                 run(read(arguments), where);
               }));
  };
  bind_bags_jobs(bind);
  bind_classifier_jobs(bind);
  bind_convolution_jobs(bind);
  bind_layers_jobs(bind);
  bind_matching_jobs(bind);
  bind_optimizer_jobs(bind);
  bind_outputs_jobs(bind);
  bind_recurrent_jobs(bind);
  bind_token_jobs(bind);
  bind_translation_jobs(bind);
}

}  // namespace vsm::nn

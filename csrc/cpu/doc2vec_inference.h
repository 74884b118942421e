// Vectors for new documents, by gradient descent with the model's tables held fixed.
#pragma once

#include "common/word2vec.h"
#include "cpu/kernels.h"

namespace vsm {

// The rate decays linearly, and would reach `last_rate` in the epoch after the last.
struct InferenceSchedule {
  int epochs;
  double first_rate;
  double last_rate;
};

// Writes a row of job.dim floats for each sentence of the job, whose last offset only ends the
// text. A row starts from zeros, and depends on nothing but the model and the words that it knows.
void infer_document_vectors(const Word2VecJob& job, const InferenceSchedule& schedule,
                            const Kernels& kernels, float* vectors);

}  // namespace vsm

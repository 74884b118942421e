// One epoch of inferring a document's vector, at the level being compiled.
#pragma once

#include "cpu/kernels.h"

namespace vsm::VSM_LEVEL {

void infer_document(const Word2VecJob& job, const InferenceEpoch& epoch,
                    const InferenceScratch& scratch);

}  // namespace vsm::VSM_LEVEL

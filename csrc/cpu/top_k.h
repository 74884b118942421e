// Keeping the best scores of each query.
#pragma once

#include "common/top_k.h"

namespace vsm {

void merge_top_k(const TopKJob& job);

}  // namespace vsm

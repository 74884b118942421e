// A binary tree over words, made by splitting their vectors in two again and again.
#pragma once

#include <functional>

#include "cpu/sampling_tables.h"

namespace vsm {

// `vectors` has a row for each of the positive `weights`. Splits are by weighted 2-means, so heavy
// words get short paths. The root is node 0. Now and then `report` is told what share is done.
TreePaths build_split_tree(const float* vectors, int dim, std::span<const double> weights,
                           const std::function<void(double)>& report);

}  // namespace vsm

// The jobs of nn/ on a GPU.
#pragma once

#include "cuda/launch.h"
#include "nn/kernels.h"

namespace vsm::cuda {

const nn::Kernels<Queue>& nn_kernels();

}  // namespace vsm::cuda

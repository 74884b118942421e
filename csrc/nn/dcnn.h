// A DCNN with row-wise filters, from the word vectors to their gradient, in one job for the CPU.
//
// It runs the same jobs as the network's layers do. Those take microseconds each, which is less
// than it takes to pass their results between cores, so here a thread keeps its own sentences.
#pragma once

#include "nn/classifier.h"
#include "nn/dropout.h"
#include "nn/pooling.h"

namespace vsm::nn {

struct DcnnGradient {
  static constexpr int kMostLayers = 8;

  struct Weights {
    int64_t size;
    const float* values;
    float* gradient;  // Is added to.
  };

  struct Layer {
    int64_t width, input_maps, output_maps, dim;
    Weights filters, bias;
    const int64_t* kept_offsets;  // Of what pooling keeps.
  };

  Sentences sentences;
  int64_t word_dim;
  const float* words;
  float* to_words;

  Activation activation;
  int n_layers;
  Layer layers[kMostLayers];

  DropoutMask mask;
  int64_t size, n_classes;  // The last layer keeps `size` floats of each sentence.
  Weights output, output_bias;
  Bags targets;
  const float* class_weights;
  float* losses;
};

}  // namespace vsm::nn

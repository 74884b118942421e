// The arguments of the job of nn/dcnn.h.
#pragma once

#include "bindings/nn/convolution.h"
#include "nn/dcnn.h"

namespace vsm::nn {

// Takes a parameter's values and its gradient, and fills in the unknown extents of `shape`.
inline DcnnGradient::Weights weights_from(Arguments& in, const char* name, Extents& shape) {
  const auto values = in.view(name, shape);
  shape = values.shape;
  int64_t size = 1;
  for (size_t axis = 0; axis < shape.count; ++axis) size *= shape[axis];
  return {size, values.data, in.array<float>(name, shape)};
}

// From (filters, their gradient, bias, its gradient, kept_offsets).
inline DcnnGradient::Layer layer_from(Arguments in, int64_t n_inputs, int64_t n_sentences) {
  Extents shape = {-1, -1, -1};
  const auto filters = weights_from(in, "filters", shape);
  const auto [width, input_maps, channels] = shape.sizes;
  require(filters.size > 0 && n_inputs >= input_maps && n_inputs % input_maps == 0,
          "the filters do not fit their inputs");
  const int64_t dim = n_inputs / input_maps;
  require(channels % dim == 0, "the filters do not hold whole maps");
  Extents bias_shape = {channels};
  return {width,
          input_maps,
          channels / dim,
          dim,
          filters,
          weights_from(in, "bias", bias_shape),
          in.array<const int64_t>("kept_offsets", {n_sentences + 1})};
}

inline DcnnGradient dcnn_gradient(Arguments& in) {
  DcnnGradient job;
  job.sentences = sentences_from(in);
  const int64_t n = job.sentences.count;
  const auto words = in.view("words", {job.sentences.offsets[n], -1});
  job.word_dim = words.shape[1];
  job.words = words.data;
  job.to_words = in.array<float>("to_words", words.shape);

  job.activation = Activation{in.number<int32_t>()};
  Arguments layers = in.nested();
  require(layers.size() > 0 && layers.size() <= DcnnGradient::kMostLayers,
          "too few or too many layers");
  job.n_layers = layers.size();
  int64_t channels = job.word_dim;
  for (int i = 0; i < job.n_layers; ++i) {
    job.layers[i] = layer_from(layers.nested(), channels, n);
    channels = job.layers[i].bias.size;
  }

  job.mask = in.dropout_mask();
  Extents shape = {-1, -1};
  job.output = weights_from(in, "output", shape);
  job.size = shape[0];
  job.n_classes = shape[1];
  require(job.layers[job.n_layers - 1].kept_offsets[n] * channels == n * job.size,
          "the output does not fit the last layer");
  Extents classes = {job.n_classes};
  job.output_bias = weights_from(in, "output_bias", classes);
  const auto [count, targets] = in.bags();
  require(count == n && (targets.offsets || targets.width == 1), "the targets do not fit");
  job.targets = targets;
  job.class_weights = in.array("class_weights", classes);
  job.losses = in.array<float>("losses", {n});
  return job;
}

}  // namespace vsm::nn

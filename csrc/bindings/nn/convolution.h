// The arguments of the jobs of nn/convolution.h and nn/pooling.h.
#pragma once

#include "bindings/nn/arguments.h"
#include "nn/convolution.h"
#include "nn/pooling.h"

namespace vsm::nn {

inline Sentences sentences_from(Arguments& in) {
  const auto offsets = in.view<const int64_t>("offsets", {-1});
  require(offsets.rows() > 0, "no offsets");
  return {offsets.rows() - 1, offsets.data};
}

// From the rows of a map, the filters as [tap][input map][output map and row], the sentences'
// offsets, the inputs and the outputs. Gradients stand in the places of their arrays.
template <typename Filter, typename Input, typename Output>
auto convolution_from(Arguments& in) {
  const auto dim = in.number<int64_t>();
  const auto filters = in.view<Filter>("filters", {-1, -1, -1});
  const auto [width, input_maps, channels] = filters.shape.sizes;
  require(dim > 0 && channels % dim == 0, "the filters do not hold whole maps");
  require(width > 0 && input_maps > 0 && channels > 0, "no filters");
  const Sentences sentences = sentences_from(in);
  const auto inputs = in.view<Input>("inputs", {-1, input_maps * dim});
  const ConvolutionJob job = {width, input_maps, channels / dim, dim, sentences, inputs.rows()};
  Output* const outputs = in.array<Output>("outputs", {job.n_outputs(), channels});
  return std::tuple{job, filters.data, inputs.data, outputs};
}

inline Convolve convolve(Arguments& in) {
  const auto [job, filters, inputs, outputs] =
      convolution_from<const float, const float, float>(in);
  return {job, filters, inputs, outputs};
}

inline ConvolveToInputs convolve_to_inputs(Arguments& in) {
  const auto [job, filters, to_inputs, from_outputs] =
      convolution_from<const float, float, const float>(in);
  return {job, filters, from_outputs, to_inputs};
}

inline ConvolveToFilters convolve_to_filters(Arguments& in) {
  const auto [job, to_filters, inputs, from_outputs] =
      convolution_from<float, const float, const float>(in);
  return {job, inputs, from_outputs, to_filters};
}

inline SumTaps sum_taps(Arguments& in) {
  const Sentences sentences = sentences_from(in);
  const auto terms = in.view("terms", {-1, -1, -1});
  const auto [n_tokens, width, channels] = terms.shape.sizes;
  const int64_t n_outputs = n_tokens + sentences.count * (width - 1);
  return {{{n_outputs, width * channels}, width, channels, sentences},
          terms.data,
          in.array<float>("outputs", {n_outputs, channels})};
}

inline SpreadTaps spread_taps(Arguments& in) {
  const Sentences sentences = sentences_from(in);
  const auto terms = in.view<float>("to_terms", {-1, -1, -1});
  const auto [n_tokens, width, channels] = terms.shape.sizes;
  return {{{n_tokens, width * channels}, width, channels, sentences},
          in.array("from_outputs", {n_tokens + sentences.count * (width - 1), channels}),
          terms.data};
}

inline FullConvolutionBackward full_convolution_backward(Arguments& in) {
  const Sentences sentences = sentences_from(in);
  const auto filters = in.view("filters", {-1, -1, -1});
  const auto [n_inputs, width, n_outputs] = filters.shape.sizes;
  const auto inputs = in.view("inputs", {-1, n_inputs});
  const int64_t n_rows = inputs.rows() + sentences.count * (width - 1);
  require(width > 0 && n_rows < (1 << 28), "no filters, or too many tokens for one batch");
  return {width,
          n_inputs,
          n_outputs,
          sentences,
          inputs.rows(),
          filters.data,
          inputs.data,
          in.array("from_outputs", {n_rows, n_outputs}),
          in.array<float>("to_filters", filters.shape),
          in.array<float>("to_inputs", inputs.shape)};
}

inline PoolingJob pooling_job(Arguments& in) {
  const auto channels = in.number<int64_t>();
  const Sentences inputs = sentences_from(in);
  return {channels, inputs.count, inputs.offsets,
          in.array<const int64_t>("output_offsets", {inputs.count + 1}),
          Activation{in.number<int32_t>()}};
}

inline PoolForward pool_forward(Arguments& in) {
  const PoolingJob job = pooling_job(in);
  const float* const inputs = in.array("inputs", {-1, job.channels});
  const float* const bias = in.array("bias", {job.channels});
  const auto chosen = in.view<int32_t>("chosen", {-1, job.channels});
  return {job, inputs, bias, chosen.data, in.array<float>("outputs", chosen.shape)};
}

inline PoolBackward pool_backward(Arguments& in) {
  const PoolingJob job = pooling_job(in);
  const auto outputs = in.view("outputs", {-1, job.channels});
  return {job,
          outputs.data,
          in.array<const int32_t>("chosen", outputs.shape),
          in.array("gradient", outputs.shape),
          in.array<float>("to_inputs", {-1, job.channels}),
          in.optional<float>("to_bias", {job.channels})};
}

template <typename Bind>
void bind_convolution_jobs(const Bind& bind) {
  bind("convolve", convolve);
  bind("convolve_to_inputs", convolve_to_inputs);
  bind("convolve_to_filters", convolve_to_filters);
  bind("sum_taps", sum_taps);
  bind("spread_taps", spread_taps);
  bind("pool_forward", pool_forward);
  bind("pool_backward", pool_backward);
}

}  // namespace vsm::nn

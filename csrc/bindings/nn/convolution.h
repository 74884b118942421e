// The arguments of the jobs of nn/convolution.h and nn/pooling.h.
#pragma once

#include "bindings/nn/arguments.h"
#include "nn/convolution.h"
#include "nn/pooling.h"

namespace vsm::nn {

// The filters are [tap][input map][output map and row]. A tile's rows come from the cache, so it
// counts as less work than it reads.
template <typename Float>
std::pair<ConvolutionJob, Float*> filters_from(Arguments& in) {
  const auto dim = in.number<int64_t>();
  const auto filters = in.view<Float>("filters", {-1, -1, -1});
  require(dim > 0 && filters.shape[2] % dim == 0, "the filters do not hold whole maps");
  return {{{}, filters.shape[0], filters.shape[1], filters.shape[2] / dim, dim}, filters.data};
}

inline void cut_into_tiles(ConvolutionJob& job, int64_t height, int64_t width, int64_t depth) {
  job.rows = tiles_in(height, kTileHeight) * tiles_in(width, kTileWidth);
  job.work_per_row = 2 * depth * job.dim;
}

inline Convolve convolve(Arguments& in) {
  auto [job, filters] = filters_from<const float>(in);
  const auto sentences = in.view<const int32_t>("sentences", {-1});
  const auto offsets = in.view<const int64_t>("offsets", {-1});
  const int64_t n_outputs = sentences.rows(), n_added = (offsets.rows() - 1) * (job.width - 1);
  cut_into_tiles(job, n_outputs, job.output_maps, job.width * job.input_maps);
  return {job,
          n_outputs,
          sentences.data,
          offsets.data,
          filters,
          in.array("inputs", {n_outputs - n_added, job.input_maps * job.dim}),
          in.array("zeros", {job.input_maps * job.dim}),
          in.array<float>("outputs", {n_outputs, job.output_maps * job.dim})};
}

inline ConvolutionBackward convolution_backward(Arguments& in, const ConvolutionJob& job) {
  const auto sentences = in.view<const int32_t>("sentences", {-1});
  return {job, sentences.rows(), sentences.data,
          in.array("from_outputs", {-1, job.output_maps * job.dim})};
}

inline ConvolveToInputs convolve_to_inputs(Arguments& in) {
  const auto [sizes, filters] = filters_from<const float>(in);
  ConvolutionBackward job = convolution_backward(in, sizes);
  cut_into_tiles(job, job.n_tokens, job.input_maps, job.width * job.output_maps);
  return {job, filters, in.array<float>("to_inputs", {job.n_tokens, job.input_maps * job.dim})};
}

inline ConvolveToFilters convolve_to_filters(Arguments& in) {
  const auto [sizes, to_filters] = filters_from<float>(in);
  ConvolutionBackward job = convolution_backward(in, sizes);
  cut_into_tiles(job, job.width * job.output_maps, job.input_maps, job.n_tokens);
  return {job, in.array("inputs", {job.n_tokens, job.input_maps * job.dim}), to_filters};
}

inline PoolingJob pooling_job(Arguments& in) {
  constexpr int64_t kTypicalWork = 100;  // For a channel of a sentence.
  const auto channels = in.number<int64_t>();
  const auto inputs = in.view<const int64_t>("input_offsets", {-1});
  return {{inputs.rows() - 1, kTypicalWork * channels},
          channels,
          inputs.data,
          in.array<const int64_t>("output_offsets", {inputs.rows()}),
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
  return {job, outputs.data, in.array<const int32_t>("chosen", outputs.shape),
          in.array<float>("gradient", outputs.shape),
          in.array<float>("to_inputs", {-1, job.channels})};
}

template <typename Bind>
void bind_convolution_jobs(const Bind& bind) {
  bind("convolve", convolve);
  bind("convolve_to_inputs", convolve_to_inputs);
  bind("convolve_to_filters", convolve_to_filters);
  bind("pool_forward", pool_forward);
  bind("pool_backward", pool_backward);
}

}  // namespace vsm::nn

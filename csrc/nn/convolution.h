// Wide convolution of a batch of sentences. Each has width - 1 more outputs than tokens.
#pragma once

#include "nn/sentences.h"

namespace vsm::nn {

// Row-wise filters:
//
//   inputs[token][input map][row]     filters[tap][input map][output map][row]
//   outputs[t + tap][o][row] += inputs[t][i][row] * filters[tap][i][o][row]
//
// Folding needs no kernel: adding one half of the rows to the other is the same as reading the
// halves as two input maps.
struct ConvolutionJob {
  int64_t width, input_maps, output_maps, dim;
  Sentences sentences;
  int64_t n_tokens;

  VSM_EITHER int64_t n_outputs() const { return n_tokens + sentences.count * (width - 1); }
  VSM_BODY int64_t filter(int64_t tap, int64_t input_map, int64_t output_map) const {
    return ((tap * input_maps + input_map) * output_maps + output_map) * dim;
  }
};

struct Convolve : ConvolutionJob {
  const float *filters, *inputs;
  float* outputs;
};

// Writes the inputs' gradient. Every tap of a token lands on an output, so the backward passes meet
// no sentence's ends.
struct ConvolveToInputs : ConvolutionJob {
  const float *filters, *from_outputs;
  float* to_inputs;
};

// Adds to the filters' gradient.
struct ConvolveToFilters : ConvolutionJob {
  const float *inputs, *from_outputs;
  float* to_filters;
};

// Full filters, after a matrix product has given terms[token][tap][channel].
struct TapsJob : Job {
  int64_t width, channels;
  Sentences sentences;
};

// outputs[t + tap] += terms[t][tap], from zero. A row is an output.
struct SumTaps : TapsJob {
  const float* terms;
  float* outputs;

  template <typename Team>
  VSM_BODY void run(int64_t row, const Team& team) const {
    const int64_t sentence = sentences.of_row(row, width - 1);
    const int64_t newest = row - sentence * (width - 1);
    const int64_t start = sentences.offsets[sentence], end = sentences.offsets[sentence + 1];
    const int64_t first_tap = newest < end ? 0 : newest - end + 1;
    const int64_t end_tap = newest - start < width ? newest - start + 1 : width;
    team.each(channels, [&](auto at) {
      typename Team::Value sum = {};
      for (int64_t tap = first_tap; tap < end_tap; ++tap) {
        sum += at.load(terms + ((newest - tap) * width + tap) * channels);
      }
      at.store(outputs + row * channels, sum);
    });
  }
};

// Its gradient: to_terms[t][tap] = from_outputs[t + tap]. A row is a token.
struct SpreadTaps : TapsJob {
  const float* from_outputs;
  float* to_terms;

  template <typename Team>
  VSM_BODY void run(int64_t token, const Team& team) const {
    const int64_t first_output = token + sentences.of_row(token) * (width - 1);
    team.each(width * channels, [&](auto at) {
      at.store(to_terms + token * width * channels,
               at.load(from_outputs + first_output * channels));
    });
  }
};

// Both gradients of full filters at once, for the CPU. It writes that of the inputs, and adds to
// that of filters[input][tap][output].
struct FullConvolutionBackward {
  int64_t width, n_inputs, n_outputs;  // The last two count channels.
  Sentences sentences;
  int64_t n_tokens;
  const float *filters, *inputs, *from_outputs;
  float *to_filters, *to_inputs;

  VSM_EITHER int64_t n_rows() const { return n_tokens + sentences.count * (width - 1); }
};

}  // namespace vsm::nn

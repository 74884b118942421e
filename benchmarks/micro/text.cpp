#include <string>

#include "peaks.h"
#include "text/encoder.h"
#include "text/vector_rows.h"
#include "zipf.h"

namespace vsm {
namespace {

// One word in eight has a comma after it.
void encode_text(benchmark::State& state, const Splitter& splitter) {
  constexpr size_t kBlock = 1 << 20;
  std::string text;
  for (const uint32_t id : zipf_ids(250'000, 1 << 22)) {
    text.append("w").append(std::to_string(id));
    if (text.size() % 8 == 1) text.push_back(',');
    text.push_back(text.size() % 64 ? ' ' : '\n');
  }
  measure(state, "bytes", peak_bytes_read(), [&] {
    Encoder encoder(splitter, 1);
    for (size_t at = 0; at < text.size(); at += kBlock) {
      encoder.add_text(std::string_view(text).substr(at, kBlock));
      encoder.take();
    }
    return text.size();
  });
}
BENCHMARK_CAPTURE(encode_text, whitespace, Splitter({}))->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(encode_text, words, Splitter::for_words())->Unit(benchmark::kMillisecond);

void parse_vectors(benchmark::State& state) {
  constexpr size_t kRows = 10'000, kDim = 100;
  std::vector<float> values(kRows * kDim);
  for (size_t i = 0; i < values.size(); ++i) values[i] = random_bits(1, i) * 0x1p-64 - 0.5;
  const std::string text =
      format_vector_rows(std::vector<std::string>(kRows, "word"), values.data(), kDim);
  measure(state, "bytes", peak_bytes_read(),
          [&] { return parse_vector_rows(text, kDim, kRows).bytes_read; });
}
BENCHMARK(parse_vectors)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace vsm

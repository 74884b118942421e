#pragma once

#include <cstddef>
#include <vector>

namespace vsm {

// Zeros that start at a cache line.
class AlignedFloats {
 public:
  explicit AlignedFloats(size_t size) : lines_((size + 15) / 16) {}
  void resize(size_t size) { lines_.resize((size + 15) / 16); }
  float* data() { return reinterpret_cast<float*>(lines_.data()); }

 private:
  struct alignas(64) Line {
    float values[16];
  };
  std::vector<Line> lines_;
};

}  // namespace vsm

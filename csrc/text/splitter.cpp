#include "text/splitter.h"

#include <algorithm>

namespace vsm {

Splitter::Splitter(std::span<const uint32_t> marks) {
  for (const uint32_t mark : marks) {
    if (mark >= is_mark_.size()) is_mark_.resize(size_t{mark} + 1);
    is_mark_[mark] = true;
  }
}

Splitter Splitter::for_words() {
  Splitter splitter({});
  splitter.classes_ = character_classes();
  return splitter;
}

void Splitter::prepare(std::string_view text, std::string& buffer) const {
  buffer.clear();
  size_t copied = 0;
  for (size_t at = 0; !is_mark_.empty() && at < text.size();) {
    uint32_t code = static_cast<uint8_t>(text[at]);
    size_t length = 1;
    if (code >= 0xC0) {
      length = std::min<size_t>(std::countl_one(static_cast<uint8_t>(code)), text.size() - at);
      code &= 0x7F >> length;
      for (size_t i = 1; i < length; ++i) code = code << 6 | (text[at + i] & 0x3F);
    }
    if (code < is_mark_.size() && is_mark_[code]) {
      buffer.append(text, copied, at - copied).push_back(' ');
      buffer.append(text, at, length).push_back(' ');
      copied = at + length;
    }
    at += length;
  }
  buffer.append(text, copied);
  buffer.resize((buffer.size() / kBlock + 2) * kBlock, ' ');
}

}  // namespace vsm

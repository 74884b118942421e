// Checking text without decoding it.
#pragma once

#include <string_view>

namespace vsm {

// Whether Python would decode it as UTF-8, and it has no NUL.
bool is_utf8_text(std::string_view bytes);

}  // namespace vsm

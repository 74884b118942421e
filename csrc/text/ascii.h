// The white space that separates tokens and fields.
#pragma once

namespace vsm {

// Space, tab, LF, VT, FF and CR.
inline bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

}  // namespace vsm

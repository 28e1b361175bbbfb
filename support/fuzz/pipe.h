// Serves a fuzzer's input as a pipe would, in pieces whose size the input decides.
#pragma once

#include <algorithm>
#include <string_view>

#include "support/line_reader.h"

namespace fuzz {

inline backlog::support::ByteSource pipe_of(std::string_view rest) {
    return [rest, piece = rest.size() % 61 + 1](char* buffer, size_t capacity) mutable {
        const size_t bytes = rest.copy(buffer, std::min(capacity, piece));
        rest.remove_prefix(bytes);
        return bytes;
    };
}

}  // namespace fuzz

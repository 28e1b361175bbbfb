// Streams gzip and xz data, told from plain text by its first bytes, so that pipes work too.
#pragma once

#include <functional>
#include <string>

#include "support/line_reader.h"

namespace fsim {

// Streams that were joined with cat are read in turn. If the data stops in the middle of one, the
// result ends there and calls `on_cut`. Damaged data throws an error that begins with `name`.
backlog::support::ByteSource decompress(backlog::support::ByteSource source,
                                        const std::string& name, std::function<void()> on_cut);

}  // namespace fsim

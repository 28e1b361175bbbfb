// The map page: the frame, style and scripts beside this file, with a volume's measurements in it.
#pragma once

#include <string>

#include "query-cli/source.h"

namespace backlog::cli {

std::string render_map(const Source& source);

}  // namespace backlog::cli

// The map page: the frame, style and scripts beside this file, with a volume's measurements in it.
#pragma once

#include <string>

#include "commands/common/deletions.h"

namespace backlog::commands {

struct MapOptions {
    const char* path = nullptr;  // Where the treemap starts, as for backlog_btrfs_measure_paths().
    bool has_names = true;
};

// Whether the file holds a page that render_map() made.
bool is_map(const std::string& path);

std::string render_map(backlog_btrfs* volume, const Rules& rules, const MapOptions& options);

}  // namespace backlog::commands

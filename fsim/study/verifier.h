// Holds the index against the file system: walks the tree of every head and snapshot, rebuilds the
// references, and compares them with the answers to a query of every address. Queries of single
// blocks take other paths through the library, so a sample of them is compared too.
//
// It knows nothing of checkpoints, inheritance or overrides, only which trees reach which leaves,
// so it cannot repeat a mistake of the query engine.
#pragma once

#include <backlog/backlog.h>

#include <cstdint>
#include <string>
#include <vector>

#include "fsim/model/file_system.h"

namespace fsim {

struct Verdict {
    // Each reference counts once for each head or snapshot that holds it.
    uint64_t references = 0;
    uint64_t dropped = 0;               // In the file system, and not in the index.
    uint64_t invented = 0;              // The reverse.
    std::vector<std::string> examples;  // The first few differences, in words.

    [[nodiscard]] uint64_t differences() const { return dropped + invented; }
};

// `seed` picks the sample. Memory is bounded by comparing about `slice_pointers` of the trees'
// pointers at a time.
Verdict verify(const FileSystem& file_system, backlog_index* index, uint64_t seed,
               uint64_t slice_pointers = 8'000'000);

}  // namespace fsim

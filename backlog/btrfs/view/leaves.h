// Finds the distinct leaves of many subvolumes at once, and who holds each.
#pragma once

#include "base/spans.h"
#include "btrfs/view/volume.h"

namespace backlog::btrfs {

struct InodeSweep {
    [[nodiscard]] bool wants_any(uint64_t first, uint64_t last) const {
        if (numbers == nullptr) {
            return true;
        }
        const auto next = std::ranges::lower_bound(*numbers, first);
        return next != numbers->end() && *next <= last;
    }

    SpanView holders;
    const std::vector<uint64_t>* numbers = nullptr;  // Ascending. Null means all.
    bool with_extents = false;
};

struct SharedBlock {
    Child child;
    uint64_t last_inode = 0;  // It has none above.
    Spans holders;
};

// The volume's catalog, and one for each further thread.
class Catalogs {
public:
    explicit Catalogs(const Volume& volume) : first_(*volume.indexed().catalog) {}

    // Returns how many threads are worth using for so many blocks.
    size_t prepare(size_t blocks);

    Catalog& operator[](size_t worker) { return worker == 0 ? first_ : *forks_[worker - 1]; }

private:
    Catalog& first_;
    std::vector<std::unique_ptr<Catalog>> forks_;
};

// By first inode.
std::vector<SharedBlock> find_leaves(const Volume& volume, const InodeSweep& sweep,
                                     Catalogs& catalogs);

}  // namespace backlog::btrfs

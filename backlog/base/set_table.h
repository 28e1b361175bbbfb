// Items that each have a key and a set of holders, searched by both.
//
// Unrelated subvolumes use the same inode numbers, so one key may have an item for each of them.
// A search passes over those whose holders lie apart from the ones that it asks about.
#pragma once

#include "base/spans.h"

namespace backlog {

template <typename Item>
class SetTable {
public:
    // `holders` is not empty.
    void add(uint64_t key, SpanView holders, const Item& item) {
        entries_.push_back({key, holders.front().first, holders.back().end, item});
    }

    // Call it between the last add() and the first search.
    void seal() {
        std::ranges::sort(entries_, {}, place);
        for (size_t at = 1; at < entries_.size(); ++at) {
            if (entries_[at].key == entries_[at - 1].key) {
                entries_[at].reach = std::max(entries_[at].reach, entries_[at - 1].reach);
            }
        }
    }

    // Visits the key's items that have any of `holders`, and perhaps some of its others.
    template <typename Visit>
    void search(uint64_t key, SpanView holders, Visit&& visit) const {
        auto at = std::ranges::lower_bound(entries_, std::pair(key, holders.back().end), {}, place);
        while (at != entries_.begin() && (--at)->key == key && at->reach > holders.front().first) {
            visit(at->item);
        }
    }

private:
    struct Entry {
        uint64_t key;
        uint32_t first;
        uint32_t reach;  // Once sealed, past the holders of this and the key's earlier entries.
        Item item;
    };

    static std::pair<uint64_t, uint32_t> place(const Entry& entry) {
        return {entry.key, entry.first};
    }

    std::vector<Entry> entries_;
};

}  // namespace backlog

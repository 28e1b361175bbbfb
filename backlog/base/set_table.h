// Items that each have a key and a set of holders, searched by both.
//
// Unrelated subvolumes use the same inode numbers, so one key may have an item for each of them.
// A search passes over those whose holders lie apart from the ones that it asks about.
#pragma once

#include "base/spans.h"

#include <bit>
#include <deque>
#include <numeric>

namespace backlog {

template <typename Item>
class SetTable {
public:
    // `holders` is not empty.
    void add(uint64_t key, SpanView holders, const Item& item) {
        entries_.push_back(
            {key, holders.front().first, holders.back().end, static_cast<uint32_t>(items_.size())});
        items_.push_back(item);
    }

    [[nodiscard]] size_t size() const { return items_.size(); }

    // Call it between the last add() and the first search. Keys are mostly dense, so it deals the
    // entries into about as many buckets, which leaves little to sort or to search.
    void seal() {
        if (entries_.empty()) {
            return;
        }
        const auto [low, high] = std::ranges::minmax(entries_, {}, &Entry::key);
        low_key_ = low.key;
        shift_ = std::bit_width((high.key - low.key) / (2 * entries_.size()));
        starts_.assign(bucket_of(high.key) + 2, 0);
        for (const Entry& entry : entries_) {
            ++starts_[bucket_of(entry.key)];
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        std::vector<Entry> dealt(entries_.size());
        for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
            dealt[--starts_[bucket_of(entry->key)]] = *entry;
        }
        entries_ = std::move(dealt);
        for (size_t bucket = 0; bucket + 1 < starts_.size(); ++bucket) {
            const auto own =
                std::span(entries_).first(starts_[bucket + 1]).subspan(starts_[bucket]);
            if (!std::ranges::is_sorted(own, {}, place)) {
                std::ranges::stable_sort(own, {}, place);
            }
        }
        for (size_t at = 1; at < entries_.size(); ++at) {
            if (entries_[at].key == entries_[at - 1].key) {
                entries_[at].reach = std::max(entries_[at].reach, entries_[at - 1].reach);
            }
        }
    }

    // Visits the key's items that have any of `holders`, and perhaps some of its others.
    template <typename Visit>
    void search(uint64_t key, SpanView holders, Visit&& visit) {
        if (entries_.empty() || key < low_key_ || bucket_of(key) >= starts_.size() - 1) {
            return;
        }
        const auto first = entries_.begin() + starts_[bucket_of(key)];
        auto at = std::ranges::lower_bound(first, entries_.begin() + starts_[bucket_of(key) + 1],
                                           std::pair(key, holders.back().end), {}, place);
        while (at != first && (--at)->key == key && at->reach > holders.front().first) {
            visit(items_[at->item]);
        }
    }

private:
    struct Entry {
        uint64_t key;
        uint32_t first;
        uint32_t reach;  // Once sealed, past the holders of this and the key's earlier entries.
        uint32_t item;
    };

    static constexpr auto place = [](const Entry& entry) {
        return std::pair(entry.key, entry.first);
    };

    [[nodiscard]] uint64_t bucket_of(uint64_t key) const { return (key - low_key_) >> shift_; }

    std::vector<Entry> entries_;
    std::deque<Item> items_;
    uint64_t low_key_ = 0;
    uint64_t shift_ = 0;
    std::vector<uint32_t> starts_;  // In `entries_`, of each bucket and of the end.
};

}  // namespace backlog

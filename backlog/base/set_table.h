// Items that each have a key and a set of holders, searched by both.
//
// Unrelated subvolumes use the same inode numbers, so one key may have an item for each of them.
// A search passes over those whose holders lie apart from the ones that it asks about.
#pragma once

#include "base/core.h"
#include "base/huge_allocator.h"
#include "base/spans.h"

#include <bit>
#include <functional>
#include <numeric>

namespace backlog::btrfs {

template <typename Item>
class SetTable {
public:
    SetTable() = default;
    SetTable(const SetTable&) = delete;

    // `holders` is not empty.
    void add(uint64_t key, SpanView holders, const Item& item) {
        if (items_.empty() || items_.back().size() == items_.back().capacity()) {
            items_.emplace_back().reserve(std::clamp<size_t>(size(), 16, chunk_items_max));
        }
        append(items_.back(), item);
        keys_ascend_ = keys_ascend_ && (entries_.empty() || entries_.back().key <= key);
        low_key_ = std::min(low_key_, key);
        high_key_ = std::max(high_key_, key);
        append(entries_, {key, holders.front().first, holders.back().end, &items_.back().back()});
    }

    [[nodiscard]] size_t size() const { return entries_.size(); }

    // Call it between the last add() and the first search. Keys are mostly dense, so it deals the
    // entries into about as many buckets, which leaves little to sort or to search.
    void seal() {
        if (entries_.empty()) {
            return;
        }
        shift_ = std::bit_width((high_key_ - low_key_) / (2 * entries_.size()));
        starts_.assign(bucket_of(high_key_) + 2, 0);
        for (const Entry& entry : entries_) {
            ++starts_[bucket_of(entry.key) + 1];
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        if (!keys_ascend_) {
            HugeVector<Entry> dealt(entries_.size());
            HugeVector<uint32_t> next = starts_;
            for (const Entry& entry : entries_) {
                dealt[next[bucket_of(entry.key)]++] = entry;
            }
            entries_ = std::move(dealt);
        }
        for (size_t bucket = 0; bucket + 1 < starts_.size(); ++bucket) {
            const auto own =
                std::span(entries_).first(starts_[bucket + 1]).subspan(starts_[bucket]);
            if (own.size() > 1 && !std::ranges::is_sorted(own, {}, place)) {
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
        if (key < low_key_ || key > high_key_) {
            return;
        }
        const auto first = entries_.begin() + starts_[bucket_of(key)];
        auto at = std::ranges::lower_bound(first, entries_.begin() + starts_[bucket_of(key) + 1],
                                           std::pair(key, holders.back().end), {}, place);
        while (at != first && (--at)->key == key && at->reach > holders.front().first) {
            visit(*at->item);
        }
    }

    // Starts to fetch what the searches for key_of(each) will read.
    template <typename Wanted, typename KeyOf>
    void prefetch(const Wanted& wanted, KeyOf key_of) const {
        const auto for_each_start = [&](auto fetch) {
            for (const auto& each : wanted) {
                if (const uint64_t key = std::invoke(key_of, each);
                    low_key_ <= key && key <= high_key_) {
                    bl_prefetch(reinterpret_cast<const uint8_t*>(fetch(starts_[bucket_of(key)])),
                                1);
                }
            }
        };
        for_each_start([&](const uint32_t& start) { return &start; });
        for_each_start([&](uint32_t start) { return &entries_[start]; });
        for_each_start([&](uint32_t start) { return entries_[start].item; });
    }

private:
    struct Entry {
        uint64_t key;
        uint32_t first;
        uint32_t reach;  // Once sealed, past the holders of this and the key's earlier entries.
        const Item* item;
    };

    static constexpr size_t chunk_items_max = 2 * huge_page_bytes / sizeof(Item);

    static constexpr auto place = [](const Entry& entry) {
        return std::pair(entry.key, entry.first);
    };

    [[nodiscard]] uint64_t bucket_of(uint64_t key) const { return (key - low_key_) >> shift_; }

    HugeVector<Entry> entries_;
    std::vector<HugeVector<Item>> items_;  // In chunks, which never move.
    uint64_t low_key_ = UINT64_MAX;
    uint64_t high_key_ = 0;
    bool keys_ascend_ = true;
    uint64_t shift_ = 0;
    HugeVector<uint32_t> starts_;  // In `entries_`, of each bucket and of the end.
};

}  // namespace backlog::btrfs

#include "index/store/outline.h"

#include <algorithm>

#include "index/store/run_reader.h"

namespace backlog {
namespace {

constexpr uint32_t rounded_bits = 30;
constexpr uint32_t nodes_per_frame = 5;
constexpr size_t children_followed_max = 4;

}  // namespace

struct Outline::Node {
    struct Child {
        int32_t first;
        uint32_t position;
    };

    [[nodiscard]] int32_t rounded(uint64_t address) const {
        return static_cast<int32_t>(
            bl_min((bl_max(address, low) - low) >> shift, uint64_t{1} << rounded_bits));
    }

    // Counts in two steps of eight, which suits vector instructions.
    [[nodiscard]] uint32_t first_reaching(uint64_t address) const {
        const auto below = [wanted = rounded(address)](const int32_t* eight) {
            uint32_t sum = 0;
            for (size_t index = 0; index < 8; index++) {
                sum += eight[index] < wanted ? 1 : 0;
            }
            return sum;
        };
        const uint32_t skipped = 8 * below(every_eighth.data());
        return skipped + below(&reach_so_far[skipped]);
    }

    // The addresses in `share` that no other child overlaps.
    [[nodiscard]] Addresses share_of(uint32_t index, Addresses share) const {
        if (index > 0) {
            const uint64_t reach = static_cast<uint64_t>(reach_so_far[index - 1]) << shift;
            const uint64_t past = low + reach + (uint64_t{1} << shift);
            share.first = std::max(share.first, past > low ? past : UINT64_MAX);
        }
        if (index + 1 < count) {
            const uint64_t next = static_cast<uint64_t>(children[index + 1].first) << shift;
            share.last = std::min(share.last, low + next - 1);
        }
        return share;
    }

    uint64_t low;
    uint32_t shift;
    uint32_t count;  // 0 until it is loaded.
    std::array<int32_t, 8> every_eighth;
    std::array<int32_t, BL_NODE_ENTRIES> reach_so_far;
    std::array<Child, BL_NODE_ENTRIES> children;
};

Outline::~Outline() {
    for (PageCache::Slot& slot : slots_) {
        cache_.release(slot);
    }
}

void Outline::number_nodes() {
    const bl_run_summary& summary = reader_.run().summary;
    uint32_t total = 0;
    for (int table = 0; table < BL_TABLES; table++) {
        // Only the end of a page or of the table cuts a group short.
        uint64_t count = summary.tables[table].records / BL_GROUP_RECORDS + summary.pages;
        for (uint64_t depth = summary.tables[table].height; depth-- > 0;) {
            count = count / BL_NODE_ENTRIES + 1;
            levels_[table][depth] = {total, static_cast<uint32_t>(count)};
            total += static_cast<uint32_t>(count);
            filled_tables_ |= 1U << table;
        }
        levels_[table][0].last_position = static_cast<uint32_t>(summary.tables[table].root);
        levels_[table][0].last_share = {};
    }
    slots_.resize(total / nodes_per_frame + 1);
}

const Outline::Node& Outline::load(uint32_t number, uint32_t position) {
    static_assert(nodes_per_frame * sizeof(Node) <= BL_PAGE_BYTES);
    std::array<bl_entry, BL_NODE_ENTRIES> room;
    const uint8_t* page = reader_.page(position / BL_PAGE_BYTES, 0);
    const std::span entries(room.data(),
                            reader_.checked(bl_node_decode(page, position, room.data())));
    uint64_t reach = 0;
    for (bl_entry& entry : entries) {
        entry.reach = reach = std::max(reach, entry.reach);
    }

    PageCache::Slot& slot = slots_[number / nodes_per_frame];
    if (slot == 0) {
        std::uninitialized_value_construct_n(reinterpret_cast<Node*>(cache_.insert(slot)),
                                             nodes_per_frame);
    }
    Node& made = reinterpret_cast<Node*>(
        cache_.page(slot, PageCache::Stay::lasting))[number % nodes_per_frame];
    made.low = entries[0].first;
    made.shift = std::max(bl_bit_width(reach - made.low), rounded_bits) - rounded_bits;
    made.reach_so_far.fill(INT32_MAX);
    for (const bl_entry& entry : entries) {
        made.reach_so_far[made.count] = made.rounded(entry.reach);
        made.children[made.count++] = {made.rounded(entry.first),
                                       static_cast<uint32_t>(entry.position)};
    }
    for (size_t eighth = 0; eighth < 8; eighth++) {
        made.every_eighth[eighth] = eighth < 7 ? made.reach_so_far[8 * eighth + 7] : INT32_MAX;
    }
    return made;
}

// Valid until the cache's next miss.
inline const Outline::Node& Outline::node(uint32_t number, uint32_t position, bool is_lowest) {
    if (const PageCache::Slot slot = slots_[number / nodes_per_frame]; slot != 0) {
        const Node& found = reinterpret_cast<const Node*>(
            cache_.page(slot, PageCache::Stay::lasting))[number % nodes_per_frame];
        // Only the lowest nodes are too many to stay in the processor's cache.
        if (is_lowest) {
            bl_prefetch(reinterpret_cast<const uint8_t*>(&found), sizeof found);
        }
        if (found.count != 0) {
            return found;
        }
    }
    return load(number, position);
}

// `rank` is the node's place in its level. Only a range that several children overlap recurses.
bool Outline::find_below(int table, size_t depth, uint32_t rank, uint32_t position, Addresses range,
                         GroupList& groups) {
    const size_t height = reader_.run().summary.tables[table].height;
    // Only such a node's share is known.
    const bool is_last_reached = depth < height && position == levels_[table][depth].last_position;
    for (; depth < height; depth++) {
        const Level& level = levels_[table][depth];
        if (rank >= level.count) {
            return false;
        }
        const Node& parent = node(level.first + rank, position, depth + 1 == height);
        const int32_t last = parent.rounded(range.last);
        const auto overlaps = [&](uint32_t index) {
            return index < parent.count && parent.children[index].first <= last;
        };
        uint32_t index = parent.first_reaching(range.first);
        if (!overlaps(index) || range.last < parent.low) {
            return true;
        }
        rank = rank * BL_NODE_ENTRIES + index;
        position = parent.children[index].position;
        if (overlaps(index + 1)) [[unlikely]] {
            // Copied, because the descent may evict the node.
            std::array<uint32_t, children_followed_max> positions;
            size_t count = 0;
            for (; overlaps(index); index++) {
                if (count == positions.size()) {
                    return false;
                }
                positions[count++] = parent.children[index].position;
            }
            return std::all_of(positions.begin(), positions.begin() + count, [&](uint32_t child) {
                return find_below(table, depth + 1, rank++, child, range, groups);
            });
        }
        if (depth + 1 < height && is_last_reached) {
            Level& below = levels_[table][depth + 1];
            below.last_rank = rank;
            below.last_position = position;
            below.last_share = parent.share_of(index, level.last_share);
        }
    }
    return groups.add({&reader_, position});
}

bool Outline::find(uint32_t tables, Addresses range, GroupList& groups) {
    if (slots_.empty()) [[unlikely]] {
        if (reader_.run().summary.pages > listed_pages_max) {
            return false;
        }
        number_nodes();
    }
    for (tables &= filled_tables_; tables != 0; tables &= tables - 1) {
        const auto table = static_cast<int>(bl_trailing_zeros(tables));
        // Ranges come in order, so a search seldom has to begin at the root.
        size_t depth = reader_.run().summary.tables[table].height - 1;
        const auto& levels = levels_[table];
        while (range.first < levels[depth].last_share.first ||
               range.last > levels[depth].last_share.last) {
            depth--;
        }
        if (!find_below(table, depth, levels[depth].last_rank, levels[depth].last_position, range,
                        groups)) {
            return false;
        }
    }
    return true;
}

}  // namespace backlog

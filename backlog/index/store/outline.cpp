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

    // Counts in two steps of eight, which has no branch and few loads that wait for each other.
    [[nodiscard]] uint32_t first_reaching(uint64_t address) const {
        const int32_t wanted = rounded(address);
        size_t eights = 0;
#pragma GCC unroll 7
        for (size_t last = 7; last < BL_NODE_ENTRIES - 1; last += 8) {
            eights += reach_so_far[last] < wanted ? 1 : 0;
        }
        auto index = static_cast<uint32_t>(8 * eights);
        for (size_t step = 0; step < 8; step++) {
            index += reach_so_far[8 * eights + step] < wanted ? 1 : 0;
        }
        return index;
    }

    uint64_t low;
    uint32_t shift;
    uint32_t count;  // 0 until it is loaded.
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
    return made;
}

// Valid until the cache's next miss.
inline const Outline::Node& Outline::node(uint32_t number, uint32_t position) {
    if (const PageCache::Slot slot = slots_[number / nodes_per_frame]; slot != 0) {
        const Node& found = reinterpret_cast<const Node*>(
            cache_.page(slot, PageCache::Stay::lasting))[number % nodes_per_frame];
        if (found.count != 0) {
            return found;
        }
    }
    return load(number, position);
}

inline bool Outline::find_in(int table, Addresses range, GroupList& groups) {
    const bl_table_summary& summary = reader_.run().summary.tables[table];
    // What overlaps the range at one level is consecutive: these, from the level's `first` on.
    std::array<uint32_t, children_followed_max> positions[2];
    positions[0][0] = static_cast<uint32_t>(summary.root);
    uint32_t first = 0;
    uint32_t count = 1;
    for (size_t depth = 0; depth < summary.height; depth++) {
        const Level level = levels_[table][depth];
        if (first + count > level.count) {
            return false;
        }
        uint32_t end = 0;
        uint32_t found = 0;
        for (uint32_t rank = 0; rank < count; rank++) {
            const Node& parent = node(level.first + first + rank, positions[depth % 2][rank]);
            const int32_t last = range.last < parent.low ? -1 : parent.rounded(range.last);
            for (uint32_t index = parent.first_reaching(range.first);
                 index < parent.count && parent.children[index].first <= last; index++) {
                const uint32_t child = (first + rank) * BL_NODE_ENTRIES + index;
                if (found == children_followed_max || (found > 0 && child != end)) {
                    return false;
                }
                positions[1 - depth % 2][found++] = parent.children[index].position;
                end = child + 1;
            }
        }
        first = end - found;
        count = found;
    }
    for (const uint32_t position : std::span(positions[summary.height % 2]).first(count)) {
        if (!groups.add({&reader_, position})) {
            return false;
        }
    }
    return true;
}

bool Outline::find(uint32_t tables, Addresses range, GroupList& groups) {
    if (slots_.empty()) [[unlikely]] {
        if (reader_.run().summary.pages > listed_pages_max) {
            return false;
        }
        number_nodes();
    }
    for (tables &= filled_tables_; tables != 0; tables &= tables - 1) {
        if (!find_in(static_cast<int>(bl_trailing_zeros(tables)), range, groups)) {
            return false;
        }
    }
    return true;
}

}  // namespace backlog

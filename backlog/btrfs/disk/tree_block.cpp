// Validates tree blocks. A mounted volume reuses freed blocks, so a good checksum proves little:
// the address, generation and level must be the pointer's too.
#include "btrfs/disk/tree_block.h"

#include "btrfs/disk/checksum.h"

#include <utility>

namespace backlog::btrfs {
namespace {

// A leaf fills from its end, so each item's bytes must lie in the gap that is left.
bool is_sound(const RawItem& item, size_t gap_first, size_t& gap_end) {
    const size_t offset = le32toh(item.offset);
    return offset >= gap_first &&
           uint64_t{offset} + le32toh(item.bytes) <= std::exchange(gap_end, offset);
}

bool is_sound(const RawChild& child, size_t /*gap_first*/, size_t& /*gap_end*/) {
    const uint64_t address = le64toh(child.address);
    return address % sector_bytes_min == 0 && address <= UINT64_MAX - node_bytes_max;
}

template <typename Raw>
const char* entries_fault(const TreeBlock& block) {
    size_t gap_end = block.bytes().size() - sizeof(RawHeader);
    const uint32_t count = block.count();
    if (count > gap_end / sizeof(Raw)) {
        return "it counts more items than fit";
    }
    // Without branches: which field of a key decides is hard to predict.
    bool ascend = true;
    bool are_sound = true;
    Key previous;
    for (uint32_t slot = 0; slot < count; ++slot) {
        const Raw& raw = block.entry<Raw>(slot);
        const Key key = to_key(raw.key);
        const unsigned by_offset = key.offset > previous.offset ? 1 : 0;
        const unsigned by_type = key.type + by_offset > previous.type ? 1 : 0;
        ascend &= slot == 0 || __uint128_t{key.objectid} + by_type > previous.objectid;
        are_sound &= is_sound(raw, count * sizeof(Raw), gap_end);
        previous = key;
    }
    if (!ascend) {
        return "its keys are out of order";
    }
    return are_sound ? nullptr : "an item is out of bounds";
}

}  // namespace

uint32_t TreeBlock::upper_bound(const Key& wanted) const {
    uint32_t low = 0;
    for (uint32_t high = count(); low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (key(middle) <= wanted) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const char* block_fault(Bytes bytes, const Subtree& wanted, const BlockRules& rules) {
    const TreeBlock block(bytes);
    if (!checksum_matches(rules.checksum_type, bytes)) {
        return "its checksum is wrong";
    }
    if (std::ranges::find(rules.stamps, to_uuid(block.header().fsid)) == rules.stamps.end()) {
        return "it belongs to another file system";
    }
    if (block.pointer().address != wanted.pointer.address) {
        return "it belongs at another address";
    }
    if (block.pointer().generation != wanted.pointer.generation) {
        return "it is of another generation";
    }
    if (block.level() != wanted.level || block.level() >= tree_levels) {
        return "it is of another level";
    }
    if (block.level() == 0) {
        return entries_fault<RawItem>(block);
    }
    return block.count() == 0 ? "it is a node without children" : entries_fault<RawChild>(block);
}

}  // namespace backlog::btrfs

// Fuzzes one tree block, past its checksum. What is accepted must come out of its summary as it
// went in.
#include <cassert>

#include "btrfs/catalog/summary.h"
#include "fuzz.h"
#include "specimen.h"

using namespace backlog::btrfs;

namespace {

void check_leaf(const TreeBlock& block, const Summary& summary) {
    std::vector<FileExtent> extents;
    std::vector<Name> names;
    std::vector<Entry> entries;
    summary.extents(extents);
    summary.names(names);
    summary.entries(entries);
    for (const FileExtent& extent : extents) {
        const Key key{extent.inode, BTRFS_EXTENT_DATA_KEY, extent.offset};
        const uint32_t slot = block.upper_bound(key) - 1;
        assert(slot < block.count() && block.key(slot) == key);
        const auto raw = load<btrfs_file_extent_item>(block.item(slot));
        assert(extent.start == le64toh(raw.disk_bytenr) && extent.skip == le64toh(raw.offset));
        assert(extent.length == le64toh(raw.disk_num_bytes));
        assert(extent.used == le64toh(raw.num_bytes));
    }
}

}  // namespace

std::vector<std::string> fuzz::seeds() {
    return testing::Specimen::get().blocks;
}

void fuzz::run(std::string_view input) {
    std::string bytes(input);
    bytes.resize(testing::Forge::node_bytes);
    testing::seal(bytes);
    const TreeBlock block(bytes);
    const BlockRules rules{BTRFS_CSUM_TYPE_CRC32, {to_uuid(block.header().fsid)}};
    if (block_fault(bytes, {block.pointer(), block.level()}, rules) != nullptr) {
        return;
    }
    static Summariser summariser;
    const Summary summary(summariser.summarise(block));
    if (block.level() == 0) {
        check_leaf(block, summary);
        return;
    }
    const std::vector<Child> children = summary.children(block.pointer().generation);
    for (uint32_t slot = 0; slot < block.count(); ++slot) {
        assert(children.at(slot).key == block.key(slot));
        assert(children.at(slot).pointer == block.child(slot).pointer);
    }
}

// Packs and unpacks the anchor and the inventory. Each is described once, by a function that names
// its fields in order to either a Packer or an Unpacker, so the two directions cannot drift apart.
#include "btrfs/catalog/state.h"

#include "btrfs/catalog/draft.h"

#include <fmt/core.h>
#include <concepts>

namespace backlog::btrfs {
namespace {

constexpr Bytes anchor_magic = "Backlog btrfs\n";

template <typename Type>
concept Numeric = std::integral<Type> || std::is_enum_v<Type>;

struct Packer {
    ByteWriter out;

    void field(Numeric auto number) { out.varint(static_cast<uint64_t>(number)); }
    void field(const Uuid& uuid) { out.uuid(uuid); }
    void field(const std::string& text) { out.text(text); }
    void length(const auto& list) { out.varint(list.size()); }
    // For a list that ends the record.
    void rest(const std::vector<uint64_t>& list) {
        for (const uint64_t number : list) {
            out.varint(number);
        }
    }
};

struct Unpacker {
    ByteReader in;

    template <Numeric Number>
    void field(Number& number) {
        number = static_cast<Number>(in.varint());
    }
    void field(Uuid& uuid) { uuid = in.uuid(); }
    void field(std::string& text) { text = in.text(); }
    void length(auto& list) { list.resize(in.count()); }
    void rest(std::vector<uint64_t>& list) {
        while (!in.done()) {
            list.push_back(in.varint());
        }
    }
};

void fields(auto& coder, auto&... each) {
    (coder.field(each), ...);
}

void subtree_fields(auto& coder, auto& tree) {
    fields(coder, tree.pointer.address, tree.pointer.generation, tree.level);
}

void anchor_fields(auto& coder, auto& anchor) {
    fields(coder, anchor.uuid, anchor.generation, anchor.root_tree.address,
           anchor.root_tree.generation, anchor.conditions, anchor.swept_summaries);
    coder.length(anchor.witnesses);
    for (auto& witness : anchor.witnesses) {
        subtree_fields(coder, witness.block);
        fields(coder, witness.fingerprint);
    }
    coder.length(anchor.segments);
    for (auto& info : anchor.segments) {
        fields(coder, info.id, info.seal.bytes, info.seal.tail_hash, info.summaries,
               info.low.address, info.low.generation, info.high.address, info.high.generation,
               info.whole_generation_low, info.whole_generation_high, info.renames);
    }
    fields(coder, anchor.feed, anchor.log.run, anchor.log.link);
}

void inventory_fields(auto& coder, auto& inventory) {
    fields(coder, inventory.label, inventory.node_bytes, inventory.sector_bytes,
           inventory.default_id, inventory.next_line);
    coder.length(inventory.step_parents);
    for (auto& parent : inventory.step_parents) {
        fields(coder, parent);
    }
    coder.length(inventory.subvolumes);
    for (auto& subvolume : inventory.subvolumes) {
        auto& root = subvolume.root;
        fields(coder, root.id);
        subtree_fields(coder, root.tree);
        fields(coder, root.uuid, root.origin_uuid, root.received_uuid, root.read_only,
               root.created_generation, root.created_time, root.received_time, root.changed_time,
               root.changed_nanoseconds, root.parent_id, root.parent_directory, root.name,
               subvolume.holder.line.id, subvolume.holder.version.number, subvolume.step,
               subvolume.stale, subvolume.path);
    }
    coder.rest(inventory.seed_devices);
}

}  // namespace

std::string Anchor::encode() const {
    Packer packer;
    packer.out.raw(anchor_magic);
    packer.out.varint(format);
    anchor_fields(packer, *this);
    return packer.out.take();
}

Anchor Anchor::decode(Bytes bytes, const std::string& directory) {
    if (!bytes.starts_with(anchor_magic)) {
        throw Error(BACKLOG_INVALID,
                    directory + " is not the database of a btrfs volume; name another directory");
    }
    Unpacker unpacker{ByteReader(bytes.substr(anchor_magic.size()))};
    Anchor anchor{.format = unpacker.in.varint()};
    if (anchor.format == 0 || anchor.format > format_version) {
        throw Error(BACKLOG_UNSUPPORTED,
                    fmt::format("{} has format {}, and this release reads formats up to {}; use a "
                                "newer release, or another directory (--db)",
                                directory, anchor.format, format_version));
    }
    anchor_fields(unpacker, anchor);
    return anchor;
}

const IndexedSubvolume* Inventory::find(uint64_t id) const {
    const auto id_of = [](const IndexedSubvolume& subvolume) { return subvolume.root.id; };
    const auto found = std::ranges::lower_bound(subvolumes, id, {}, id_of);
    return found != subvolumes.end() && found->root.id == id ? &*found : nullptr;
}

std::string Inventory::encode() const {
    Packer packer;
    inventory_fields(packer, *this);
    return packer.out.take();
}

Inventory Inventory::decode(Bytes bytes) {
    Unpacker unpacker{ByteReader(bytes)};
    Inventory inventory;
    inventory_fields(unpacker, inventory);
    const std::vector<uint32_t>& parents = inventory.step_parents;
    for (size_t step = 0; step < parents.size(); ++step) {
        if (parents[step] != no_step && parents[step] >= step) {
            ByteReader::malformed();
        }
    }
    for (const IndexedSubvolume& subvolume : inventory.subvolumes) {
        if (subvolume.step >= parents.size() || subvolume.root.tree.level >= tree_levels) {
            ByteReader::malformed();
        }
    }
    return inventory;
}

}  // namespace backlog::btrfs

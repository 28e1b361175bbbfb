// Packs and unpacks the anchor and the inventory. Each is described once, by a function that names
// its fields in order to either a Packer or an Unpacker, so the two directions cannot drift apart.
#include "btrfs/catalog/state.h"

#include "btrfs/catalog/draft.h"

#include <fmt/core.h>
#include <concepts>
#include <numeric>

namespace backlog::btrfs {
namespace {

constexpr Bytes anchor_magic = "Backlog btrfs\n";

template <typename Type>
concept Numeric = std::integral<Type> || std::is_enum_v<Type>;

struct Packer {
    Encoder out;

    void field(Numeric auto number) { out.put(static_cast<uint64_t>(number)); }
    void field(const Uuid& uuid) { out.put_uuid(uuid); }
    void field(const std::string& text) { out.put_bytes(text); }
    void length(const auto& list) { out.put(list.size()); }
    // For a list that ends the record.
    void rest(const std::vector<uint64_t>& list) {
        for (const uint64_t number : list) {
            out.put(number);
        }
    }
};

struct Unpacker {
    Decoder in;

    template <Numeric Number>
    void field(Number& number) {
        number = static_cast<Number>(in.get());
    }
    void field(Uuid& uuid) { uuid = in.get_uuid(); }
    void field(std::string& text) { text = in.get_bytes(); }
    void length(auto& list) { list.resize(in.get_count()); }
    void rest(std::vector<uint64_t>& list) {
        while (!in.done()) {
            list.push_back(in.get());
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
           anchor.root_tree.generation, anchor.conditions, anchor.swept_bytes);
    coder.length(anchor.checked_blocks);
    for (auto& known : anchor.checked_blocks) {
        subtree_fields(coder, known.block);
        fields(coder, known.fingerprint);
    }
    coder.length(anchor.segments);
    for (auto& info : anchor.segments) {
        fields(coder, info.id, info.seal.bytes, info.seal.tail_hash, info.summaries,
               info.low.address, info.low.generation, info.high.address, info.high.generation,
               info.whole_generation_low, info.whole_generation_high, info.renames);
        if (anchor.format > 1) {
            fields(coder, info.seal.list_bytes, info.level_high);
        }
    }
    fields(coder, anchor.feed, anchor.log.run, anchor.log.link);
    if (anchor.format > 1) {
        fields(coder, anchor.dead_summaries_max, anchor.unfinished);
    }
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

uint64_t Anchor::catalog_bytes() const {
    return std::transform_reduce(segments.begin(), segments.end(), uint64_t{0}, std::plus(),
                                 [](const SegmentInfo& info) { return info.seal.bytes; });
}

uint64_t Anchor::summaries() const {
    return std::transform_reduce(segments.begin(), segments.end(), uint64_t{0}, std::plus(),
                                 std::mem_fn(&SegmentInfo::summaries));
}

std::string Anchor::encode() const {
    Packer packer;
    packer.out.put_raw(anchor_magic);
    packer.out.put(format);
    anchor_fields(packer, *this);
    return packer.out.take();
}

Anchor Anchor::decode(Bytes bytes, const std::string& directory) {
    if (!bytes.starts_with(anchor_magic)) {
        throw CausedError(
            BACKLOG_INVALID, BACKLOG_BTRFS_CAUSE_DATABASE,
            directory + " is not the database of a btrfs volume; name another directory");
    }
    Unpacker unpacker{{bytes.substr(anchor_magic.size()), directory.c_str()}};
    Anchor anchor{.format = unpacker.in.get()};
    if (anchor.format == 0 || anchor.format > format_version) {
        throw CausedError(
            BACKLOG_UNSUPPORTED, BACKLOG_BTRFS_CAUSE_DATABASE,
            fmt::format("{} has format {}, and this release reads formats up to {}; use a "
                        "newer release, or another directory",
                        directory, anchor.format, format_version));
    }
    anchor_fields(unpacker, anchor);
    for (SegmentInfo& info : anchor.segments) {
        if (anchor.format == 1) {
            info.by_address = true;
            info.level_high = tree_levels;
        }
    }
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
    Unpacker unpacker{{bytes, the_catalog}};
    Inventory inventory;
    inventory_fields(unpacker, inventory);
    const std::vector<uint32_t>& parents = inventory.step_parents;
    for (size_t step = 0; step < parents.size(); ++step) {
        unpacker.in.require(parents[step] == no_step || parents[step] < step,
                            "a step is older than its parent");
    }
    for (const IndexedSubvolume& subvolume : inventory.subvolumes) {
        unpacker.in.require(
            subvolume.step < parents.size() && subvolume.root.tree.level < tree_levels,
            "a subvolume is impossible");
    }
    return inventory;
}

}  // namespace backlog::btrfs

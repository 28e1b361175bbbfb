// Packs and unpacks summaries. In a leaf, each number is stored as its difference from what the
// entry before predicts, in wrapping arithmetic, so any value survives and the usual ones take a
// byte. A node's children are rows of one width, which are unpacked without a branch.
#include "btrfs/catalog/summary.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <bit>

namespace backlog::btrfs {
namespace {

// An extent's tag holds its flags, and these.
constexpr uint8_t tag_flags = BACKLOG_COMPRESSED | BACKLOG_PREALLOCATED;
constexpr uint8_t tag_window = 4;  // It uses less than the whole extent.
constexpr uint8_t tag_gap = 8;     // It does not follow on from the file's previous extent.
constexpr uint8_t tag_bytes = 16;  // Numbers count bytes, not pages.
constexpr unsigned compression_shift = 5;
constexpr unsigned page_shift = 12;

// A tag among the inodes holds an Inode::Kind, or else `tag_inline` and a compression.
constexpr uint8_t tag_inline = 3;
constexpr uint8_t tag_links = 4;  // It has other than one link.

// Beside the level, in the first byte, unless the summary is of format 1.
constexpr uint8_t head_format_2 = 0x80;

// A tag has three bits for it.
uint8_t compression_of(uint8_t stored) {
    return std::min<uint8_t>(stored, 7);
}

constexpr size_t head_bytes = 9;
constexpr size_t size_bytes = 3;  // Of a section's length.

uint64_t next_offset(const FileExtent& before, uint64_t inode) {
    return before.inode == inode ? before.offset + before.used : 0;
}

[[noreturn, gnu::cold, gnu::noinline]] void fail_extent(uint64_t inode, uint64_t offset) {
    fail_invalid(fmt::format("the extent at offset {} of inode {} is impossible", offset, inode));
}

// As load(), without the copy, which would stall the reads of its unaligned fields.
template <typename Raw>
const Raw& borrow(Bytes item) {
    static_assert(alignof(Raw) == 1);
    static_cast<void>(load<Raw>(item));  // Only its check is left of it.
    return *reinterpret_cast<const Raw*>(item.data());
}

class LeafPacker {
public:
    LeafPacker(char* extents, char* names, char* inodes, char* entries)
        : extents_end(extents), names_end(names), inodes_end(inodes), entries_end(entries) {}

    void take(const Key& key, Bytes item) {
        switch (key.type) {
        case BTRFS_INODE_ITEM_KEY:
            take_inode(key.objectid, borrow<btrfs_inode_item>(item));
            break;
        case BTRFS_EXTENT_DATA_KEY:
            take_extent(key, item);
            break;
        case BTRFS_INODE_REF_KEY:
            for (size_t at = 0; at < item.size();) {
                const size_t length = le16toh(load<btrfs_inode_ref>(item, at).name_len);
                at += sizeof(btrfs_inode_ref) + length;
                put({key.objectid, key.offset, load_name(item, at - length, length)});
            }
            break;
        case BTRFS_INODE_EXTREF_KEY:
            for (size_t at = 0; at < item.size();) {
                const auto raw = load<btrfs_inode_extref>(item, at);
                const size_t length = le16toh(raw.name_len);
                at += sizeof raw + length;
                put({key.objectid, le64toh(raw.parent_objectid),
                     load_name(item, at - length, length)});
            }
            break;
        case BTRFS_DIR_INDEX_KEY:
            if (const auto& raw = borrow<btrfs_dir_item>(item);
                raw.location.type == BTRFS_INODE_ITEM_KEY) {
                put(Entry{key.objectid, le64toh(raw.location.objectid), raw.type == BTRFS_FT_DIR});
            }
            break;
        case BTRFS_ORPHAN_ITEM_KEY:
            put(Entry{key.objectid, key.offset});
            break;
        default:
            break;
        }
    }

    char* extents_end;
    char* names_end;
    char* inodes_end;
    char* entries_end;

private:
    // Starts a record of the section of inodes.
    char* put_head(uint8_t tag, uint64_t inode, uint64_t generation) {
        char* out = inodes_end;
        *out++ = static_cast<char>(tag);
        out = put_varint(out, inode - std::exchange(inode_, inode));
        return put_varint(out, zigzag(generation - std::exchange(generation_, generation)));
    }

    void take_inode(uint64_t number, const btrfs_inode_item& raw) {
        using enum Inode::Kind;
        const uint32_t mode = le32toh(raw.mode);
        const uint32_t links = le32toh(raw.nlink);
        const Inode::Kind kind = S_ISREG(mode) ? regular : S_ISDIR(mode) ? directory : other;
        char* out = put_head(static_cast<uint8_t>(kind) | (links != 1 ? tag_links : 0), number,
                             le64toh(raw.generation));
        if (kind == regular) {
            out = put_varint(out, le64toh(raw.size));
        }
        if (links != 1) {
            out = put_varint(out, links);
        }
        if (number == top_directory) {
            out = put_varint(out, le64toh(raw.otime.sec) * 1'000'000'000 + le32toh(raw.otime.nsec));
        }
        inodes_end = out;
    }

    // The item ends with the data, in place of the fields that follow its type.
    void take_inline(uint64_t inode, Bytes item) {
        constexpr size_t data_offset = offsetof(btrfs_file_extent_item, disk_bytenr);
        btrfs_file_extent_item raw{};
        std::memcpy(&raw, item.data(), data_offset);
        char* out = put_head(
            static_cast<uint8_t>(tag_inline | compression_of(raw.compression) << compression_shift),
            inode, le64toh(raw.generation));
        out = put_varint(out, item.size() - data_offset);
        inodes_end = raw.compression != 0 ? put_varint(out, le64toh(raw.ram_bytes)) : out;
    }

    void take_extent(const Key& key, Bytes item) {
        const auto type = load<uint8_t>(item, offsetof(btrfs_file_extent_item, type));
        if (type == BTRFS_FILE_EXTENT_INLINE) {
            take_inline(key.objectid, item);
            return;
        }
        const auto& raw = borrow<btrfs_file_extent_item>(item);
        const FileExtent extent{
            .inode = key.objectid,
            .offset = key.offset,
            .start = le64toh(raw.disk_bytenr),
            .length = le64toh(raw.disk_num_bytes),
            .skip = le64toh(raw.offset),
            .used = le64toh(raw.num_bytes),
            .flags = (raw.compression != 0 ? uint32_t{BACKLOG_COMPRESSED} : 0) |
                     (type == BTRFS_FILE_EXTENT_PREALLOC ? uint32_t{BACKLOG_PREALLOCATED} : 0),
            .compression = compression_of(raw.compression),
            .uncompressed = raw.compression != 0 ? le64toh(raw.ram_bytes) : 0,
        };
        if (extent.start == 0 || extent.used == 0) {
            return;
        }
        const uint64_t window_end = raw.compression != 0 ? UINT64_MAX : extent.length;
        if (type > BTRFS_FILE_EXTENT_PREALLOC || extent.length == 0 ||
            extent.length > UINT64_MAX - extent.start || extent.used > UINT64_MAX - extent.offset ||
            extent.skip > window_end || extent.used > window_end - extent.skip) {
            fail_extent(key.objectid, key.offset);
        }
        put(extent);
    }

    void put(const FileExtent& extent) {
        const uint64_t gap = extent.offset - next_offset(extent_, extent.inode);
        const uint64_t all =
            gap | extent.start | extent.length | extent.skip | extent.used | extent.uncompressed;
        const unsigned shift = all % (1U << page_shift) == 0 ? page_shift : 0;
        const bool window = extent.skip != 0 || extent.used != extent.length;
        char* out = extents_end;
        *out++ = static_cast<char>(extent.flags | (window ? tag_window : 0) |
                                   (gap != 0 ? tag_gap : 0) | (shift == 0 ? tag_bytes : 0) |
                                   extent.compression << compression_shift);
        out = put_varint(out, extent.inode - extent_.inode);
        out = put_varint(out, zigzag((extent.start >> shift) - (extent_.start >> shift)));
        out = put_varint(out, extent.length >> shift);
        if (gap != 0) {
            out = put_varint(out, gap >> shift);
        }
        if (window) {
            out = put_varint(put_varint(out, extent.skip >> shift), extent.used >> shift);
        }
        if (extent.compression != 0) {
            out = put_varint(out, (extent.uncompressed - extent.used) >> shift);
        }
        extents_end = out;
        extent_ = extent;
    }

    void put(const Name& name) {
        char* out = put_varint(names_end, name.inode - name_.inode);
        out = put_varint(out, zigzag(name.parent - name_.parent));
        out = put_varint(out, name.text.size());
        names_end = out + name.text.copy(out, name.text.size());
        name_ = name;
    }

    void put(const Entry& entry) {
        const bool same = entry.directory == entry_.directory;
        char* out = entries_end;
        *out++ = static_cast<char>((entry.is_directory ? 1 : 0) | (same ? 0 : 2));
        if (!same) {
            out = put_varint(out, entry.directory - entry_.directory);
        }
        entries_end = put_varint(out, zigzag(entry.inode - entry_.inode));
        entry_ = entry;
    }

    FileExtent extent_;
    Name name_;
    Entry entry_;
    uint64_t inode_ = 0;
    uint64_t generation_ = 0;
};

Decoder decoder(Bytes bytes) {
    return {bytes, the_catalog};
}

struct ExtentReader {
    Decoder in;
    FileExtent extent;  // The last one read.

    [[gnu::always_inline]] bool next() {
        if (in.done()) {
            return false;
        }
        const uint8_t tag = in.get_byte();
        const unsigned shift = (tag & tag_bytes) != 0 ? 0 : page_shift;
        const uint64_t inode = extent.inode + in.get();
        extent.offset = next_offset(extent, inode);
        extent.inode = inode;
        extent.start = ((extent.start >> shift) + unzigzag(in.get())) << shift;
        extent.length = extent.used = in.get() << shift;
        extent.skip = 0;
        extent.flags = uint32_t{tag} & tag_flags;
        if ((tag & tag_gap) != 0) {
            extent.offset += in.get() << shift;
        }
        if ((tag & tag_window) != 0) {
            extent.skip = in.get() << shift;
            extent.used = in.get() << shift;
        }
        extent.compression = tag >> compression_shift;
        extent.uncompressed = extent.compression != 0 ? extent.used + (in.get() << shift) : 0;
        return true;
    }
};

struct NameReader {
    Decoder in;
    Name name;  // The last one read.

    [[gnu::always_inline]] bool next() {
        if (in.done()) {
            return false;
        }
        name = {name.inode + in.get(), name.parent + unzigzag(in.get()), in.get_bytes()};
        return true;
    }
};

// The numbers of a child's row, which ends with its key's type.
using ChildNumbers = std::array<uint64_t, 4>;

ChildNumbers numbers_of(const RawChild& raw, uint64_t objectid_before) {
    return {le64toh(raw.key.objectid) - objectid_before, le64toh(raw.key.offset),
            le64toh(raw.address) / sector_bytes_min, le64toh(raw.generation)};
}

// Each number is moved as a whole word, so the rows are followed by a word's room.
char* pack_node(const TreeBlock& block, char* out) {
    const std::span children(&block.entry<RawChild>(0), block.count());
    const uint64_t first = children.empty() ? 0 : le64toh(children[0].key.objectid);
    out = put_varint(put_varint(out, children.size()), first);
    ChildNumbers widths{};
    uint64_t objectid = first;
    for (const RawChild& raw : children) {
        const ChildNumbers numbers = numbers_of(raw, objectid);
        widths = {widths[0] | numbers[0], widths[1] | numbers[1], widths[2] | numbers[2],
                  widths[3] | numbers[3]};
        objectid += numbers[0];
    }
    for (uint64_t& width : widths) {
        width = (std::bit_width(width) + 7) / 8;
        *out++ = static_cast<char>(width);
    }
    objectid = first;
    for (const RawChild& raw : children) {
        const ChildNumbers numbers = numbers_of(raw, objectid);
#pragma GCC unroll 4
        for (size_t at = 0; at < numbers.size(); ++at) {
            bl_store(reinterpret_cast<uint8_t*>(out), numbers[at]);
            out += widths[at];
        }
        *out++ = static_cast<char>(raw.key.type);
        objectid += numbers[0];
    }
    return std::fill_n(out, sizeof(uint64_t), 0);
}

void unpack_node(Decoder& in, std::span<Child> children) {
    uint64_t objectid = in.get();
    ChildNumbers starts{};
    ChildNumbers masks{};
    size_t row_bytes = 1;
    for (size_t at = 0; at < starts.size(); ++at) {
        const uint8_t width = in.get_byte();
        in.require(width <= sizeof(uint64_t), "a number is too wide");
        starts[at] = row_bytes - 1;
        masks[at] = width > 0 ? UINT64_MAX >> (64 - 8 * width) : 0;
        row_bytes += width;
    }
    const uint8_t* row =
        as_octets(in.get_raw(children.size() * row_bytes + sizeof(uint64_t))).data();
    for (Child& child : children) {
        const auto number = [&](size_t at) { return bl_load(row + starts[at]) & masks[at]; };
        objectid += number(0);
        child = {{objectid, row[row_bytes - 1], number(1)},
                 {number(2) * sector_bytes_min, number(3)}};
        row += row_bytes;
    }
}

void unpack_node_of_format_1(Decoder& in, std::span<Child> children, uint64_t generation) {
    Child next;
    for (Child& child : children) {
        next.key = {next.key.objectid + in.get(), in.get_byte(), in.get()};
        next.pointer.address += unzigzag(in.get()) * sector_bytes_min;
        next.pointer.generation = generation - in.get();
        child = next;
    }
}

void put_size(char* out, size_t size) {
    const uint32_t little = htole32(static_cast<uint32_t>(size));
    std::memcpy(out, &little, size_bytes);
}

struct SectionSizes {
    size_t extents = 0;
    size_t names = 0;
    size_t inodes = 0;
};

// Takes a leaf's summary from its start to its first section.
[[gnu::always_inline]] inline SectionSizes read_sizes(Decoder& in) {
    const auto size = [&] {
        const auto bytes = as_octets(in.get_raw(size_bytes));
        return size_t{bytes[0]} | size_t{bytes[1]} << 8U | size_t{bytes[2]} << 16U;
    };
    const bool has_inodes = (in.get_raw(head_bytes)[0] & head_format_2) != 0;
    return {size(), size(), has_inodes ? size() : 0};
}

constexpr unsigned level_bits = 3;
constexpr unsigned offset_bits = 22;

}  // namespace

uint8_t level_at(uint64_t place) {
    return static_cast<uint8_t>(place >> (64 - level_bits));
}

bool are_near(uint64_t place, uint64_t later) {
    constexpr uint64_t inodes_per_leaf_max = 128;
    return (later - place) >> offset_bits <= inodes_per_leaf_max;
}

uint64_t place_of(const TreeBlock& block) {
    return place_of(block.level(), block.count() > 0 ? block.key(0) : Key{});
}

uint64_t place_of(uint8_t level, const Key& first) {
    // The top bits of a float keep the order of offsets of any size.
    const uint32_t offset =
        std::bit_cast<uint32_t>(static_cast<float>(first.offset)) >> (32 - offset_bits);
    return uint64_t{level} << (64 - level_bits) |
           first.objectid << (offset_bits + level_bits) >> level_bits | offset;
}

Bytes Summariser::summarise(const TreeBlock& block) {
    char* const first = memory_.get();
    first[0] = static_cast<char>(head_format_2 | block.level());
    std::memcpy(first + 1, block.bytes().data(), head_bytes - 1);
    if (block.level() > 0) {
        return {first, pack_node(block, first + head_bytes)};
    }
    char* const extents = first + head_bytes + 3 * size_bytes;
    char* const names = first + section_bytes;
    char* const inodes = names + section_bytes;
    char* const entries = inodes + section_bytes;
    LeafPacker packer(extents, names, inodes, entries);
    try {
        for (uint32_t slot = 0, count = block.count(); slot < count; ++slot) {
            packer.take(to_key(block.entry<RawItem>(slot).key), block.item(slot));
        }
    } catch (const DiskError& error) {
        throw DiskError(error.status(),
                        fmt::format("in tree block {}, {}", block.pointer().address, error.what()));
    }
    put_size(first + head_bytes, packer.extents_end - extents);
    put_size(first + head_bytes + size_bytes, packer.names_end - names);
    put_size(first + head_bytes + 2 * size_bytes, packer.inodes_end - inodes);
    char* joined = std::copy(inodes, packer.inodes_end, packer.extents_end);
    joined = std::copy(names, packer.names_end, joined);
    return {first, std::copy(entries, packer.entries_end, joined)};
}

SplitSummary SplitSummary::of(Bytes packed) {
    if ((decoder(packed).get_byte() & ~head_format_2) != 0) {
        return {packed};
    }
    Decoder in = decoder(packed);
    const SectionSizes sizes = read_sizes(in);
    in.get_raw(sizes.extents + sizes.inodes);
    return {packed.substr(0, packed.size() - in.unread().size()), in.unread()};
}

Summary::Summary(Bytes packed) {
    auto copy = std::make_shared_for_overwrite<char[]>(packed.size());
    packed_ = SplitSummary::of({copy.get(), packed.copy(copy.get(), packed.size())});
    owner_ = std::move(copy);
}

Summary::Summary(const SplitSummary& packed, std::shared_ptr<const void> owner)
    : packed_(packed), owner_(std::move(owner)) {}

void Summary::prefetch() const {
    constexpr size_t cache_line_bytes = 64;
    for (size_t at = 0; at < packed_.front.size(); at += cache_line_bytes) {
        __builtin_prefetch(packed_.front.data() + at);
    }
}

uint8_t Summary::level() const {
    return decoder(packed_.front).get_byte() & ~head_format_2;
}

uint64_t Summary::fingerprint() const {
    Decoder in = decoder(packed_.front);
    in.get_byte();
    return in.get_fixed();
}

Bytes Summary::section(Section wanted) const {
    Decoder front = decoder(packed_.front);
    Decoder back = decoder(packed_.back);
    const SectionSizes sizes = read_sizes(front);
    const std::array sections{front.get_raw(sizes.extents), front.unread(),
                              back.get_raw(sizes.names), back.unread()};
    return sections[static_cast<size_t>(wanted)];
}

std::vector<Child> Summary::children(uint64_t generation) const {
    Decoder in = decoder(packed_.front);
    const bool is_format_2 = (in.get_raw(head_bytes)[0] & head_format_2) != 0;
    std::vector<Child> children(in.get_count());
    // Only the stand-in for a lost node has no children, and it has no checksum either.
    in.require(!children.empty() || fingerprint() == 0, "a node has no children");
    if (is_format_2) {
        unpack_node(in, children);
    } else {
        unpack_node_of_format_1(in, children, generation);
    }
    return children;
}

void Summary::extents(std::vector<FileExtent>& out) const {
    for (ExtentReader reader{decoder(section(Section::extents))}; reader.next();) {
        out.push_back(reader.extent);
    }
}

void Summary::extents(uint64_t inode, std::vector<FileExtent>& out) const {
    for (ExtentReader reader{decoder(section(Section::extents))};
         reader.next() && reader.extent.inode <= inode;) {
        if (reader.extent.inode == inode) {
            out.push_back(reader.extent);
        }
    }
}

// Most pairs of leaves differ in one extent. Before it, their bytes are the same and one reader
// does for both; soon after it, their bytes are the same again and neither need be read.
void Summary::differing_extents(const Summary& other, std::vector<FileExtent>& own,
                                std::vector<FileExtent>& others) const {
    const Bytes own_bytes = section(Section::extents);
    const Bytes other_bytes = other.section(Section::extents);
    const size_t rest_bytes = own_bytes.end() - std::ranges::mismatch(own_bytes, other_bytes).in1;
    ExtentReader left{decoder(own_bytes)};
    for (ExtentReader ahead = left; ahead.next() && ahead.in.unread().size() >= rest_bytes;) {
        left = ahead;
    }
    ExtentReader right{decoder(other_bytes.substr(own_bytes.size() - left.in.unread().size())),
                       left.extent};
    bool has_left = left.next();
    bool has_right = right.next();
    while (has_left || has_right) {
        if (has_left && has_right && left.extent == right.extent) {
            if (left.in.unread() == right.in.unread()) {
                return;
            }
            has_left = left.next();
            has_right = right.next();
        } else if (!has_right || (has_left && left.extent < right.extent)) {
            own.push_back(left.extent);
            has_left = left.next();
        } else {
            others.push_back(right.extent);
            has_right = right.next();
        }
    }
}

void unpack_names(Bytes packed, std::vector<Name>& out) {
    for (NameReader reader{decoder(packed)}; reader.next();) {
        out.push_back(reader.name);
    }
}

void Summary::names(uint64_t inode, std::vector<Name>& out) const {
    for (NameReader reader{decoder(section(Section::names))};
         reader.next() && reader.name.inode <= inode;) {
        if (reader.name.inode == inode) {
            out.push_back(reader.name);
        }
    }
}

void Summary::inodes(std::vector<Inode>& out, std::vector<InlineExtent>& inlined) const {
    uint64_t number = 0;
    uint64_t generation = 0;
    for (Decoder in = decoder(section(Section::inodes)); !in.done();) {
        const uint8_t tag = in.get_byte();
        number += in.get();
        generation += unzigzag(in.get());
        if ((tag & tag_inline) == tag_inline) {
            const uint8_t compression = tag >> compression_shift;
            const uint64_t length = in.get();
            inlined.push_back(
                {number, generation, length, compression != 0 ? in.get() : length, compression});
            continue;
        }
        const auto kind = static_cast<Inode::Kind>(tag & tag_inline);
        out.push_back({number, generation, kind == Inode::Kind::regular ? in.get() : 0,
                       (tag & tag_links) != 0 ? static_cast<uint32_t>(in.get()) : 1, kind,
                       number == top_directory ? in.get() : 0});
    }
}

void Summary::entries(std::vector<Entry>& out) const {
    Entry entry;
    for (Decoder in = decoder(section(Section::entries)); !in.done();) {
        const uint8_t tag = in.get_byte();
        entry = {entry.directory + ((tag & 2) != 0 ? in.get() : 0),
                 entry.inode + unzigzag(in.get()), (tag & 1) != 0};
        out.push_back(entry);
    }
}

}  // namespace backlog::btrfs

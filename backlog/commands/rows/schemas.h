// The rows of each command, declared once. Every format takes its names, order and types from here.
//
// So do the C API and Python's classes. The fields' names and meanings are promised: see the manual
// of commands.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace backlog::rows {

enum class Type {
    number,
    size,  // Bytes, which a table shows with a unit.
    flag,
    text,
    name,     // Bytes from a file system, which need not be UTF-8.
    numbers,  // A list, which no table shows.
};

struct Column {
    std::string_view field;
    Type type = Type::number;
    bool optional = false;  // Whether it can be absent or null.
};

struct Schema {
    std::string_view name;
    std::span<const Column> columns;
};

// One cell. It borrows its text.
struct Value {
    enum class Kind {
        absent,  // The field does not apply to this row.
        null,    // It is not known, or there is none.
        flag,
        number,
        negative,  // `number` is the magnitude.
        text,
        numbers,  // `text` has their bytes.
    };

    Value() = default;
    Value(std::nullptr_t) : kind(Kind::null) {}
    Value(bool flag) : kind(Kind::flag), number(flag ? 1 : 0) {}
    template <std::unsigned_integral Number>
    Value(Number value) : kind(Kind::number), number(value) {}
    template <std::signed_integral Number>
    Value(Number value)
        : kind(value < 0 ? Kind::negative : Kind::number),
          number(value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value)) {}
    Value(std::string_view value) : kind(Kind::text), text(value) {}
    Value(const std::string& value) : kind(Kind::text), text(value) {}
    Value(const char* value)
        : kind(value != nullptr ? Kind::text : Kind::null), text(value != nullptr ? value : "") {}
    Value(std::span<const uint64_t> list)
        : kind(Kind::numbers),
          text(reinterpret_cast<const char*>(list.data()), list.size_bytes()) {}

    [[nodiscard]] std::span<const uint64_t> numbers() const {
        return {reinterpret_cast<const uint64_t*>(text.data()), text.size() / sizeof(uint64_t)};
    }

    Kind kind = Kind::absent;
    uint64_t number = 0;
    std::string_view text;
};

// A member whose field is a keyword has an underscore after it.
constexpr std::string_view field_name(std::string_view member) {
    return member.substr(0, member.find_last_not_of('_') + 1);
}

// A row is a struct with a Value for each field, and `schema`, which describes them in order. A
// list has F for a field that every row has, and O for one that is optional.
#define BACKLOG_ROW_MEMBER(field, type) Value field;
#define BACKLOG_ROW_COLUMN(field, type) Column{field_name(#field), Type::type},
#define BACKLOG_ROW_OPTIONAL(field, type) Column{field_name(#field), Type::type, true},
#define BACKLOG_ROW(Name, FIELDS)                                                            \
    struct Name {                                                                            \
        FIELDS(BACKLOG_ROW_MEMBER, BACKLOG_ROW_MEMBER)                                       \
        static constexpr Column columns[]{FIELDS(BACKLOG_ROW_COLUMN, BACKLOG_ROW_OPTIONAL)}; \
        static constexpr Schema schema{#Name, columns};                                      \
    }

// clang-format off

// `owners` and `damage`.
#define BACKLOG_OWNER_FIELDS(F, O) \
    O(devid, number) F(address, number) F(kind, text) O(repaired, flag) O(recoverable, flag) \
    O(incomplete, flag) O(first_key, text) O(last_key, text) F(extent, number) \
    F(extent_length, number) O(subvolume, number) O(subvolume_path, name) O(tree, text) \
    O(inode, number) O(offset, number) F(length, size) O(path, name) O(subvolumes, numbers)
BACKLOG_ROW(Owner, BACKLOG_OWNER_FIELDS);

// `owners`, in the index of another host, which chooses the unit of addresses.
#define BACKLOG_REFERENCE_FIELDS(F, O) \
    F(extent, number) F(extent_length, number) F(line, number) O(version, number) \
    F(inode, number) F(offset, number) F(length, number)
BACKLOG_ROW(Reference, BACKLOG_REFERENCE_FIELDS);

// `overview`. The last three are of the whole volume, and the same in each row.
#define BACKLOG_PORTION_FIELDS(F, O) \
    F(kind, text) O(profile, text) O(devid, number) O(size, size) O(raw_size, size) \
    O(command, text) O(writable, size) O(metadata_growth, size) O(metadata_can_grow, flag)
BACKLOG_ROW(Portion, BACKLOG_PORTION_FIELDS);

// `usage`.
#define BACKLOG_SUBVOLUME_FIELDS(F, O) \
    F(subvolume, number) F(subvolume_path, name) F(read_only, flag) F(referenced, size) \
    F(exclusive, size) F(referenced_data, size) F(referenced_metadata, size) \
    F(exclusive_data, size) F(exclusive_metadata, size) F(raw_referenced, size) \
    F(raw_exclusive, size) O(created, text) O(uuid, text) O(received_uuid, text) \
    F(origin, number) F(role, text)
BACKLOG_ROW(Subvolume, BACKLOG_SUBVOLUME_FIELDS);

// `usage --files`.
#define BACKLOG_PATH_FIELDS(F, O) \
    F(path, name) F(kind, text) O(deleted, flag) F(size, size) F(exclusive, size) \
    F(snapshots_only, size) F(raw_size, size) F(share, size)
BACKLOG_ROW(PathUsage, BACKLOG_PATH_FIELDS);

// `diff`.
#define BACKLOG_CHANGE_FIELDS(F, O) \
    F(kind, text) F(path, name) F(change, text) O(old_path, name) F(added, size) F(removed, size)
BACKLOG_ROW(Change, BACKLOG_CHANGE_FIELDS);

// `pinned`.
#define BACKLOG_PINNED_FIELDS(F, O) \
    F(pinned, size) F(size, size) F(subvolume, number) F(subvolume_path, name) F(inode, number) \
    O(path, name) F(subvolumes, number) F(freed, size) F(state, text) O(reason, text)
BACKLOG_ROW(Pinned, BACKLOG_PINNED_FIELDS);

// `sharing`.
#define BACKLOG_SHARING_FIELDS(F, O) \
    F(kind, text) O(subvolume, number) O(subvolume_path, name) O(inode, number) O(path, name) \
    O(size, size) O(exclusive, size) O(shared, size) O(compressed, size) O(preallocated, size) \
    O(mapped, size) O(raw_size, size) O(raw_exclusive, size) O(files, number) \
    O(algorithm, text) O(uncompressed, size) O(referenced, size)
BACKLOG_ROW(Sharing, BACKLOG_SHARING_FIELDS);

// `reclaim SUBVOLUME...`.
#define BACKLOG_FREED_FIELDS(F, O) \
    F(subvolumes, number) F(data, size) F(metadata, size) F(total, size) F(raw_data, size) \
    F(raw_metadata, size) F(raw_total, size)
BACKLOG_ROW(Freed, BACKLOG_FREED_FIELDS);

// `reclaim --need`.
#define BACKLOG_DELETION_FIELDS(F, O) \
    F(subvolume, number) F(data, size) F(metadata, size) F(total, size) F(raw_total, size) \
    F(subvolume_path, name) O(command, text)
BACKLOG_ROW(Deletion, BACKLOG_DELETION_FIELDS);

// `reclaim --path`.
#define BACKLOG_HOLDER_FIELDS(F, O) \
    F(subvolume, number) F(held, size) F(raw_held, size) F(subvolume_path, name) \
    F(read_only, flag) O(spared, text) O(command, text)
BACKLOG_ROW(Holder, BACKLOG_HOLDER_FIELDS);

// `defrag`.
#define BACKLOG_DEFRAG_FIELDS(F, O) \
    F(kind, text) O(subvolume, number) O(subvolume_path, name) O(inode, number) O(path, name) \
    O(named, flag) O(fragments_before, number) O(fragments_after, number) O(repointed, size) \
    O(state, text) O(reason, text) O(written, size) O(data_change, size) \
    O(metadata_change, size) O(peak, size) O(resent, size) O(fits, flag) O(worse, number) \
    O(budget, size) O(growth, size)
BACKLOG_ROW(Defrag, BACKLOG_DEFRAG_FIELDS);

// `fragmented`.
#define BACKLOG_FRAGMENTED_FIELDS(F, O) \
    F(subvolume, number) F(subvolume_path, name) F(inode, number) O(path, name) \
    F(fragments, number) O(size, size) F(holders, number)
BACKLOG_ROW(Fragmented, BACKLOG_FRAGMENTED_FIELDS);

// `shrink`.
#define BACKLOG_SHRINK_FIELDS(F, O) \
    F(devid, number) F(size, size) F(target, size) F(fits, flag) F(smallest, size) \
    F(margin, size) F(reserve, size) F(removable, flag) F(groups_moved, number) \
    F(groups_packed, number) F(data_moved, size) F(metadata_moved, size) O(obstacle, text) \
    O(deletions, text) O(command, text) O(container, name) O(container_size, size)
BACKLOG_ROW(Shrink, BACKLOG_SHRINK_FIELDS);

// `pack`.
#define BACKLOG_PACK_FIELDS(F, O) \
    F(fits, flag) F(unallocated, size) F(unallocated_after, size) F(groups_packed, number) \
    F(data_moved, size) F(metadata_moved, size) F(references_moved, number) O(obstacle, text) \
    O(deletions, text) O(command, text)
BACKLOG_ROW(Pack, BACKLOG_PACK_FIELDS);

// `shrink --by-subvolume`.
#define BACKLOG_MOVED_FIELDS(F, O) \
    F(subvolume, number) F(moved, size) F(exclusive, size) F(delete_, flag) F(subvolume_path, name)
BACKLOG_ROW(Moved, BACKLOG_MOVED_FIELDS);

// `verify`.
#define BACKLOG_DIFFERENCE_FIELDS(F, O) \
    F(difference, text) F(kind, text) F(extent, number) F(extent_length, size) \
    F(subvolume, number) F(inode, number) F(offset, number) F(skip, number) F(length, size)
BACKLOG_ROW(Difference, BACKLOG_DIFFERENCE_FIELDS);

// `index`, `stats` and `compact`, each of which has some of these.
#define BACKLOG_DATABASE_FIELDS(F, O) \
    O(uuid, text) O(label, name) O(database, name) O(generation, number) O(subvolumes, number) \
    O(tree_blocks, number) \
    O(runs_imported, number) O(seeded, flag) O(rebuilt, flag) O(subvolumes_indexed, number) \
    O(subvolumes_dropped, number) O(blocks_read, number) O(references_added, number) \
    O(references_removed, number) O(passes, number) O(compacted, flag) \
    O(format_version, number) O(checkpoints, number) O(commits, number) O(heads, number) \
    O(snapshots, number) O(zombies, number) O(partitions, number) O(young_runs, number) \
    O(from_records, number) O(to_records, number) O(combined_records, number) \
    O(deletion_ranges, number) \
    F(index_bytes, size) O(catalog_bytes, size) O(compaction_due, flag) O(bytes_before, size) \
    O(bytes_after, size)
BACKLOG_ROW(Database, BACKLOG_DATABASE_FIELDS);

// clang-format on

}  // namespace backlog::rows

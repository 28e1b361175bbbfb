// The columns of a block trace in CSV, and the reading of its rows.
//
// Two layouts are known, by their headers in any order and case, or without one by their rows:
//
//   CloudPhysics    version,time,op,size,lbn      seconds, a SCSI code, bytes, 512-byte sectors
//   MSR Cambridge   Timestamp,Hostname,DiskNumber,Type,Offset,Size,ResponseTime
//                                                 100 ns ticks, Read or Write, bytes
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fsim/trace/faults.h"

namespace fsim {

enum class BlockOperation : uint8_t { read, write, other };

struct BlockRequest {
    double time;  // In the trace's own unit.
    std::string disk;
    BlockOperation operation;
    uint64_t offset_bytes;
    uint64_t bytes;
};

class BlockLayout {
public:
    // Throws if the line is plainly a header, and lacks a column.
    static std::optional<BlockLayout> from_header(std::string_view text);
    static std::optional<BlockLayout> from_row(std::string_view text);

    // Whether the line has nothing but separators, as a spreadsheet saves an empty row.
    static bool is_blank(std::string_view text);

    std::variant<BlockRequest, Fault> parse(std::string_view text);

    [[nodiscard]] bool is_cloud_physics() const { return offset_unit_bytes_ != 1; }
    [[nodiscard]] double ticks_per_second() const { return is_cloud_physics() ? 1 : 1e7; }

private:
    static constexpr size_t absent = SIZE_MAX;

    static std::optional<BlockLayout> from_names(std::string_view text, char separator);

    char separator_ = ',';
    size_t columns_needed_ = 0;
    size_t columns_ = 0;
    size_t time_ = absent;
    size_t operation_ = absent;
    size_t offset_ = absent;
    size_t size_ = absent;
    size_t host_ = absent;
    size_t disk_ = absent;
    uint64_t offset_unit_bytes_ = 1;
    std::vector<std::string_view> cells_;
};

}  // namespace fsim

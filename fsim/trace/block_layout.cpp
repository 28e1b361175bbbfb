#include "fsim/trace/block_layout.h"

#include <fmt/core.h>
#include <backlog/backlog.hpp>

#include <algorithm>
#include <array>

#include "fsim/trace/player.h"
#include "support/text.h"

namespace fsim {
namespace {

using backlog::support::lower_case;
using backlog::support::trim;

constexpr std::string_view separators = ",;\t|";
constexpr uint64_t sector_bytes = 512;

// Quotes keep a separator inside a cell. Empty cells at the end are dropped, but are in the
// count that is returned.
size_t split_cells(std::string_view text, char separator, std::vector<std::string_view>& cells) {
    cells.clear();
    bool quoted = false;
    for (size_t first = 0, at = 0; at <= text.size(); ++at) {
        if (at == text.size() || (text[at] == separator && !quoted)) {
            std::string_view cell = trim(text.substr(first, at - first));
            if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
                cell = trim(cell.substr(1, cell.size() - 2));
            }
            cells.push_back(cell);
            first = at + 1;
        } else if (text[at] == '"') {
            quoted = !quoted;
        }
    }
    const size_t count = cells.size();
    while (!cells.empty() && cells.back().empty()) {
        cells.pop_back();
    }
    return count;
}

// "Disk Number", "disk_number" and "#DiskNumber" are one name.
std::string column_name(std::string_view cell) {
    std::string name = lower_case(cell);
    std::erase_if(name, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '#'; });
    return name;
}

// Spreadsheets add one or two zeros as a fraction. Three could be a thousand.
std::optional<uint64_t> parse_whole(std::string_view cell) {
    for (const std::string_view zeros : {".0", ".00", ",0", ",00"}) {
        if (cell.ends_with(zeros)) {
            return parse_digits(cell.substr(0, cell.size() - zeros.size()), 10);
        }
    }
    return parse_digits(cell, 10);
}

// A comma is a decimal point, except that "1,020" could be a thousand. Semicolons between the cells
// settle that, since spreadsheets choose them where the comma is decimal.
std::optional<double> parse_time_cell(std::string_view cell, char separator) {
    const size_t comma = cell.find(',');
    if (separator != ';' && comma <= 3 && cell.size() == comma + 4 && cell[0] != '0') {
        return std::nullopt;
    }
    std::string text(cell);
    std::ranges::replace(text, ',', '.');
    return parse_decimal(text);
}

// Any SCSI code is understood, and only those of WRITE and WRITE AND VERIFY store data.
std::optional<BlockOperation> parse_block_operation(std::string_view cell, bool is_scsi) {
    const std::string word = lower_case(cell);
    if (word == "write" || word == "w" || word == "read" || word == "r") {
        return word[0] == 'w' ? BlockOperation::write : BlockOperation::read;
    }
    const auto code =
        parse_digits(std::string_view(word).substr(word.starts_with("0x") ? 2 : 0), 16);
    if (!is_scsi || !code || *code > UINT8_MAX) {
        return std::nullopt;
    }
    constexpr std::array<uint64_t, 4> reads{0x08, 0x28, 0xa8, 0x88};
    constexpr std::array<uint64_t, 7> writes{0x0a, 0x2a, 0xaa, 0x8a, 0x2e, 0xae, 0x8e};
    if (std::ranges::count(writes, *code) != 0) {
        return BlockOperation::write;
    }
    return std::ranges::count(reads, *code) != 0 ? BlockOperation::read : BlockOperation::other;
}

}  // namespace

std::optional<BlockLayout> BlockLayout::from_header(std::string_view text) {
    for (const char separator : separators) {
        if (auto layout = from_names(text, separator)) {
            return layout;
        }
    }
    return std::nullopt;
}

std::optional<BlockLayout> BlockLayout::from_row(std::string_view text) {
    for (const std::string_view header :
         {"timestamp,hostname,disknumber,type,offset,size,responsetime",
          "version,time,op,size,lbn"}) {
        std::optional<BlockLayout> layout = from_names(header, ',');
        for (size_t i = 0; layout && i < separators.size(); ++i) {
            layout->separator_ = separators[i];
            if (std::holds_alternative<BlockRequest>(layout->parse(text))) {
                return layout;
            }
        }
    }
    return std::nullopt;
}

bool BlockLayout::is_blank(std::string_view text) {
    return text.find_first_not_of(",;\t| \"") == std::string_view::npos;
}

std::optional<BlockLayout> BlockLayout::from_names(std::string_view text, char separator) {
    BlockLayout layout;
    layout.separator_ = separator;
    split_cells(text, separator, layout.cells_);
    layout.columns_ = layout.cells_.size();
    const auto find = [&](std::string_view name, std::string_view other_name = {}) {
        size_t found = absent;
        for (size_t column = 0; column < layout.columns_; ++column) {
            const std::string cell = column_name(layout.cells_[column]);
            if (!cell.empty() && (cell == name || cell == other_name)) {
                if (found != absent) {
                    throw backlog::Error(BACKLOG_INVALID,
                                         fmt::format("two columns could be '{}': keep one", name));
                }
                found = column;
                layout.columns_needed_ = std::max(layout.columns_needed_, column + 1);
            }
        }
        return found;
    };
    layout.time_ = find("time", "timestamp");
    layout.operation_ = find("op", "type");
    layout.size_ = find("size");
    layout.offset_ = find("lbn", "offset");
    layout.host_ = find("hostname");
    layout.disk_ = find("disknumber");
    layout.offset_unit_bytes_ = find("lbn") != absent ? sector_bytes : 1;

    const std::array needed{layout.time_, layout.operation_, layout.size_, layout.offset_};
    const auto missing = std::ranges::count(needed, absent);
    if (missing == 1) {
        constexpr std::array names{"'time' or 'Timestamp'", "'op' or 'Type'", "'size'",
                                   "'lbn' or 'Offset'"};
        throw backlog::Error(
            BACKLOG_INVALID,
            fmt::format("the header has no column called {}: add it, or rename the one meant",
                        names[std::ranges::find(needed, absent) - needed.begin()]));
    }
    return missing == 0 ? std::optional(layout) : std::nullopt;
}

std::variant<BlockRequest, Fault> BlockLayout::parse(std::string_view text) {
    // A row that stops early, with no separator after a needed cell, may have lost part of it.
    const size_t cells_begun = split_cells(text, separator_, cells_);
    if (cells_.size() < columns_needed_ ||
        (cells_begun == columns_needed_ && cells_begun < columns_)) {
        return cells_.size() > 1 ? Fault::cut_line : Fault::malformed_line;
    }
    const std::optional<double> time = parse_time_cell(cells_[time_], separator_);
    const auto operation = parse_block_operation(cells_[operation_], is_cloud_physics());
    const std::optional<uint64_t> offset = parse_whole(cells_[offset_]);
    const std::optional<uint64_t> bytes = parse_whole(cells_[size_]);
    if (cells_.size() > columns_ || !time || !operation || !offset || !bytes) {
        return Fault::malformed_line;
    }
    if (*offset > UINT64_MAX / offset_unit_bytes_) {
        return Fault::absurd_number;
    }
    const auto cell = [&](size_t column) { return column == absent ? "" : cells_[column]; };
    return BlockRequest{*time, lower_case(fmt::format("{}/{}", cell(host_), cell(disk_))),
                        *operation, *offset * offset_unit_bytes_, *bytes};
}

}  // namespace fsim

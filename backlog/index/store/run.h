// A run as the manifest knows it: where its pages are, and what they hold.
#pragma once

#include <string>

#include "base/codec.h"
#include "index/store/types.h"

namespace backlog {

struct Run {
    Serial serial = Serial::none;
    // A run that compaction wrote is a file of its own, with the run's serial. Any other is in a
    // log.
    Serial file = Serial::none;
    uint64_t first_page = 0;
    // Lines::drops() when it was last purged.
    uint64_t purged_at_drops = 0;
    // A line with at least that many of its records: the commonest, if any has most of them.
    LineNumber main_line = LineNumber::none;
    uint64_t main_line_records = 0;
    // How many records of its Combined table have no `to`.
    uint64_t open_records = 0;
    bl_run_summary summary{};

    [[nodiscard]] std::string file_name() const;
    [[nodiscard]] uint64_t records() const;
    [[nodiscard]] uint64_t closed_records() const {
        return summary.tables[BL_TABLE_COMBINED].records - open_records;
    }
    // From its lowest start to the highest address of any extent.
    [[nodiscard]] Addresses bounds() const;

    void encode(Encoder& out) const;
    static Run decode(Decoder& in);
};

std::string log_name(Serial serial);

// Whether a run file or a log could have this name.
bool is_run_or_log_name(const std::string& name);

}  // namespace backlog

// The core's order of the holders, and its sweep over them, in the public header's types.
#pragma once

#include <backlog/backlog.h>

#include <span>
#include <vector>

#include "index/store/lines.h"
#include "index/store/merge.h"

namespace backlog {

class HolderOrder {
public:
    explicit HolderOrder(const Lines& lines);

    [[nodiscard]] const bl_order* core() const { return &core_; }
    [[nodiscard]] std::span<const backlog_holder> holders() const { return holders_; }

    // The line has that snapshot, or that head.
    [[nodiscard]] uint32_t holder_id(LineNumber line, Checkpoint version) const {
        return bl_first_reached(bl_order_line(&core_, raw(line)), raw(version))->first_holder;
    }

private:
    Owned<bl_order, bl_order_release> core_;
    std::vector<backlog_holder> holders_;
};

class HolderSweep {
public:
    // The holders whose sum is positive. Valid until the next call.
    std::span<const backlog_holder_span> holders(const HolderOrder& order,
                                                 ReferenceRecords records);

private:
    Owned<bl_sweep, bl_sweep_release> core_;
    std::vector<backlog_holder_span> spans_;
};

}  // namespace backlog

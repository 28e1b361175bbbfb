#include "index/store/holder_order.h"

#include "base/spans.h"

namespace backlog {

static_assert(BL_HEAD == BACKLOG_HEAD);

HolderOrder::HolderOrder(const Lines& lines) {
    allocated(bl_order_build(&core_, &lines.core()));
    holders_.reserve(core_.holder_count);
    for (const bl_holder& holder : std::span(core_.holders, core_.holder_count)) {
        holders_.push_back({{holder.id}, {holder.version}});
    }
}

std::span<const backlog_holder_span> HolderSweep::holders(const HolderOrder& order,
                                                          ReferenceRecords records) {
    spans_.clear();
    for (allocated(bl_sweep_begin(&core_, order.core(), &records)); bl_sweep_next(&core_);) {
        if (core_.sum > 0) {
            append_span(spans_, {core_.first, core_.end});
        }
    }
    return spans_;
}

}  // namespace backlog

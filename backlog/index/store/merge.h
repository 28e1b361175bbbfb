// The core's merge, over the store's runs and less what the deletion vector hides.
#pragma once

#include "index/store/deletion_vector.h"
#include "index/store/run_reader.h"

namespace backlog {

struct ReferenceRecords : bl_reference {
    [[nodiscard]] size_t size() const { return count; }
    const bl_record& operator[](size_t index) const { return *bl_reference_record(this, index); }
};

// Reusable: a small merge allocates nothing.
class Merge {
public:
    // `deletions` and the readers must not change until drain() returns.
    void begin(Addresses range, const DeletionVector& deletions) {
        deletions_ = &deletions;
        rest_ = {};
        bl_merge_begin(&core_, range.first, range.last, hide_deleted, this);
    }
    // `tables` has a bit for each table to read.
    void add_run(const RunReader& reader, uint32_t tables = BL_ALL_TABLES) {
        allocated(bl_merge_add_run(&core_, reader.core(), tables));
    }
    // The record overlaps the range.
    void add_record(const bl_record& record) { allocated(bl_merge_add_record(&core_, &record)); }

    // Calls visit(ReferenceRecords) for each reference, in order, until it returns false.
    template <typename Visit>
    void drain(Visit&& visit) {
        while (fill_window()) {
            for (bl_reference rest = bl_merge_window(&core_); rest.count > 0;) {
                if (!visit(ReferenceRecords{bl_take_reference(&rest)})) {
                    return;
                }
            }
        }
    }

    // In place of drain(): the next reference, valid until the next call. Empty at the end.
    ReferenceRecords next() {
        while (rest_.count == 0) {
            if (!fill_window()) {
                return {};
            }
            rest_ = bl_merge_window(&core_);
        }
        return {bl_take_reference(&rest_)};
    }

private:
    static const RunReader& reader_of(const bl_run* run) {
        return *static_cast<const RunReader*>(run->context);
    }

    static size_t hide_deleted(void* self, const bl_run* run, bl_record* records, size_t count,
                               bool* /*in_order*/) {
        const Serial serial = reader_of(run).run().serial;
        return static_cast<Merge*>(self)->deletions_->filter(serial, records, count);
    }

    bool fill_window() {
        const int result = bl_merge_fill(&core_);
        if (result < 0 && result != BL_ERROR_MEMORY) [[unlikely]] {
            return reader_of(core_.reading).checked(result) > 0;
        }
        return allocated(result) > 0;
    }

    Owned<bl_merge, bl_merge_release> core_;
    bl_reference rest_{};
    const DeletionVector* deletions_ = nullptr;
};

}  // namespace backlog

// Streams the records that overlap a range, from any number of runs, grouped by reference.
//
// A heap of single records would spend most of its time on mispredicted branches. This merge takes
// whole groups, always from the table that is furthest behind, into a window; radix-sorts the
// window; and releases what lies before every table's position. The rest is carried over. The
// window grows with the carry, so the cost of a record does not depend on the number of runs. While
// the groups arrive in order, as those of one table do, there is no sort.
#pragma once

#include <vector>

#include "index/store/deletion_vector.h"
#include "index/store/reference_records.h"
#include "index/store/run_reader.h"

namespace backlog {

// Reusable: a small merge allocates nothing.
class Merge {
public:
    // `deletions` and the readers must not change until drain() returns.
    void begin(Addresses range, const DeletionVector& deletions);
    // `tables` has a bit for each table to read.
    void add_run(const RunReader& reader, uint32_t tables = BL_ALL_TABLES);
    // The record overlaps the range.
    void add_record(const bl_record& record);

    // Calls visit(ReferenceRecords) for each reference, in order, until it returns false.
    template <typename Visit>
    void drain(Visit&& visit) {
        while (fill_window()) {
            const bl_record* records = window_.data();
            const uint64_t* order = window_order();
            for (size_t first = 0, end = 1, released = released_; first < released; first = end++) {
                const bl_record* reference = bl_sorted(records, order, first);
                while (end < released &&
                       same_reference(*reference, *bl_sorted(records, order, end))) {
                    end++;
                }
                if (!visit(ReferenceRecords(records, order + first, end - first))) {
                    return;
                }
            }
        }
    }

private:
    struct Table {
        // No record still to come sorts before this one.
        bl_record position;
        const RunReader* reader;
        bl_cursor cursor;
    };

    // Neighbours often share a start, so the first test takes more, to be one that seldom misses.
    static bool same_reference(const bl_record& a, const bl_record& b) {
        return ((a.start ^ b.start) | (a.inode ^ b.inode) | (a.offset ^ b.offset)) == 0 &&
               ((a.length ^ b.length) | (a.skip ^ b.skip) | (a.used ^ b.used) |
                (a.flags ^ b.flags)) == 0;
    }

    [[nodiscard]] const uint64_t* window_order() const {
        return in_order_ ? identity_.data() : order_.data();
    }
    void extend_window(size_t count);
    bool fill_window();
    void carry_over();
    bool take_group(Table& table);
    void reserve(size_t more_records);

    Addresses range_;
    const DeletionVector* deletions_ = nullptr;
    // The first `table_count_` are in use.
    std::vector<Table> tables_;
    size_t table_count_ = 0;
    // A heap of the unfinished tables, furthest behind on top.
    std::vector<Table*> waiting_;
    bool started_ = false;

    // The first `window_count_` are in use, and by window_order() the first `released_` are
    // complete.
    std::vector<bl_record> window_;
    size_t window_count_ = 0;
    size_t released_ = 0;
    bool in_order_ = true;
    std::vector<uint64_t> identity_;
    std::vector<uint64_t> order_;
    std::vector<uint64_t> sort_scratch_;
    std::vector<bl_record> carry_;
};

}  // namespace backlog

// Hides records of immutable runs, by where their extents start.
//
// Each address has a floor: runs with a lower serial have lost their records there, to a move or to
// a compacted partition. Later runs are unaffected, so the address can be used again.
#pragma once

#include <map>

#include "base/codec.h"
#include "index/store/types.h"

namespace backlog {

class DeletionVector {
public:
    // `floor` must be at least every earlier one.
    void hide(Addresses starts, Serial floor);

    // Removes from sorted records of the run `serial` those that are hidden. Returns the count
    // left.
    size_t filter(Serial serial, bl_record* records, size_t count) const {
        return is_later_than(serial) ? filter_old(serial, records, count) : count;
    }

    // If not, it hides nothing of the run `serial`.
    [[nodiscard]] bool is_later_than(Serial serial) const { return highest_ > serial; }

    // Whether any start in the range is hidden from the run `serial`.
    [[nodiscard]] bool hides_any(Addresses starts, Serial serial) const;

    [[nodiscard]] size_t range_count() const;
    // An upper bound on range_count(), at no cost.
    [[nodiscard]] size_t step_count() const { return floors_.size() - 1; }

    void encode(Encoder& out) const;
    static DeletionVector decode(Decoder& in);

private:
    using Floors = std::map<uint64_t, Serial>;

    [[nodiscard]] Floors::const_iterator step_at(uint64_t address) const {
        return std::prev(floors_.upper_bound(address));
    }
    size_t filter_old(Serial serial, bl_record* records, size_t count) const;

    // Each floor holds from its address up to the next. There is always one at address 0.
    Floors floors_{{0, Serial::none}};
    Serial highest_ = Serial::none;
};

}  // namespace backlog

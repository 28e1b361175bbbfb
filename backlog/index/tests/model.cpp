#include "model.h"

#include <algorithm>
#include <optional>

#include "base/tests/allocation_faults.h"

namespace backlog::test {
namespace {

void move_counts(Model::Counts& counts, uint64_t start, uint64_t length, uint64_t target) {
    Model::Counts moved;
    for (const auto& [reference, count] : counts) {
        Reference copy = reference;
        if (copy.start >= start && copy.start + copy.length <= start + length) {
            copy.start = copy.start - start + target;
        }
        moved[copy] += count;
    }
    counts = std::move(moved);
}

std::optional<Row> row_of(const Reference& reference, backlog_range range, uint32_t flags) {
    const uint64_t end = range.start + std::min(range.length, UINT64_MAX - range.start);
    if (reference.start >= end || reference.start + reference.length <= range.start) {
        return std::nullopt;
    }
    if ((reference.flags & BACKLOG_COMPRESSED) != 0) {
        return Row{reference, reference.offset, reference.used};
    }
    const uint64_t window = reference.start + reference.skip;
    const uint64_t low = std::max(window, range.start);
    const uint64_t high = std::min(window + reference.used, end);
    if (low < high) {
        return Row{reference, reference.offset + (low - window), high - low};
    }
    return flags != 0 ? std::optional(Row{reference, reference.offset, 0}) : std::nullopt;
}

void require_sound(const backlog_holder_set* set, size_t holder_count) {
    std::vector<bool> member(holder_count + 1);
    uint32_t size = 0;
    int64_t previous_end = -1;
    for (const backlog_holder_span span : spans(set)) {
        require(previous_end < span.first && span.first < span.end && span.end <= holder_count,
                "a set's spans do not ascend with gaps");
        std::fill(member.begin() + span.first, member.begin() + span.end, true);
        size += span.end - span.first;
        previous_end = span.end;
    }
    require(size > 0 && size == backlog_holder_set_size(set), "a set has the wrong size");
    for (uint32_t id = 0; id < member.size(); id++) {
        require(member[id] == (backlog_holder_set_contains(set, id) != 0),
                "a set contradicts its spans");
    }
}

std::string describe(const std::vector<Row>& rows) {
    if (rows.empty()) {
        return "0";
    }
    const Row& row = rows.front();
    return std::to_string(rows.size()) + " (extent " + std::to_string(row.reference.start) +
           ", inode " + std::to_string(row.reference.inode) + ", line " +
           std::to_string(row.holder.first) + ", version " + std::to_string(row.holder.second) +
           ")";
}

std::vector<Row> without(const std::vector<Row>& rows, const std::vector<Row>& others) {
    std::vector<Row> rest;
    std::set_difference(rows.begin(), rows.end(), others.begin(), others.end(),
                        std::back_inserter(rest));
    return rest;
}

}  // namespace

void require(bool holds, const std::string& otherwise) {
    if (!holds) {
        throw std::logic_error(otherwise);
    }
}

void Model::update(uint64_t line, const Reference& reference, int change) {
    Reference spelt_out = reference;
    spelt_out.used = reference.used == 0 ? reference.length : reference.used;
    Counts& head = holders.at({line, BACKLOG_HEAD});
    if ((head[spelt_out] += change) == 0) {
        head.erase(spelt_out);
    }
    checkpoint_has_updates = true;
}

void Model::close_checkpoint() {
    last_checkpoint++;
    checkpoint_has_updates = false;
    for (auto& [line, counts] : closed) {
        counts = holders.at({line, BACKLOG_HEAD});
    }
}

void Model::start_line(uint64_t line, const Counts& inherited) {
    holders[{line, BACKLOG_HEAD}] = inherited;
    closed[line] = inherited;
}

void Model::move(uint64_t start, uint64_t length, uint64_t target) {
    for (auto& [holder, counts] : holders) {
        move_counts(counts, start, length, target);
    }
    for (auto& [line, counts] : closed) {
        move_counts(counts, start, length, target);
    }
}

std::vector<Row> Model::rows(backlog_range range, uint32_t flags) const {
    std::vector<Row> rows;
    for (const auto& [holder, counts] : holders) {
        for (const auto& [reference, count] : counts) {
            if (auto row = row_of(reference, range, flags); row && count > 0) {
                row->holder = holder;
                rows.push_back(*row);
            }
        }
    }
    std::sort(rows.begin(), rows.end());
    return rows;
}

std::vector<std::vector<Row>> query_rows(backlog_index* index,
                                         std::span<const backlog_range> ranges, uint32_t flags) {
    std::vector<std::vector<Row>> rows(ranges.size());
    std::map<uint32_t, const backlog_holder_set*> sets;
    std::array<uint64_t, 6> previous{};
    const AllocationFaults::Armed armed(true);
    const auto all = holders(index);
    query(index, ranges, flags, [&](const backlog_answer& answer) {
        const AllocationFaults::Armed disarmed(false);
        const std::array<uint64_t, 6> place{ranges[answer.range].start,
                                            answer.range,
                                            answer.start,
                                            answer.length,
                                            answer.inode,
                                            answer.offset};
        require(std::exchange(previous, place) <= place, "answers are out of order");
        const auto [known, is_new] =
            sets.emplace(backlog_holder_set_number(answer.holders), answer.holders);
        require(known->second == answer.holders, "two sets have one number");
        if (is_new) {
            require_sound(answer.holders, all.size());
        }
        const Reference reference{answer.start, answer.length, answer.inode, answer.offset,
                                  answer.skip,  answer.used,   answer.flags};
        for (const backlog_holder_span span : spans(answer.holders)) {
            for (const backlog_holder& holder : all.subspan(span.first, span.end - span.first)) {
                rows[answer.range].push_back({reference,
                                              answer.part_offset,
                                              answer.part_length,
                                              {holder.line.id, holder.version.number}});
            }
        }
    });
    for (auto& some : rows) {
        std::sort(some.begin(), some.end());
    }
    return rows;
}

void require_equal(backlog_index* index, const Model& model, std::span<const backlog_range> ranges,
                   uint32_t flags) {
    const auto got = query_rows(index, ranges, flags);
    for (size_t range = 0; range < ranges.size(); range++) {
        if (const auto wanted = model.rows(ranges[range], flags); got[range] != wanted) {
            require(false, "rows missing: " + describe(without(wanted, got[range])) +
                               "; extra: " + describe(without(got[range], wanted)));
        }
    }
    const auto all = holders(index);
    require(all.size() == model.holders.size(), "the index has the wrong number of holders");
    for (const auto& [holder, counts] : model.holders) {
        uint32_t id = 0;
        check(backlog_find_holder(index, {{holder.first}, {holder.second}}, &id));
        require(all[id].line.id == holder.first && all[id].version.number == holder.second,
                "a holder has the wrong id");
    }
    require(backlog_last_checkpoint(index).number == model.last_checkpoint,
            "the index is at the wrong checkpoint");
}

}  // namespace backlog::test

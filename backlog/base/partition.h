// Holder ids, each with the label of its part. Cutting a set into parts costs a step for each run
// of one label, never one for each holder.
#pragma once

#include "base/spans.h"

#include <numeric>

namespace backlog {

class Partition {
public:
    Partition() = default;
    explicit Partition(std::vector<uint32_t> labels)
        : labels_(std::move(labels)), run_ends_(labels_.size()) {
        for (auto holder = static_cast<uint32_t>(labels_.size()); holder-- > 0;) {
            const bool goes_on =
                holder + 1 < labels_.size() && labels_[holder + 1] == labels_[holder];
            run_ends_[holder] = goes_on ? run_ends_[holder + 1] : holder + 1;
        }
    }

    uint32_t operator[](uint32_t holder) const { return labels_[holder]; }
    [[nodiscard]] const std::vector<uint32_t>& labels() const { return labels_; }

    // Calls visit(label, span) for each run in `set`, in order.
    template <typename Visit>
    void for_each_run(SpanView set, Visit&& visit) const {
        for (const backlog_holder_span span : set) {
            for (uint32_t first = span.first; first < span.end; first = run_ends_[first]) {
                visit(labels_[first],
                      backlog_holder_span{first, std::min(span.end, run_ends_[first])});
            }
        }
    }

    // All the parts that have a member in `set`, whole.
    [[nodiscard]] Spans widen(SpanView set) const {
        std::vector<bool> met(labels_.size());
        for_each_run(set, [&](uint32_t label, backlog_holder_span) { met[label] = true; });
        Spans whole;
        for (uint32_t first = 0; first < labels_.size(); first = run_ends_[first]) {
            if (met[labels_[first]]) {
                append_span(whole, {first, run_ends_[first]});
            }
        }
        return whole;
    }

    [[nodiscard]] Spans part_of(uint32_t holder) const {
        return widen(Spans{{holder, holder + 1}});
    }

private:
    std::vector<uint32_t> labels_;  // Each is a holder id.
    std::vector<uint32_t> run_ends_;
};

// Builds a partition by joining parts.
class DisjointSets {
public:
    explicit DisjointSets(size_t count) : up_(count) { std::iota(up_.begin(), up_.end(), 0); }

    uint32_t label(uint32_t member) {
        while (up_[member] != member) {
            member = up_[member] = up_[up_[member]];
        }
        return member;
    }

    // The joined part has the label of `host`'s. Returns false if they were together already.
    bool join(uint32_t member, uint32_t host) {
        member = label(member);
        host = label(host);
        up_[member] = host;
        return member != host;
    }

    // The joined part has the label of the greater claim(label).
    template <typename Claim>
    void join(uint32_t one, uint32_t other, Claim claim) {
        one = label(one);
        other = label(other);
        const auto [lesser, greater] = std::ranges::minmax(one, other, {}, claim);
        up_[lesser] = greater;
    }

    [[nodiscard]] Partition partition() {
        for (uint32_t member = 0; member < up_.size(); ++member) {
            up_[member] = label(member);
        }
        return Partition(up_);
    }

private:
    std::vector<uint32_t> up_;
};

}  // namespace backlog

// Finds families from the origins that snapshots record, and from the tree blocks that they share.
#include "btrfs/jobs/space/families.h"

#include "btrfs/jobs/space/measure.h"

#include <map>
#include <numeric>
#include <optional>
#include <string_view>

namespace backlog::btrfs {
namespace {

using Subvolumes = std::span<const backlog_btrfs_subvolume>;

// Disjoint sets, each represented by its leader. Two writable subvolumes never join.
class Groups {
public:
    explicit Groups(Subvolumes subvolumes) : subvolumes_(subvolumes), up_(subvolumes.size()) {
        std::iota(up_.begin(), up_.end(), 0);
    }

    uint32_t leader(uint32_t holder) {
        while (up_[holder] != holder) {
            holder = up_[holder] = up_[up_[holder]];
        }
        return holder;
    }

    bool is_orphan(uint32_t holder) { return is_read_only(subvolumes_[leader(holder)]); }

    void join(uint32_t one, uint32_t other) {
        const auto claim = [&](uint32_t holder) {
            return std::tuple(!is_read_only(subvolumes_[holder]), age_of(subvolumes_[holder]));
        };
        if (is_orphan(one) || is_orphan(other)) {
            const uint32_t first = leader(one);
            const uint32_t second = leader(other);
            up_[first] = up_[second] = claim(first) < claim(second) ? second : first;
        }
    }

    size_t count_orphan_families() {
        size_t count = 0;
        for (uint32_t holder = 0; holder < up_.size(); ++holder) {
            count += up_[holder] == holder && is_orphan(holder) ? 1 : 0;
        }
        return count;
    }

private:
    Subvolumes subvolumes_;
    std::vector<uint32_t> up_;
};

// Snapshots of one deleted origin join the first of them.
void join_by_origin(Subvolumes subvolumes, Groups& groups) {
    std::map<std::string_view, uint32_t> by_uuid;
    for (const backlog_btrfs_subvolume& subvolume : subvolumes) {
        by_uuid.emplace(key_of(subvolume.uuid), subvolume.holder);
    }
    for (const backlog_btrfs_subvolume& subvolume : subvolumes) {
        if (is_read_only(subvolume) && has_uuid(subvolume.origin_uuid)) {
            const auto origin = by_uuid.emplace(key_of(subvolume.origin_uuid), subvolume.holder);
            groups.join(subvolume.holder, origin.first->second);
        }
    }
}

// Each received snapshot's origin is the one before it, so thinning a chain of backups breaks it
// into pieces. Only snapshots share tree blocks, which therefore show what belongs together.
void join_orphans_by_tree_blocks(const backlog_space& space, Groups& groups) {
    for (const backlog_bin& bin : std::span(space.bins, space.bin_count)) {
        if (bin.amount.metadata == 0) {
            continue;
        }
        std::optional<uint32_t> first;
        for (const backlog_holder_span span : spans(bin.holders)) {
            for (uint32_t holder = span.first; holder < span.end; ++holder) {
                if (groups.is_orphan(holder)) {
                    first = first.value_or(holder);
                    groups.join(*first, holder);
                }
            }
        }
    }
}

}  // namespace

std::string_view key_of(const uint8_t* uuid) {
    return {reinterpret_cast<const char*>(uuid), BACKLOG_BTRFS_UUID_BYTES};
}

bool has_uuid(const uint8_t* uuid) {
    return key_of(uuid).find_first_not_of('\0') != std::string_view::npos;
}

Families::Families(const Volume& volume)
    : subvolumes_(volume.subvolumes()),
      leaders_(subvolumes_.size()),
      run_ends_(subvolumes_.size()) {
    Groups groups(subvolumes_);
    join_by_origin(subvolumes_, groups);
    if (groups.count_orphan_families() > 1) {
        join_orphans_by_tree_blocks(*measure_space(volume), groups);
    }
    for (auto holder = static_cast<uint32_t>(leaders_.size()); holder-- > 0;) {
        leaders_[holder] = groups.leader(holder);
        const bool goes_on =
            holder + 1 < leaders_.size() && leaders_[holder + 1] == leaders_[holder];
        run_ends_[holder] = goes_on ? run_ends_[holder + 1] : holder + 1;
    }
}

Spans Families::members(uint32_t leader) const {
    Spans spans;
    for (uint32_t first = 0; first < leaders_.size(); first = run_ends_[first]) {
        if (leaders_[first] == leader) {
            spans.push_back({first, run_ends_[first]});
        }
    }
    return spans;
}

Spans Families::history(uint32_t holder) const {
    Spans spans = members(leaders_[holder]);
    // Each origin is older than its snapshot, so this ends.
    for (const auto* leader = &subvolumes_[leaders_[holder]];;) {
        const auto origin = std::ranges::find_if(subvolumes_, [&](const auto& other) {
            return has_uuid(other.uuid) && key_of(other.uuid) == key_of(leader->origin_uuid) &&
                   age_of(other) < age_of(*leader);
        });
        if (origin == subvolumes_.end()) {
            return spans;
        }
        const auto fork = age_of(is_read_only(*origin) ? *origin : *leader);
        for (const backlog_btrfs_subvolume& other : subvolumes_) {
            if (leaders_[other.holder] == leaders_[origin->holder] && is_read_only(other) &&
                age_of(other) <= fork) {
                spans = unite(spans, Spans{{other.holder, other.holder + 1}});
            }
        }
        leader = std::min(&*origin, &subvolumes_[leaders_[origin->holder]],
                          [](const auto* a, const auto* b) { return age_of(*a) < age_of(*b); });
    }
}

Families::Presence Families::find_in(SpanView holders) const {
    Presence presence{leaders_[holders.front().first], false};
    for (const backlog_holder_span span : holders) {
        for (uint32_t first = span.first; first < span.end; first = run_ends_[first]) {
            const uint32_t leader = leaders_[first];
            presence.has_leader =
                presence.has_leader || (span.first <= leader && leader < span.end);
            if (age_of(subvolumes_[leader]) < age_of(subvolumes_[presence.oldest_leader])) {
                presence.oldest_leader = leader;
            }
        }
    }
    return presence;
}

}  // namespace backlog::btrfs

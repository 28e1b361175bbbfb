// What a group of files takes on disk, how much of it is theirs alone, and who holds the rest.
//
// An extent counts once and whole, however many of the files use it. It is exclusive only if
// deleting the group would free it.
#include "base/arguments.h"
#include "base/ranges.h"
#include "plan/histogram.h"

#include <map>
#include <memory_resource>
#include <unordered_map>

namespace backlog::plan {
namespace {

constexpr size_t joined_min = 4096;

struct Sharing : backlog_sharing {
    SpanSets sets;
    Histogram histogram;
    backlog_space by_holder;
    std::vector<backlog_sharer> rows;
};

class SharingMeter {
public:
    SharingMeter(backlog_index* index, const backlog_scope* scope,
                 std::span<const backlog_copies> files, Sharing& sharing)
        : sharing_(sharing), sets_(sharing.sets), survey_(index, scope, sharing.sets) {
        group_.reserve(files.size());
        std::vector<SetId> owners;
        for (const backlog_copies& file : files) {
            const SpanView spans = array(file.holders.spans, file.holders.span_count, "holders");
            require_holder(spans.empty() ? 0 : spans.back().end - 1, survey_.holder_count());
            const SetId holders = sets_.intern(spans);
            AskedCopies& asked = group_[file.inode];
            sharing_.file_count += sets_.size(sets_.subtract(holders, asked.all));
            asked.all = sets_.unite(asked.all, holders);
            asked.outliving =
                sets_.unite(asked.outliving, file.outlives != 0 ? holders : empty_set);
            if (owners.empty() || owners.back() != holders) {
                owners.push_back(holders);
            }
        }
        sharing_.owners = sets_.view(sets_.unite(owners));
    }

    void run() {
        survey_.run([&](const HeldExtent& extent) {
            if (!extent.is_metadata()) {
                count(extent);
            }
        });
        join_shares();
        sharing_.rows.reserve(shares_.size());
        for (auto first = shares_.begin(), end = first; first != shares_.end(); first = end) {
            end = std::find_if(first, shares_.end(),
                               [&](const Share& share) { return share.inode != first->inode; });
            list_sharers({first, end});
        }
        order_rows();
        sharing_.sharers = sharing_.rows.data();
        sharing_.sharer_count = sharing_.rows.size();
        sharing_.by_holder = sharing_.histogram.finish(survey_.holder_count());
        sharing_.space = &sharing_.by_holder;
    }

private:
    // What an inode outside the group has of the group's extents, in just these holders.
    struct Share {
        uint64_t inode;
        SetId holders;
        uint64_t size;
    };

    struct AskedCopies {
        SetId all = empty_set;
        SetId outliving = empty_set;
    };

    void count(const HeldExtent& extent) {
        outside_.clear();
        reserved_.clear();
        bool in_group = false;
        bool stays = extent.permanent;
        for (Reference reference : extent.references) {
            if (const auto asked = group_.find(reference.inode); asked != group_.end()) {
                const SetId others = sets_.subtract(reference.holders, asked->second.all);
                stays = stays ||
                        sets_.intersect(reference.holders, asked->second.outliving) != empty_set;
                const uint32_t copies = sets_.size(reference.holders) - sets_.size(others);
                sharing_.mapped += reference.used * copies;
                in_group = in_group || copies > 0;
                if (copies > 0 && (reference.flags & BACKLOG_PREALLOCATED) != 0) {
                    reserved_.push_back({reference.skip, reference.used});
                }
                reference.holders = others;
            }
            if (reference.holders != empty_set) {
                outside_.push_back(reference);
            }
        }
        if (!in_group) {
            return;
        }
        const uint64_t length = extent.range.length;
        stays = stays || !outside_.empty();
        sharing_.size += length;
        sharing_.raw_size += extent.raw_length;
        sharing_.exclusive += stays ? 0 : length;
        sharing_.raw_exclusive += stays ? 0 : extent.raw_length;
        sharing_.compressed += (extent.flags & BACKLOG_COMPRESSED) != 0 ? length : 0;
        sharing_.preallocated += coalesce(reserved_);
        sharing_.histogram.count(extent, survey_, sets_);
        survey_.for_each_inode(outside_, [&](uint64_t inode, SetId holders) {
            shares_.push_back({inode, holders, length});
        });
        if (shares_.size() > 2 * joined_ + joined_min) {
            join_shares();
        }
    }

    // Sorts them, and adds up those of one inode and set.
    void join_shares() {
        const auto key = [](const Share& share) { return std::pair(share.inode, share.holders); };
        const auto fresh = shares_.begin() + static_cast<ptrdiff_t>(joined_);
        std::ranges::stable_sort(fresh, shares_.end(), {}, key);
        std::ranges::inplace_merge(shares_, fresh, {}, key);
        joined_ = 0;
        for (const Share& share : shares_) {
            if (joined_ > 0 && key(shares_[joined_ - 1]) == key(share)) {
                shares_[joined_ - 1].size += share.size;
            } else {
                shares_[joined_++] = share;
            }
        }
        shares_.resize(joined_);
    }

    // They are in order of inode already, and millions have a few sizes. So they are dealt out.
    void order_rows() {
        std::pmr::map<std::pair<uint64_t, uint32_t>, size_t> next(&memory_);
        std::vector<size_t*> places;
        places.reserve(sharing_.rows.size());
        for (const backlog_sharer& row : sharing_.rows) {
            ++*places.emplace_back(&next[{~row.size, row.holders.spans->first}]);
        }
        for (size_t total = 0; auto& [key, count] : next) {
            total += std::exchange(count, total);
        }
        std::vector<backlog_sharer> dealt(places.size());
        for (size_t at = 0; at < places.size(); ++at) {
            dealt[(*places[at])++] = sharing_.rows[at];
        }
        sharing_.rows = std::move(dealt);
    }

    // Sweeps over the ends of one inode's spans, and groups the holders that come to the same size.
    void list_sharers(std::span<const Share> shares) {
        const uint64_t inode = shares[0].inode;
        if (shares.size() == 1) {
            sharing_.rows.push_back({inode, sets_.view(shares[0].holders), shares[0].size});
            return;
        }
        std::map<uint32_t, uint64_t> changes;
        for (const Share& share : shares) {
            for (const backlog_holder_span span : sets_.spans(share.holders)) {
                changes[span.first] += share.size;
                changes[span.end] -= share.size;
            }
        }
        std::map<uint64_t, Spans> by_size;
        uint64_t size = 0;
        uint32_t since = 0;
        for (const auto& [holder, change] : changes) {
            if (size > 0) {
                by_size[size].push_back({since, holder});
            }
            size += change;
            since = holder;
        }
        for (auto& [held, spans] : by_size) {
            normalise(spans);
            sharing_.rows.push_back({inode, sets_.view(sets_.intern(spans)), held});
        }
    }

    Sharing& sharing_;
    SpanSets& sets_;
    Survey survey_;
    std::pmr::monotonic_buffer_resource memory_;
    std::pmr::unordered_map<uint64_t, AskedCopies> group_{&memory_};  // By inode.
    std::vector<Share> shares_;
    size_t joined_ = 0;  // So many of those are in order.
    std::vector<Reference> outside_;
    std::vector<backlog_range> reserved_;
};

}  // namespace
}  // namespace backlog::plan

using namespace backlog;
using namespace backlog::plan;

backlog_status backlog_measure_sharing(backlog_index* index, const backlog_scope* scope,
                                       const backlog_copies* files, size_t count,
                                       backlog_sharing** sharing) {
    return guard([&] {
        required(sharing, "sharing");
        auto result = std::make_unique<Sharing>();
        SharingMeter(index, scope, array(files, count, "files"), *result).run();
        *sharing = result.release();
    });
}

void backlog_sharing_free(backlog_sharing* sharing) {
    delete static_cast<Sharing*>(sharing);
}

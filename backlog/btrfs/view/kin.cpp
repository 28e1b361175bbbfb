// There are three kinds of evidence. The uuids of origins are certain, but lead nowhere once a link
// is deleted. The top directory keeps its birth through snapshots and incremental receives, but two
// originals may be born in one tick of the clock. Shared extents, or a series' name, settle those.
#include "btrfs/view/kin.h"

#include "btrfs/view/roles.h"
#include "btrfs/view/space.h"

#include <map>

namespace backlog::btrfs {
namespace {

using Birth = std::pair<uint64_t, uint64_t>;  // Generation and time. Zeros if they are not known.

class KinSearch {
public:
    explicit KinSearch(const Volume& volume)
        : volume_(volume), all_(volume.subvolumes()), kin_(all_.size()), births_(all_.size()) {}

    Partition run() {
        join_by_uuid();
        if (!join_by_birth()) {
            join_by_sharing_or_name();
        }
        return kin_.partition();
    }

private:
    // A part that has an original has it for its label, and two originals never join.
    [[nodiscard]] bool is_original(uint32_t holder) const {
        return !has_uuid(all_[holder].origin_uuid);
    }

    void join(uint32_t one, uint32_t other) {
        if (!is_original(kin_.label(one)) || !is_original(kin_.label(other))) {
            kin_.join(one, other, [&](uint32_t label) { return is_original(label); });
        }
    }

    void join_by_uuid() {
        std::map<std::string_view, uint32_t> by_uuid;
        for (const Subvolume& subvolume : all_) {
            by_uuid.emplace(key_of(subvolume.uuid), subvolume.holder);
        }
        for (const Subvolume& copy : all_) {
            if (!is_original(copy.holder)) {
                join(copy.holder,
                     by_uuid.emplace(key_of(copy.origin_uuid), copy.holder).first->second);
            }
        }
    }

    // Returns whether that settled all.
    bool join_by_birth() {
        std::vector<uint32_t> labels;
        for (uint32_t holder = 0; holder < all_.size(); ++holder) {
            if (kin_.label(holder) == holder) {
                labels.push_back(holder);
            }
        }
        const auto original = [&](uint32_t label) { return is_original(label); };
        if (std::ranges::all_of(labels, original)) {
            return true;
        }
        std::map<Birth, std::vector<uint32_t>> by_birth;
        for (const uint32_t label : labels) {
            if (const std::optional<Inode> top = volume_.tree(label).inode(top_directory)) {
                births_[label] = {top->generation, top->birth_nanoseconds};
            }
            by_birth[births_[label]].push_back(label);
        }
        bool settled = true;
        for (const auto& group : by_birth) {
            const std::vector<uint32_t>& born = group.second;
            // An original that is in use is still the origin of its own snapshots.
            const bool doubtful = group.first.second == 0 ||
                                  std::ranges::count_if(born, original) > 1 ||
                                  std::ranges::any_of(born, [&](uint32_t label) {
                                      return is_original(label) && !is_snapshot(all_[label]);
                                  });
            if (!doubtful) {
                std::ranges::for_each(born, [&](uint32_t label) { join(label, born.front()); });
            } else if (born.size() > 1 && !std::ranges::all_of(born, original)) {
                settled = false;
            }
        }
        return settled;
    }

    // Only snapshots share tree blocks. Any two files may share data, and any two sources a name,
    // so those need a birth too.
    void join_by_sharing_or_name() {
        const Planned<backlog_space> space = measure_space(volume_);
        const Partition before = kin_.partition();
        for (const backlog_bin& bin : std::span(space->bins, space->bin_count)) {
            std::map<Birth, uint32_t> first;
            before.for_each_run(spans(bin.holders), [&](uint32_t label, backlog_holder_span) {
                if (bin.amount.metadata > 0 || births_[label].second != 0) {
                    join(label, first.emplace(births_[label], label).first->second);
                }
            });
        }
        std::map<std::tuple<Birth, std::string_view, std::string>, uint32_t> by_name;
        for (const Subvolume& subvolume : all_) {
            const Birth birth = births_[before[subvolume.holder]];
            const SeriesName name(subvolume.path);
            if (is_snapshot(subvolume) && birth.second != 0 && !name.stem.empty()) {
                join(subvolume.holder,
                     by_name.try_emplace({birth, name.directory, name.stem}, subvolume.holder)
                         .first->second);
            }
        }
    }

    const Volume& volume_;
    Subvolumes all_;
    DisjointSets kin_;
    std::vector<Birth> births_;  // Of the labels that join_by_uuid() leaves.
};

}  // namespace

Partition find_kin(const Volume& volume) {
    return KinSearch(volume).run();
}

}  // namespace backlog::btrfs

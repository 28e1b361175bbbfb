// One version of a path costs what lies there. All versions cost the distinct names of its family.
#include "btrfs/view/selection.h"

#include "base/arguments.h"
#include "base/ranges.h"
#include "btrfs/mount/mount_table.h"
#include "btrfs/view/directories.h"
#include "btrfs/view/locate.h"
#include "btrfs/view/path_text.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>
#include <map>

namespace backlog::btrfs {
namespace {

struct Request {
    std::string name;
    Location location;
    bool found = false;  // In any version.
};

// Small extents lie side by side, so each entry has a bit for each of 64 pages.
class AddressSet {
public:
    // Returns whether it is new.
    bool insert(uint64_t address) {
        const uint64_t page = address / page_bytes % 64;
        uint64_t& bits = pages_[address - page * page_bytes];
        return (std::exchange(bits, bits | uint64_t{1} << page) >> page & 1) == 0;
    }

private:
    static constexpr uint64_t page_bytes = 4096;

    std::unordered_map<uint64_t, uint64_t> pages_;
};

class Selector {
public:
    Selector(Volume& volume, Selection& selection)
        : volume_(volume), families_(volume), selection_(selection), sets_(selection.sets) {}

    void select(std::span<const char* const> names, uint32_t flags) {
        for (const char* name : names) {
            request(&required(name, "a path"));
        }
        if ((flags & BACKLOG_BTRFS_ALL_VERSIONS) != 0) {
            find_versions();
        } else {
            find_as_they_are((flags & BACKLOG_BTRFS_ONE_SUBVOLUME) == 0);
        }
        std::ranges::for_each(requests_, [&](const Request& each) { check_found(each); });
        find_small_files();
        selection_.compression.known = volume_.indexed().anchor.is_outdated() ? 0 : 1;
    }

private:
    void request(const std::string& name) {
        const Location location = locate(volume_, name);
        requests_.push_back({name, location, location.entry.has_value()});
    }

    SetId only(uint32_t holder) { return sets_.intern(Spans{{holder, holder + 1}}); }

    // Takes the names as they were, for a file that has moved away, and the latest ones, for the
    // versions from before a file moved here.
    void find_versions() {
        std::vector<SetId> histories;
        for (const Request& each : requests_) {
            histories.push_back(sets_.intern(families_.history(each.location.holder)));
            note_nested(each);
        }
        involved_ = sets_.unite(histories);
        std::pmr::monotonic_buffer_resource text;
        Directories directories(volume_, families_, families_.branches, sets_.spans(involved_),
                                sets_, text);
        for (const auto& [file, holders] : directories.small_files()) {
            small_inodes_.push_back(file.inode);
        }
        for (size_t at = 0; at < requests_.size(); ++at) {
            const auto visit = [&](Bytes rest, const Directories::Entry& entry, SetId holders) {
                if (!rest.empty() && take_name(rest) != entry.name) {
                    return std::optional<Bytes>();
                }
                if (rest.empty()) {
                    requests_[at].found = true;
                    inside_[entry.inode] = sets_.unite(inside_[entry.inode], holders);
                }
                return std::optional(rest);
            };
            for (const auto naming :
                 {Directories::Naming::as_it_was, Directories::Naming::latest}) {
                directories.walk(histories[at], naming, Bytes(requests_[at].location.path), visit);
            }
        }
        for (const auto& [inode, holders] : inside_) {
            selection_.files.push_back({inode, sets_.view(holders)});
        }
        std::erase_if(small_inodes_, [&](uint64_t inode) { return !inside_.contains(inode); });
        selection_.ranges = {every_address};
    }

    // Versions are those of one family, whose snapshots often lie inside it.
    void note_nested(const Request& request) const {
        const auto nested = std::ranges::count_if(families_.all, [&](const Subvolume& subvolume) {
            return subvolume.path != request.location.whole &&
                   is_within(subvolume.path, request.location.whole);
        });
        if (nested > 0) {
            volume_.reporter().notice(fmt::format(
                "{} has {} under it; a subvolume counts only if it is named", request.name,
                nested == 1 ? "a subvolume" : fmt::format("{} subvolumes", nested)));
        }
    }

    void find_as_they_are(bool enters_subvolumes) {
        if (enters_subvolumes) {
            request_mounts_inside();
        }
        Spans whole;
        for (const Request& each : requests_) {
            for (const Subvolume& subvolume : families_.all) {
                if (subvolume.path == each.location.whole ||
                    (enters_subvolumes && is_within(subvolume.path, each.location.whole))) {
                    whole.push_back({subvolume.holder, subvolume.holder + 1});
                }
            }
        }
        normalise(whole);
        whole_ = sets_.intern(whole);
        SetId partial = empty_set;
        for (const Request& each : requests_) {
            if (each.location.entry && !contains(whole, each.location.holder)) {
                partial = sets_.unite(partial, only(each.location.holder));
                walk(each.location);
            }
        }
        involved_ = sets_.unite(whole_, partial);
        std::vector<uint64_t> numbers;
        for (const auto& [inode, holders] : inside_) {
            numbers.push_back(inode);
        }
        std::ranges::sort(numbers);
        sweep_inodes(volume_, families_, sets_, {whole, nullptr, true},
                     [&](const InodeItems& items) { take(items, whole_); });
        sweep_inodes(volume_, families_, sets_, {sets_.spans(partial), &numbers, true},
                     [&](const InodeItems& items) { take(items, holders_inside(items.number)); });
    }

    // A subvolume may be mounted under a path though it lies elsewhere on the volume.
    void request_mounts_inside() {
        if (volume_.mount() == nullptr) {
            return;
        }
        std::vector<std::string> tops;
        for (const Request& each : requests_) {
            tops.push_back(real_path(each.name));
        }
        for (const MountEntry& mount : list_btrfs_mounts()) {
            const auto is_above = [&](const std::string& top) {
                return !top.empty() && mount.target != top &&
                       is_within(mount.target.substr(1), top.substr(1));
            };
            if (std::ranges::any_of(tops, is_above) && path_exists(mount.target) &&
                volume_.mount()->own_at(mount.target)) {
                request(mount.target);
            }
        }
    }

    void walk(const Location& from) {
        const Tree tree = volume_.tree(from.holder);
        const SetId holder = only(from.holder);
        if (!from.entry->is_directory) {
            if (const std::optional<Entry> folder = tree.resolve(directory_of(from.path))) {
                SetId& named = named_[{folder->inode, last_name(from.path)}];
                named = sets_.unite(named, holder);
            }
        }
        for (std::vector<Entry> pending{*from.entry}; !pending.empty();) {
            const Entry entry = pending.back();
            pending.pop_back();
            volume_.reporter().progress("finding files", inside_.size(), 0);
            SetId& holders = inside_[entry.inode];
            if (!contains(sets_.spans(holders), from.holder)) {
                holders = sets_.unite(holders, holder);
                if (entry.is_directory) {
                    std::ranges::copy(tree.entries(entry.inode), std::back_inserter(pending));
                }
            }
        }
    }

    [[nodiscard]] SetId holders_inside(uint64_t inode) const {
        const auto found = inside_.find(inode);
        return found != inside_.end() ? found->second : empty_set;
    }

    // The holders in which a name is at or under the paths.
    SetId counting(const Held<Name>& held, SetId asked) {
        if (asked == whole_) {
            return held.holders;
        }
        const auto named = named_.find({held.item.parent, held.item.text});
        return sets_.intersect(held.holders,
                               sets_.unite(holders_inside(held.item.parent),
                                           named != named_.end() ? named->second : empty_set));
    }

    // As compsize does, which meets a file once for each name, and takes an extent for what it is
    // where it first meets it.
    void count_compression(const InodeItems& items, SetId asked) {
        const auto names_among = [&](SetId holders) {
            uint64_t count = 0;
            for (const Held<Name>& name : items.names) {
                count += sets_.size(sets_.intersect(counting(name, asked), holders));
            }
            return count;
        };
        const auto row_of = [&](size_t algorithm) -> backlog_btrfs_compressed& {
            return selection_.compression
                .by_algorithm[algorithm <= BACKLOG_BTRFS_ZSTD ? algorithm : 0];
        };
        for (const auto& [extent, holders] : items.extents) {
            backlog_btrfs_compressed& row =
                (extent.flags & BACKLOG_PREALLOCATED) != 0
                    ? selection_.compression.by_algorithm[BACKLOG_BTRFS_PREALLOC]
                    : row_of(extent.compression);
            const uint64_t names = names_among(holders);
            row.referenced += names * extent.used;
            if (names > 0 && counted_extents_.insert(extent.start)) {
                row.size += extent.length;
                row.uncompressed += extent.compression != 0 ? extent.uncompressed : extent.length;
            }
        }
        for (const auto& [file, holders] : items.small_files) {
            backlog_btrfs_compressed& row = row_of(file.compression);
            const uint64_t names = names_among(holders);
            row.size += names * file.length;
            row.uncompressed += names * file.uncompressed;
            row.referenced += names * file.uncompressed;
        }
    }

    // Files that were written in turn mostly lie in turn.
    void add_range(backlog_range range) {
        std::vector<backlog_range>& ranges = selection_.ranges;
        if (!ranges.empty() && backlog::end_of(ranges.back()) == range.start) {
            ranges.back().length += range.length;
        } else {
            ranges.push_back(range);
        }
    }

    void take(const InodeItems& items, SetId asked) {
        count_compression(items, asked);
        scratch_.clear();
        for (const auto& [extent, holders] : items.extents) {
            if (const SetId both = sets_.intersect(holders, asked); both != empty_set) {
                scratch_.push_back(both);
                add_range({extent.start, extent.length});
            }
        }
        for (const auto& [file, holders] : items.small_files) {
            scratch_.push_back(sets_.intersect(holders, asked));
            small_inodes_.push_back(file.inode);
        }
        if (selection_.ranges.size() > 2 * coalesced_) {
            coalesce(selection_.ranges);
            coalesced_ = selection_.ranges.size();
        }
        const SetId with_data = sets_.unite(scratch_);
        SetId outliving = empty_set;
        for (const Held<Name>& name : items.names) {
            const SetId outside = sets_.subtract(name.holders, counting(name, asked));
            outliving = sets_.unite(outliving, sets_.intersect(outside, with_data));
        }
        if (const SetId going = sets_.subtract(with_data, outliving); going != empty_set) {
            selection_.files.push_back({items.number, sets_.view(going)});
        }
        if (outliving != empty_set) {
            selection_.files.push_back({items.number, sets_.view(outliving), 1});
        }
    }

    // The index cannot say who else has a file that lies in its leaf. Only kin can.
    void find_small_files() {
        if (small_inodes_.empty()) {
            return;
        }
        std::ranges::sort(small_inodes_);
        const Spans kin = families_.kin.widen(sets_.spans(involved_));
        sweep_inodes(volume_, families_, sets_, {kin, &small_inodes_},
                     [&](const InodeItems& items) {
                         for (const auto& [file, holders] : items.small_files) {
                             selection_.inlined.push_back(
                                 {file.block, file.length, file.inode, file.uncompressed,
                                  sets_.view(holders),
                                  file.compression != 0 ? uint32_t{BACKLOG_COMPRESSED} : 0});
                         }
                     });
    }

    void check_found(const Request& request) const {
        if (request.location.too_new) {
            volume_.reporter().notice(
                fmt::format("{} is newer than the last commit that is indexed, and does not count",
                            request.name));
        } else if (!request.found) {
            throw CausedError(
                BACKLOG_NOT_FOUND, BACKLOG_BTRFS_CAUSE_NO_PATH,
                fmt::format("{} was not found: the index has no '{}', counted from the top "
                            "level",
                            request.name, request.location.whole));
        }
    }

    Volume& volume_;
    Families families_;
    Selection& selection_;
    SpanSets& sets_;
    std::vector<Request> requests_;
    SetId whole_ = empty_set;                 // The subvolumes that count with all that is in them.
    SetId involved_ = empty_set;              // Those that any file may be taken from.
    tsl::robin_map<uint64_t, SetId> inside_;  // By inode, the others in which it counts.
    std::map<std::pair<uint64_t, Bytes>, SetId> named_;  // Files that are themselves a path.
    std::vector<uint64_t> small_inodes_;
    std::vector<SetId> scratch_;
    size_t coalesced_ = 1024;
    AddressSet counted_extents_;
};

}  // namespace

Selection::Selection(Volume& volume, std::span<const char* const> paths, uint32_t flags) {
    Selector(volume, *this).select(paths, flags);
}

}  // namespace backlog::btrfs

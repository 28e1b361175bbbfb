// Finds the files at or under some paths. It asks the index and not the kernel, since the index
// also knows deleted files, and is the commit that will be measured.
#include "btrfs/view/families.h"
#include "btrfs/view/locate.h"
#include "btrfs/view/space.h"
#include "btrfs/view/path_text.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <unordered_map>

namespace backlog::btrfs {
namespace {

struct Selection : backlog_btrfs_selection {
    std::vector<backlog_file> file_list;
    std::vector<backlog_range> extent_list;
};

struct Request {
    std::string name;
    Location location;
    bool found = false;  // In any version.
};

// One version of each path: walks down from it, at a cost that follows what lies there.
void walk(const Volume& volume, std::span<const Request> requests, Selection& selection) {
    std::set<std::pair<uint32_t, uint64_t>> seen;
    std::vector<std::pair<backlog_file, std::vector<Link>>> linked;
    std::multiset<std::pair<uint32_t, uint64_t>> named;
    for (const Request& request : requests) {
        const uint32_t holder = request.location.holder;
        const Tree tree = tree_of(volume, holder);
        std::vector<Entry> pending;
        if (request.location.entry) {
            pending.push_back(*request.location.entry);
            named.emplace(holder, request.location.entry->inode);
        }
        while (!pending.empty()) {
            const Entry entry = pending.back();
            pending.pop_back();
            volume.reporter().progress("finding files", seen.size(), 0);
            if (!seen.emplace(holder, entry.inode).second) {
                continue;
            }
            if (entry.is_directory) {
                std::ranges::copy(tree.entries(entry.inode), std::back_inserter(pending));
                continue;
            }
            const std::vector<FileExtent> extents = tree.extents(entry.inode);
            for (const FileExtent& extent : extents) {
                selection.extent_list.push_back({extent.start, extent.length});
            }
            if (!extents.empty()) {
                selection.file_list.push_back({entry.inode, holder});
                if (std::vector<Link> links = tree.links(entry.inode); links.size() > 1) {
                    linked.emplace_back(selection.file_list.back(), std::move(links));
                }
            }
        }
    }
    const auto linked_outside = std::ranges::count_if(linked, [&](const auto& each) {
        const backlog_file file = each.first;
        const auto is_outside = [&](const Link& link) {
            return !seen.contains({file.holder, link.parent});
        };
        return static_cast<size_t>(std::ranges::count_if(each.second, is_outside)) >
               named.count({file.holder, file.inode});
    });
    if (linked_outside > 0) {
        volume.reporter().notice(fmt::format(
            "{} hard links outside these paths; that data counts as exclusive, but is freed only "
            "once those are deleted too",
            linked_outside == 1 ? "a file has" : fmt::format("{} files have", linked_outside)));
    }
}

// Every version of each path: names each inode of the families once, in place of walking each
// snapshot.
class VersionSearch {
public:
    VersionSearch(Volume& volume, std::span<Request> requests) : volume_(volume) {
        const Families families(volume);
        for (Request& request : requests) {
            const Spans family = families.history(request.location.holder);
            wanted_ = unite(wanted_, family);
            targets_.emplace(request.location.path, Target{&request, family});
        }
    }

    void run(Selection& selection) {
        const std::unordered_map<uint64_t, Spans> inodes = list_inodes();
        uint64_t done = 0;
        for (const auto& [inode, holders] : inodes) {
            volume_.reporter().progress("finding files", done++, inodes.size());
            Spans matched;
            for (const Naming& naming : volume_.find_paths(inode, holders, true)) {
                for (const std::string& path : naming.paths) {
                    match(naming.holders, path, matched);
                }
            }
            for (const backlog_holder_span span : matched) {
                for (uint32_t holder = span.first; holder < span.end; ++holder) {
                    selection.file_list.push_back({inode, holder});
                }
            }
        }
        selection.extent_list = {every_address};
    }

private:
    struct Target {
        Request* request;
        Spans family;
    };

    // The inodes that have data in the families, and in which members.
    [[nodiscard]] std::unordered_map<uint64_t, Spans> list_inodes() const {
        std::unordered_map<uint64_t, Spans> inodes;
        query(volume_.view().index.get(), {&every_address, 1}, 0,
              [&](const backlog_answer& answer) {
                  if ((answer.flags & BACKLOG_METADATA) != 0) {
                      return;
                  }
                  if (const Spans holders = intersect(spans(answer.holders), wanted_);
                      !holders.empty()) {
                      Spans& known = inodes[answer.inode];
                      known = unite(known, holders);
                  }
              });
        return inodes;
    }

    // Adds those of `holders` for which `path`, or a directory above it, was asked about.
    void match(SpanView holders, std::string_view path, Spans& matched) {
        for (bool top = false; !top; path = directory_of(path)) {
            top = path.empty();
            for (auto [at, end] = targets_.equal_range(path); at != end; ++at) {
                const Spans members = intersect(holders, at->second.family);
                at->second.request->found = at->second.request->found || !members.empty();
                matched = unite(matched, members);
            }
        }
    }

    Volume& volume_;
    Spans wanted_;
    std::multimap<std::string_view, Target> targets_;
};

void report(const Volume& volume, const Request& request) {
    const Location& location = request.location;
    const std::string top = volume.subvolumes()[location.holder].path;
    const std::string whole = location.path.empty() ? top : join_path(top, location.path);
    if (location.too_new) {
        volume.reporter().notice(
            fmt::format("{} is newer than the last commit that is indexed; add --sync to count it",
                        request.name));
    } else if (!request.found) {
        throw Error(BACKLOG_NOT_FOUND,
                    fmt::format("{} was not found: the index has no '{}', counted from the top "
                                "level; 'usage --files' lists its paths",
                                request.name, whole));
    }
    const auto nested = std::ranges::count_if(volume.subvolumes(), [&](const auto& subvolume) {
        return subvolume.path != whole && is_within(subvolume.path, whole);
    });
    if (nested > 0) {
        volume.reporter().notice(
            fmt::format("{} has {} under it; a subvolume counts only if it is named", request.name,
                        nested == 1 ? "a subvolume" : fmt::format("{} subvolumes", nested)));
    }
}

std::unique_ptr<Selection> select_files(Volume& volume, std::span<const char* const> names,
                                        uint32_t flags) {
    std::vector<Request> requests;
    for (const char* name : names) {
        require(name != nullptr, "a path is null");
        const Location location = locate(volume, name);
        requests.push_back({name, location, location.entry.has_value()});
    }
    auto selection = std::make_unique<Selection>();
    if ((flags & BACKLOG_BTRFS_ALL_VERSIONS) != 0) {
        VersionSearch(volume, requests).run(*selection);
    } else {
        walk(volume, requests, *selection);
    }
    for (const Request& request : requests) {
        report(volume, request);
    }
    static_cast<backlog_btrfs_selection&>(*selection) = {
        selection->file_list.data(), selection->file_list.size(), selection->extent_list.data(),
        selection->extent_list.size()};
    return selection;
}

}  // namespace
}  // namespace backlog::btrfs

using namespace backlog;
using namespace backlog::btrfs;

backlog_status backlog_btrfs_select_files(backlog_btrfs* volume, const char* const* paths,
                                          size_t count, uint32_t flags,
                                          backlog_btrfs_selection** selection) {
    return serve_result(volume, selection,
                        [&] { return select_files(*volume, array(paths, count, "paths"), flags); });
}

void backlog_btrfs_selection_free(backlog_btrfs_selection* selection) {
    delete static_cast<Selection*>(selection);
}

// Names are placed once for all holders, within their subvolumes. Only the paths that an extent is
// counted at become nodes under a leader, so a thousand clones of a file cost one.
#include "btrfs/view/path_sizes.h"

#include "btrfs/view/directories.h"
#include "btrfs/view/path_text.h"
#include "btrfs/view/space.h"

#include <fmt/core.h>
#include <map>

namespace backlog::btrfs {
namespace {

using NodeId = PathTree::Id;

constexpr size_t extents_per_report = 256;

// Whom each holder's files stand under.
class Standing {
public:
    Standing(const Families& families, const std::optional<Location>& focus)
        : families_(families), in_focus_(families.all.size()) {
        std::vector<uint32_t> leaders = families.branches.labels();
        const std::vector<std::string> patterns = families.patterns();
        for (const Subvolume& subvolume : families.all) {
            const std::string& pattern = patterns[families.series[subvolume.holder]];
            const bool meets_focus =
                focus && (is_within(pattern, focus->whole) ||
                          (is_snapshot(subvolume) && is_within(focus->whole, pattern)));
            in_focus_[subvolume.holder] =
                meets_focus || (focus && (subvolume.holder == focus->holder ||
                                          is_within(subvolume.path, focus->whole)));
            names.push_back(in_focus_[subvolume.holder] && !meets_focus ? subvolume.path : pattern);
        }
        if (focus) {
            std::map<uint32_t, uint32_t> stand_ins;
            for (const uint32_t holder : newest_first(families.all)) {
                if (in_focus_[holder] && !in_focus_[leaders[holder]]) {
                    leaders[holder] = stand_ins.try_emplace(leaders[holder], holder).first->second;
                }
            }
        }
        branches = Partition(std::move(leaders));
    }

    struct Presence {
        uint32_t leader = no_holder;
        bool is_live = false;  // Whether the set has the true leader of any branch.
    };

    Presence of(SetId set, const SpanSets& sets) {
        known_.resize(std::max<size_t>(known_.size(), set + size_t{1}));
        Presence& presence = known_[set];
        if (presence.leader == no_holder) {
            const auto order = [&](uint32_t leader) {
                return std::tuple(!in_focus_[leader], age_of(families_.all[leader]));
            };
            presence.leader = branches[sets.spans(set).front().first];
            branches.for_each_run(sets.spans(set), [&](uint32_t leader, backlog_holder_span run) {
                presence.leader = std::ranges::min(presence.leader, leader, {}, order);
                presence.is_live = presence.is_live || (run.first <= leader && leader < run.end &&
                                                        families_.branches[leader] == leader);
            });
        }
        return presence;
    }

    Partition branches;
    std::vector<std::string> names;  // By holder: its path, should it lead.

private:
    const Families& families_;
    std::vector<bool> in_focus_;
    std::vector<Presence> known_;
};

class PathCounter {
public:
    PathCounter(const Volume& volume, const std::optional<Location>& focus, PathTree& tree,
                PathHolders* holders)
        : volume_(volume),
          tree_(tree),
          families_(volume),
          standing_(families_, focus),
          knows_files_(volume.tree(0).inode(top_directory).has_value()),
          holders_(holders),
          sets_(holders != nullptr ? holders->sets : own_sets_) {}

    void run() {
        for (const auto& [file, holders] : place_names()) {
            name_use(file.inode, holders);
            count_extent(file.block, file.length);
        }
        SpanSets::FromQuery interned(sets_);
        backlog_answer open{.length = 0};
        std::vector<SetId> windows;
        // An inode's windows are named together, so that an extent which a clone has partly
        // overwritten still stands under the clone's origin.
        const auto close = [&](const backlog_answer& next) {
            if (!windows.empty() && (next.start != open.start || next.inode != open.inode)) {
                name_use(open.inode, sets_.unite(windows));
                windows.clear();
                if (next.start != open.start) {
                    count_extent(open.start, open.length);
                }
            }
            open = next;
        };
        query(volume_.indexed().index.get(), {&every_address, 1}, 0,
              [&](const backlog_answer& answer) {
                  if ((answer.flags & BACKLOG_METADATA) == 0) {
                      close(answer);
                      windows.push_back(interned(answer.holders));
                  }
              });
        close({.start = ~open.start});
    }

private:
    // A directory within subvolumes, and its node under the leader that it was last wanted for.
    struct Folder {
        Bytes name;
        uint32_t parent = 0;
        SetId named = empty_set;
        uint32_t leader = no_holder;
        NodeId node = PathTree::top;
    };

    struct File {
        Bytes name;
        uint32_t folder;
        SetId holders;
        SetId named;                  // Those that have it under this very name.
        uint32_t leader = no_holder;  // As in Folder.
        NodeId node = PathTree::top;
    };

    std::vector<Held<SmallFile>> place_names() {
        const Spans all{{0, static_cast<uint32_t>(families_.all.size())}};
        Directories directories(volume_, families_, standing_.branches, all, sets_, tree_.text());
        directories.walk(sets_.intern(all), Directories::Naming::latest, uint32_t{0},
                         [&](uint32_t folder, const Directories::Entry& entry, SetId holders) {
                             if (!entry.may_be_directory || !knows_files_) {
                                 files_.add(entry.inode, sets_.spans(holders),
                                            {entry.name, folder, holders, entry.holders});
                             }
                             if (entry.may_be_directory) {
                                 folders_.push_back({entry.name, folder, entry.holders});
                             }
                             return std::optional(static_cast<uint32_t>(folders_.size() - 1));
                         });
        files_.seal();
        tree_.expect(files_.size() + folders_.size());
        return directories.small_files();
    }

    NodeId node_of(uint32_t folder, uint32_t leader) {
        climbed_.clear();
        for (; folder != 0 && folders_[folder].leader != leader; folder = folders_[folder].parent) {
            climbed_.push_back(folder);
        }
        NodeId node = folders_[folder].node;
        if (folder == 0) {
            const auto [found, is_new] = tops_.try_emplace(leader);
            node = found->second =
                is_new ? tree_.directory(standing_.names[leader]) : found->second;
            tree_.set_present(node);
        }
        for (auto inner = climbed_.rbegin(); inner != climbed_.rend(); ++inner) {
            folders_[*inner].leader = leader;
            node = folders_[*inner].node = tree_.child(node, folders_[*inner].name, true);
            if (contains(sets_.spans(folders_[*inner].named), leader)) {
                tree_.set_present(node);
            }
        }
        return node;
    }

    void name_use(uint64_t inode, SetId holders) {
        users_.push_back(holders);
        SetId nameless = holders;
        found_.clear();
        files_.search(inode, sets_.spans(holders), [&](File& file) {
            if (const SetId both = sets_.intersect(holders, file.holders); both != empty_set) {
                nameless = both == holders ? empty_set : sets_.subtract(nameless, both);
                found_.push_back({&file, both});
            }
        });
        // Where only names are known, holders stand together only if they agree on all of them.
        for (size_t at = 0, count = knows_files_ ? 0 : found_.size(); at < count; ++at) {
            const SetId named = sets_.intersect(holders, found_[at].item->holders);
            for (size_t other = 0; other < found_.size(); ++other) {
                const SetId rest = sets_.subtract(found_[other].holders, named);
                if (rest != empty_set && rest != found_[other].holders) {
                    found_[other].holders = sets_.subtract(found_[other].holders, rest);
                    found_.push_back({found_[other].item, rest});
                }
            }
        }
        for (const auto& [file, both] : found_) {
            add_path(*file, both);
        }
        if (nameless != empty_set) {
            File unlinked{tree_.keep(unlinked_name(inode)), 0, nameless, nameless};
            add_path(unlinked, nameless);
        }
    }

    void add_path(File& file, SetId holders) {
        const auto [leader, is_live] = standing_.of(holders, sets_);
        if (std::exchange(file.leader, leader) != leader) {
            file.node = tree_.child(node_of(file.folder, leader), file.name, false);
        }
        const NodeId node = file.node;
        paths_.push_back(node);
        if (is_live) {
            live_paths_.push_back(node);
        }
        // A file that was emptied holds no extent in its leader, but is still there.
        if (is_live || contains(sets_.spans(file.named), leader)) {
            tree_.set_present(node);
        }
    }

    void count_extent(uint64_t address, uint64_t length) {
        if (extent_count_++ % extents_per_report == 0) {
            volume_.reporter().progress("measuring", tree_.size(), 0);
        }
        const Chunk* chunk = volume_.indexed().chunks->find(address);
        if (paths_.size() > 1) {
            std::ranges::sort(paths_);
            paths_.erase(std::unique(paths_.begin(), paths_.end()), paths_.end());
        }
        if (holders_ != nullptr && length > 0) {
            holders_->add(paths_, sets_.unite(users_), length,
                          chunk != nullptr && lies_on_seed(volume_, *chunk));
        }
        // Deleting snapshots frees nothing that lives on under another name.
        const bool lives_on = knows_files_ && !live_paths_.empty();
        tree_.count(
            paths_, lives_on ? paths_ : live_paths_, length,
            chunk == nullptr ? length : length * chunk->stripes.size() / chunk->data_cells());
        paths_.clear();
        live_paths_.clear();
        users_.clear();
    }

    const Volume& volume_;
    PathTree& tree_;
    Families families_;
    Standing standing_;
    bool knows_files_;  // A catalog of format 1 knows only names.
    PathHolders* holders_;
    SpanSets own_sets_;
    SpanSets& sets_;
    std::vector<Folder> folders_{1};
    SetTable<File> files_;  // By inode.
    std::unordered_map<uint32_t, NodeId> tops_;
    size_t extent_count_ = 0;
    std::vector<uint32_t> climbed_;
    std::vector<Held<File*>> found_;
    std::vector<NodeId> paths_;  // Of the extent at hand.
    std::vector<NodeId> live_paths_;
    std::vector<SetId> users_;
};

}  // namespace

PathTree::Id measure_paths(const Volume& volume, const std::optional<Location>& focus,
                           PathTree& tree, PathHolders* holders) {
    PathCounter(volume, focus, tree, holders).run();
    // What is there and has no data gets an empty node.
    const bool is_file = focus && focus->entry && !focus->entry->is_directory;
    if (focus && (focus->entry || focus->too_new)) {
        const Bytes path = focus->whole;
        tree.set_present(is_file ? tree.child(tree.directory(directory_of(path)),
                                              tree.keep(last_name(path)), false)
                                 : tree.directory(path));
    }
    tree.finish();
    if (holders != nullptr) {
        holders->finish(tree);
    }
    for (const bool is_directory : {!is_file, is_file}) {
        if (const std::optional<NodeId> node = tree.find(focus ? focus->whole : "", is_directory)) {
            return *node;
        }
    }
    throw Error(BACKLOG_NOT_FOUND,
                fmt::format("no subvolume or snapshot has data at '{}', counted from the top level",
                            focus ? focus->whole : ""));
}

}  // namespace backlog::btrfs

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

// Each step is taken for so many in turn, so that their waits for memory overlap.
constexpr size_t uses_per_batch = 128;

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
        hulls_.assign(leaders.size(), {no_holder, 0});
        for (uint32_t holder = 0; holder < leaders.size(); ++holder) {
            cover(hulls_[leaders[holder]], {holder, holder + 1});
        }
        branches = Partition(std::move(leaders));
    }

    struct Presence {
        uint32_t leader = no_holder;
        bool is_live = false;  // Whether the set has the true leader of any branch.
        backlog_holder_span branches{no_holder, 0};  // Covers all the branches that it meets.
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
                cover(presence.branches, hulls_[leader]);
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
    static void cover(backlog_holder_span& hull, backlog_holder_span span) {
        hull = {std::min(hull.first, span.first), std::max(hull.end, span.end)};
    }

    const Families& families_;
    std::vector<bool> in_focus_;
    std::vector<backlog_holder_span> hulls_;  // Of each leader's branch.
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
          sets_(holders != nullptr ? holders->sets : own_sets_),
          everyone_{{0, static_cast<uint32_t>(families_.all.size())}},
          directories_(volume, families_, standing_.branches, everyone_, sets_, tree.text(),
                       std::bind_front(&PathCounter::take_file, this)) {}

    void run() {
        place_folders();
        for (const auto& [file, holders] : directories_.small_files()) {
            add_use({file.block, file.length, file.inode, holders, true});
        }
        SpanSets::FromQuery interned(sets_);
        backlog_answer open{.length = 0};
        std::vector<SetId> windows;
        // An inode's windows are named together, so that an extent which a clone has partly
        // overwritten still stands under the clone's origin.
        const auto close = [&](const backlog_answer& next) {
            if (!windows.empty() && (next.start != open.start || next.inode != open.inode)) {
                add_use({open.start, open.length, open.inode, sets_.unite(windows),
                         next.start != open.start});
                windows.clear();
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
        count_uses();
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

    // An inode's use of an extent.
    struct Use {
        uint64_t address;
        uint64_t length;
        uint64_t inode;
        SetId holders;
        bool is_last;  // Of that extent.
    };

    // One name of a file.
    struct File {
        Directories::Entry entry;
        uint64_t directory = 0;
    };

    // One path of a use.
    struct Path {
        const Use* use;
        bool is_live;
        bool is_present;
    };

    struct Place {
        const File* file;
        uint32_t folder;
        SetId holders;  // All that have the file there.
    };

    // Files are most of the entries. They are kept once, by inode, and find their folders later.
    bool take_file(uint64_t directory, const Directories::Entry& entry, SetId holders) {
        if ((!entry.may_be_directory || !knows_files_) && holders != empty_set) {
            files_.add(entry.inode, sets_.spans(holders), {entry, directory});
        }
        return !entry.may_be_directory;
    }

    void place_folders() {
        const SetId all = sets_.intern(everyone_);
        by_inode_.add(top_directory, everyone_, {0, all});
        directories_.walk(all, Directories::Naming::latest, uint32_t{0},
                          [&](uint32_t parent, const Directories::Entry& entry, SetId holders) {
                              const auto folder = static_cast<uint32_t>(folders_.size());
                              folders_.push_back({entry.name, parent, entry.holders});
                              by_inode_.add(entry.inode, sets_.spans(holders), {folder, holders});
                              return std::optional(folder);
                          });
        by_inode_.seal();
        files_.seal();
        tree_.expect(files_.size() + folders_.size());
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

    void add_use(const Use& use) {
        uses_.push_back(use);
        if (uses_.size() == uses_per_batch) {
            count_uses();
        }
    }

    void count_uses() {
        volume_.reporter().progress("measuring", tree_.size(), 0);
        files_.prefetch(uses_, &Use::inode);
        const Use* uncounted = uses_.data();
        for (const Use& use : uses_) {
            name_use(use);
            if (paths_.size() >= uses_per_batch || &use == &uses_.back()) {
                count_named({std::exchange(uncounted, &use + 1), &use + 1});
            }
        }
        uses_.clear();
    }

    void count_named(std::span<const Use> uses) {
        tree_.add_files(wanted_);
        size_t at = 0;
        for (const Use& use : uses) {
            for (; at < paths_.size() && paths_[at].use == &use; ++at) {
                nodes_.push_back(wanted_[at].node);
                if (paths_[at].is_live) {
                    live_nodes_.push_back(nodes_.back());
                }
                if (paths_[at].is_present) {
                    tree_.set_present(nodes_.back());
                }
            }
            users_.push_back(use.holders);
            if (use.is_last) {
                count_extent(use.address, use.length);
            }
        }
        paths_.clear();
        wanted_.clear();
    }

    void name_use(const Use& use) {
        const SetId holders = use.holders;
        SetId nameless = holders;
        found_.clear();
        // Each clone may have a folder of its own for one directory.
        const backlog_holder_span branches = standing_.of(holders, sets_).branches;
        files_.search(use.inode, sets_.spans(holders), [&](const File& file) {
            const SpanView latest = sets_.spans(file.entry.latest);
            const backlog_holder_span asked{std::max(branches.first, latest.front().first),
                                            std::min(branches.end, latest.back().end)};
            by_inode_.search(file.directory, {&asked, 1}, [&](Held<uint32_t> folder) {
                const SetId there = directories_.holders_of(file.entry, folder.holders,
                                                            Directories::Naming::latest);
                if (const SetId both = sets_.intersect(holders, there); both != empty_set) {
                    nameless = both == holders ? empty_set : sets_.subtract(nameless, both);
                    found_.push_back({{&file, folder.item, there}, both});
                }
            });
        });
        // Where only names are known, holders stand together only if they agree on all of them.
        for (size_t at = 0, count = knows_files_ ? 0 : found_.size(); at < count; ++at) {
            const SetId named = sets_.intersect(holders, found_[at].item.holders);
            for (size_t other = 0; other < found_.size(); ++other) {
                const SetId rest = sets_.subtract(found_[other].holders, named);
                if (rest != empty_set && rest != found_[other].holders) {
                    found_[other].holders = sets_.subtract(found_[other].holders, rest);
                    found_.push_back({found_[other].item, rest});
                }
            }
        }
        for (const auto& [place, both] : found_) {
            add_path(use, place.folder, place.file->entry, both);
        }
        if (nameless != empty_set) {
            add_path(use, 0, {use.inode, tree_.keep(unlinked_name(use.inode)), nameless}, nameless);
        }
    }

    void add_path(const Use& use, uint32_t folder, const Directories::Entry& entry, SetId holders) {
        const auto [leader, is_live, branches] = standing_.of(holders, sets_);
        wanted_.push_back({entry.name, node_of(folder, leader)});
        // A file that was emptied holds no extent in its leader, but is still there.
        paths_.push_back({&use, is_live, is_live || contains(sets_.spans(entry.holders), leader)});
    }

    void count_extent(uint64_t address, uint64_t length) {
        const Chunk* chunk = volume_.indexed().chunks->find(address);
        if (nodes_.size() > 1) {
            std::ranges::sort(nodes_);
            nodes_.erase(std::unique(nodes_.begin(), nodes_.end()), nodes_.end());
        }
        if (holders_ != nullptr && length > 0) {
            holders_->add(nodes_, sets_.unite(users_), length,
                          chunk != nullptr && lies_on_seed(volume_, *chunk));
        }
        // Deleting snapshots frees nothing that lives on under another name.
        const bool lives_on = knows_files_ && !live_nodes_.empty();
        tree_.count(
            nodes_, lives_on ? nodes_ : live_nodes_, length,
            chunk == nullptr ? length : length * chunk->stripes.size() / chunk->data_cells());
        nodes_.clear();
        live_nodes_.clear();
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
    SetTable<Held<uint32_t>> by_inode_;  // The folders' numbers.
    SetTable<File> files_;               // By inode.
    Spans everyone_;
    Directories directories_;
    std::unordered_map<uint32_t, NodeId> tops_;
    std::vector<uint32_t> climbed_;
    std::vector<Held<Place>> found_;
    std::vector<Use> uses_;
    std::vector<Path> paths_;             // Of those.
    std::vector<PathTree::File> wanted_;  // One for each path.
    std::vector<NodeId> nodes_;           // Of the extent at hand.
    std::vector<NodeId> live_nodes_;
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

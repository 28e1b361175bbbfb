// The directories of many subvolumes at once. An entry is kept once, with the set that has it.
//
// A file is its inode number and generation, so one that was renamed is still the same file.
#pragma once

#include "base/set_table.h"
#include "btrfs/view/inodes.h"

#include <unordered_map>

namespace backlog::btrfs {

class Directories {
public:
    struct Entry {
        uint64_t inode;
        Bytes name;
        SetId holders;
        SetId latest;    // Those among them in which their branch last has the file.
        SetId versions;  // All that have the file, under any name.
        bool may_be_directory;
    };

    enum class Naming {
        as_it_was,  // Each holder has its own names.
        latest      // All of a branch have a file under the names that it had there last.
    };

    // Is offered each entry, in order of inode, with all that may have it under Naming::latest.
    // walk() will not meet those that it takes.
    using Taker = std::function<bool(uint64_t directory, const Entry& entry, SetId holders)>;

    // The names go into `text`, and stay there.
    Directories(const Volume& volume, const Families& families, const Partition& branches,
                SpanView holders, SpanSets& sets, std::pmr::memory_resource& text,
                Taker taker = nullptr);

    [[nodiscard]] const std::vector<Held<SmallFile>>& small_files() const { return small_files_; }

    // Goes down from the top directory of `holders`, whose state is `top`. Calls visit(state,
    // entry, holders), and enters a directory if that returns a state for it.
    template <typename State, typename Visit>
    void walk(SetId holders, Naming naming, State top, Visit&& visit) {
        struct Pending {
            uint64_t directory;
            SetId holders;
            State state;
        };
        std::unordered_map<const Entry*, SetId> entered;  // A damaged volume may have a cycle.
        for (std::vector<Pending> stack{{top_directory, holders, top}}; !stack.empty();) {
            const Pending at = stack.back();
            stack.pop_back();
            reporter_.progress("naming files", entered.size(), 0);
            entries_.search(at.directory, sets_.spans(at.holders), [&](const Entry& entry) {
                SetId held = holders_of(entry, at.holders, naming);
                const std::optional<State> inner =
                    held != empty_set ? visit(at.state, entry, held) : std::nullopt;
                if (inner && entry.may_be_directory) {
                    SetId& before = entered[&entry];
                    held = sets_.subtract(held, before);
                    before = sets_.unite(before, held);
                    if (held != empty_set) {
                        stack.push_back({entry.inode, held, *inner});
                    }
                }
            });
        }
    }

    // Those among the holders of its directory that have the entry.
    SetId holders_of(const Entry& entry, SetId directory, Naming naming);

private:
    void add(const InodeItems& items);
    void add_version(std::span<const Held<Name>> names, SetId holders, bool may_be_directory);
    SetId latest_of(SetId holders);

    const Reporter& reporter_;
    Subvolumes subvolumes_;
    const Partition& branches_;
    SpanSets& sets_;
    std::pmr::memory_resource& text_;
    Taker taker_;
    SetTable<Entry> entries_;  // By directory.
    std::vector<Held<SmallFile>> small_files_;
    std::unordered_map<SetId, SetId> latest_;
    std::unordered_map<SetId, SetId> widened_;
};

}  // namespace backlog::btrfs

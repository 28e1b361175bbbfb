// Most files have one name in all their holders, and cost no algebra on sets.
#include "btrfs/view/directories.h"

#include <map>

namespace backlog::btrfs {

Directories::Directories(const Volume& volume, const Families& families, const Partition& branches,
                         SpanView holders, SpanSets& sets, std::pmr::memory_resource& text,
                         Taker taker)
    : reporter_(volume.reporter()),
      subvolumes_(volume.subvolumes()),
      branches_(branches),
      sets_(sets),
      text_(text),
      taker_(std::move(taker)) {
    sweep_inodes(volume, families, sets, {holders}, [&](const InodeItems& items) { add(items); });
    entries_.seal();
}

void Directories::add(const InodeItems& items) {
    std::ranges::copy(items.small_files, std::back_inserter(small_files_));
    if (items.number == top_directory) {
        return;
    }
    if (items.versions.empty()) {
        // With no generation, a file that was renamed cannot be told from a number that was reused.
        for (const Held<Name>& name : items.names) {
            add_version({&name, 1}, name.holders, true);
        }
        return;
    }
    const auto is_directory = [](const Inode& inode) {
        return inode.kind == Inode::Kind::directory;
    };
    if (items.versions.size() == 1) {
        add_version(items.names, items.versions[0].holders, is_directory(items.versions[0].item));
        return;
    }
    SetTable<Held<Name>> names;
    for (const Held<Name>& name : items.names) {
        names.add(0, sets_.spans(name.holders), name);
    }
    names.seal();
    for (const Held<Inode>& version : items.versions) {
        std::vector<Held<Name>> own;
        names.search(0, sets_.spans(version.holders), [&](const Held<Name>& name) {
            if (const SetId both = sets_.intersect(name.holders, version.holders);
                both != empty_set) {
                own.push_back({name.item, both});
            }
        });
        add_version(own, version.holders, is_directory(version.item));
    }
}

void Directories::add_version(std::span<const Held<Name>> names, SetId holders,
                              bool may_be_directory) {
    std::optional<SetId> latest;
    if (std::ranges::any_of(names, [&](const auto& name) { return name.holders != holders; })) {
        std::vector<SetId> named(names.size());
        std::ranges::transform(names, named.begin(), &Held<Name>::holders);
        latest = latest_of(sets_.unite(named));
    }
    for (const auto& [name, named] : names) {
        const Entry entry{name.inode, copy_into(text_, name.text),
                          named,      latest ? sets_.intersect(named, *latest) : named,
                          holders,    may_be_directory};
        if (!taker_ ||
            !taker_(name.parent, entry, holders_of(entry, entry.latest, Naming::latest))) {
            entries_.add(name.parent, sets_.spans(named), entry);
        }
    }
}

SetId Directories::latest_of(SetId holders) {
    const auto [known, is_new] = latest_.try_emplace(holders);
    if (is_new) {
        const auto order = [&](uint32_t holder) {
            return std::tuple(branches_[holder] == holder, age_of(subvolumes_[holder]));
        };
        std::map<uint32_t, uint32_t> by_leader;
        branches_.for_each_run(sets_.spans(holders), [&](uint32_t leader, backlog_holder_span run) {
            uint32_t& last = by_leader.try_emplace(leader, run.first).first->second;
            for (uint32_t holder = run.first; holder < run.end; ++holder) {
                last = std::ranges::max(last, holder, {}, order);
            }
        });
        Spans spans;
        for (const auto& [leader, holder] : by_leader) {
            spans.push_back({holder, holder + 1});
        }
        normalise(spans);
        known->second = sets_.intern(spans);
    }
    return known->second;
}

SetId Directories::holders_of(const Entry& entry, SetId directory, Naming naming) {
    const SetId inside =
        sets_.intersect(naming == Naming::latest ? entry.latest : entry.holders, directory);
    if (naming != Naming::latest || entry.latest == entry.versions || inside == empty_set) {
        return inside;
    }
    const auto [known, is_new] = widened_.try_emplace(inside);
    if (is_new) {
        known->second = sets_.intern(branches_.widen(sets_.spans(inside)));
    }
    return sets_.intersect(entry.versions, known->second);
}

}  // namespace backlog::btrfs

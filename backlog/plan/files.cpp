// Space by inode across all holders, and the parts of it that are pinned but unreadable.
#include "base/arguments.h"
#include "base/ranges.h"
#include "plan/survey.h"

#include <map>
#include <unordered_map>

namespace backlog::plan {
namespace {

struct Files : backlog_files {
    SpanSets sets;
    std::vector<backlog_file_space> rows;
};

// Splits sets of holders by family, each set once.
class Families {
public:
    struct Part {
        uint32_t family;
        SetId holders;
    };

    Families(const uint32_t* families, size_t holder_count, SpanSets& sets)
        : sets_(sets), family_(holder_count), alike_until_(holder_count) {
        if (families != nullptr) {
            family_.assign(families, families + holder_count);
        }
        for (auto holder = static_cast<uint32_t>(holder_count); holder-- > 0;) {
            const bool alike = holder + 1 < holder_count && family_[holder + 1] == family_[holder];
            alike_until_[holder] = alike ? alike_until_[holder + 1] : holder + 1;
        }
    }

    // Valid until the next call.
    std::span<const Part> split(SetId set) {
        const auto all = sets_.spans(set);
        if (all.back().end <= alike_until_[all.front().first]) {
            whole_ = {family_[all.front().first], set};
            return {&whole_, 1};
        }
        if (set >= parts_.size()) {
            parts_.resize(set + size_t{1});
        }
        if (parts_[set].empty()) {
            std::map<uint32_t, Spans> by_family;
            for (const backlog_holder_span span : all) {
                for (uint32_t first = span.first; first < span.end; first = alike_until_[first]) {
                    by_family[family_[first]].push_back(
                        {first, std::min(span.end, alike_until_[first])});
                }
            }
            for (const auto& [family, spans] : by_family) {
                parts_[set].push_back({family, sets_.intern(spans)});
            }
        }
        return parts_[set];
    }

private:
    SpanSets& sets_;
    std::vector<uint32_t> family_;
    std::vector<uint32_t> alike_until_;
    std::vector<std::vector<Part>> parts_;
    Part whole_{};
};

class Tally {
public:
    Tally(backlog_index* index, const backlog_scope* scope, Files& files)
        : files_(files),
          survey_(index, scope, files.sets),
          families_(scope == nullptr ? nullptr : scope->families, survey_.holder_count(),
                    files.sets) {}

    void run(bool only_pinning) {
        survey_.run([&](const HeldExtent& extent) {
            if (!extent.is_metadata()) {
                const uint64_t pinned = pinned_length(extent);
                if (pinned > 0 || !only_pinning) {
                    count(extent, pinned);
                }
            }
        });
        for (size_t row = 0; row < holders_.size(); ++row) {
            files_.rows[row].holders = files_.sets.view(holders_[row]);
        }
    }

private:
    using Key = std::pair<uint64_t, uint32_t>;
    struct HashKey {
        size_t operator()(const Key& key) const { return key.first + (size_t{key.second} << 40U); }
    };

    uint64_t pinned_length(const HeldExtent& extent) {
        windows_.clear();
        for (const Use& use : extent.uses) {
            if (use.used >= extent.range.length) {
                return 0;
            }
            windows_.push_back({use.skip, use.used});
        }
        return extent.range.length - std::min(extent.range.length, coalesce(windows_));
    }

    size_t row_of(uint64_t inode, uint32_t family) {
        const auto [entry, is_new] = row_by_key_.try_emplace({inode, family}, files_.rows.size());
        if (is_new) {
            files_.rows.push_back({.inode = inode, .family = family});
            holders_.push_back(empty_set);
        }
        return entry->second;
    }

    void count(const HeldExtent& extent, uint64_t pinned) {
        owners_.clear();
        survey_.for_each_inode(extent.uses, [&](uint64_t inode, SetId holders) {
            for (const auto part : families_.split(holders)) {
                const size_t row = row_of(inode, part.family);
                holders_[row] = files_.sets.unite(holders_[row], part.holders);
                owners_.push_back(row);
            }
        });
        const uint64_t length = extent.range.length;
        for (size_t turn = 0; turn < owners_.size(); ++turn) {
            backlog_file_space& row = files_.rows[owners_[turn]];
            row.size += length;
            row.raw_size += extent.raw_length;
            row.exclusive += owners_.size() == 1 ? length : 0;
            row.share += length / owners_.size() + (turn < length % owners_.size() ? 1 : 0);
            row.pinned += pinned;
        }
        files_.size += length;
        files_.pinned += pinned;
    }

    Files& files_;
    Survey survey_;
    Families families_;
    std::unordered_map<Key, size_t, HashKey> row_by_key_;
    std::vector<SetId> holders_;  // By row.
    std::vector<size_t> owners_;
    std::vector<backlog_range> windows_;
};

backlog_status measure(backlog_index* index, const backlog_scope* scope, bool only_pinning,
                       backlog_files** result) {
    return guard([&] {
        required(result, "files");
        auto files = std::make_unique<Files>();
        Tally(index, scope, *files).run(only_pinning);
        std::ranges::sort(files->rows, {}, [&](const backlog_file_space& row) {
            return std::tuple(~(only_pinning ? row.pinned : row.size), row.family, row.inode);
        });
        files->files = files->rows.data();
        files->count = files->rows.size();
        *result = files.release();
    });
}

}  // namespace
}  // namespace backlog::plan

backlog_status backlog_measure_files(backlog_index* index, const backlog_scope* scope,
                                     backlog_files** files) {
    return backlog::plan::measure(index, scope, false, files);
}

backlog_status backlog_measure_pinned(backlog_index* index, const backlog_scope* scope,
                                      backlog_files** files) {
    return backlog::plan::measure(index, scope, true, files);
}

void backlog_files_free(backlog_files* files) {
    delete static_cast<backlog::plan::Files*>(files);
}

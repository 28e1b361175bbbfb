// A row for each owner and one for the totals. A table folds the snapshots that fare alike, and the
// files that are left for one reason, and leaves out those that are contiguous already.
#include "commands/rows/defrag_rows.h"

#include <fmt/core.h>
#include <backlog/btrfs.hpp>
#include <backlog/plan.hpp>

#include <algorithm>
#include <map>

#include "commands/common/output.h"
#include "commands/rows/costs.h"
#include "commands/rows/folding.h"
#include "support/numbers.h"

namespace backlog::commands {
namespace {

using File = backlog_btrfs_defrag_file;

bool gets_worse(const File& file) {
    return file.fragments_after > file.fragments_before;
}

// How many files the rows stand for that pass the test.
template <typename Test>
uint64_t count_owners(const backlog_btrfs_defrag& plan, Test test) {
    uint64_t count = 0;
    for (const File& file : std::span(plan.files, plan.file_count)) {
        count += test(file) ? std::max(file.holders.count, 1U) : 0;
    }
    return count;
}

std::string state_with_reason(const File& file) {
    return describe_state(file.state, file.reason) +
           (file.reason == nullptr && gets_worse(file) ? ", and worse" : "");
}

// Within its subvolume, or as it was named if the index does not have it.
std::string path_of(backlog_btrfs* volume, const File& file) {
    std::string path = file.named_path != nullptr ? file.named_path : "";
    if (file.file.inode != 0) {
        const backlog_holder_span span{file.file.holder, file.file.holder + 1};
        for_each_path(volume, file.file.inode, {&span, 1}, 0,
                      [&](Spans, const char* found) { path = found != nullptr ? found : path; });
    }
    return path;
}

void write_owners(backlog_btrfs* volume, const File& file, Rows<rows::Defrag>& out) {
    const bool is_gone = file.state == BACKLOG_BTRFS_DEFRAG_GONE;
    rows::Defrag row{.kind = "file",
                     .subvolume = nullptr,
                     .subvolume_path = nullptr,
                     .inode = nullptr,
                     .path = file.named_path,
                     .named = file.named_path != nullptr,
                     .fragments_before = nullptr,
                     .fragments_after = nullptr,
                     .repointed = is_gone ? nullptr : Value(file.repointed_bytes),
                     .state = state_name(file.state),
                     .reason = file.reason};
    if (file.file.inode == 0) {
        return out.write(row);
    }
    row.inode = file.file.inode;
    row.fragments_before = file.fragments_before;
    row.fragments_after = is_gone ? nullptr : Value(file.fragments_after);
    const auto write = [&](Spans same, const char* path) {
        row.path = path != nullptr ? path : file.named_path;
        for (const backlog_holder_span span : same) {
            for (uint32_t holder = span.first; holder < span.end; ++holder) {
                const backlog_btrfs_subvolume& subvolume =
                    *backlog_btrfs_subvolume_of(volume, holder);
                row.subvolume = subvolume.id;
                row.subvolume_path = subvolume.path;
                out.write(row);
            }
        }
    };
    for_each_path(volume, file.file.inode, spans(file.holders), 0, write);
}

void print_for_machines(backlog_btrfs* volume, const backlog_btrfs_defrag& plan, Format format) {
    Rows<rows::Defrag> out(format);
    uint64_t before = 0;
    uint64_t after = 0;
    for (const File& file : std::span(plan.files, plan.file_count)) {
        write_owners(volume, file, out);
        before += file.fragments_before * file.holders.count;
        after += file.fragments_after * file.holders.count;
    }
    out.write({.kind = "total",
               .fragments_before = before,
               .fragments_after = after,
               .written = plan.written_bytes,
               .data_change = static_cast<int64_t>(plan.written_bytes - plan.freed_bytes),
               .metadata_change = plan.metadata_bytes,
               .peak = plan.peak_bytes,
               .resent = plan.resent_bytes,
               .fits = plan.shortage == nullptr,
               .worse = count_owners(plan, gets_worse),
               .budget = plan.budget_bytes,
               .growth = plan.growth_bytes});
    out.finish();
}

struct Fold {
    const File* first = nullptr;
    std::vector<backlog_holder_span> holders;
    size_t further_files = 0;
};

// Those that are left come last, each fold under the name of its worst file.
std::vector<Fold> fold_files(const backlog_btrfs_defrag& plan) {
    std::vector<Fold> folds;
    std::map<std::tuple<uint64_t, uint64_t, uint64_t, std::string_view>, size_t> alike;
    for (const File& file : std::span(plan.files, plan.file_count)) {
        const bool is_left = file.state == BACKLOG_BTRFS_DEFRAG_LEFT;
        const std::string_view reason = file.reason != nullptr ? file.reason : "";
        size_t place = folds.size();
        if (is_left && file.fragments_before <= 1) {
            continue;
        }
        if (is_left) {
            place = alike.try_emplace({0, 0, 0, reason}, place).first->second;
        } else if (file.named_path == nullptr) {
            const std::tuple key(file.file.inode, file.fragments_before, file.fragments_after,
                                 reason);
            place = alike.try_emplace(key, place).first->second;
        }
        Fold& fold = place < folds.size() ? folds[place] : folds.emplace_back(Fold{&file});
        if (is_left && fold.first != &file) {
            ++fold.further_files;
        } else {
            std::ranges::copy(spans(file.holders), std::back_inserter(fold.holders));
        }
    }
    std::ranges::stable_sort(
        folds, {}, [](const Fold& fold) { return fold.first->state == BACKLOG_BTRFS_DEFRAG_LEFT; });
    return folds;
}

void print_table(backlog_btrfs* volume, const backlog_btrfs_defrag& plan) {
    std::vector<Fold> folds = fold_files(plan);
    if (folds.empty()) {
        return;
    }
    const SubvolumeFolder folder(volume);
    const auto table = open_table({{"subvolume", Type::name},
                                   {"path", Type::name},
                                   {"fragments"},
                                   {"after"},
                                   {"state", Type::text}});
    for (auto& [file, holders, further] : folds) {
        std::ranges::sort(holders, {}, &backlog_holder_span::first);
        const bool known = file->file.inode != 0;
        table->row(
            {known ? folder.describe(holders) : "",
             path_of(volume, *file) + (further > 0 ? " and " + counted(further, "more file") : ""),
             known ? Value(file->fragments_before) : Value(),
             known && file->state != BACKLOG_BTRFS_DEFRAG_GONE ? Value(file->fragments_after)
                                                               : Value(),
             state_with_reason(*file)});
    }
    table->finish();
}

std::string totals(const backlog_btrfs_defrag& plan, bool applied) {
    using support::human_size;
    if (applied) {
        return describe_cost(plan.written_bytes, plan.freed_bytes, plan.metadata_bytes);
    }
    std::string data = "stays the same";
    if (plan.written_bytes > plan.freed_bytes) {
        data = "grows by at most " + human_size(plan.written_bytes - plan.freed_bytes);
    } else if (plan.written_bytes < plan.freed_bytes) {
        data = "shrinks by " + human_size(plan.freed_bytes - plan.written_bytes);
    }
    const std::string budget =
        plan.growth_bytes <= 0 ? ""
                               : fmt::format(" That takes {} of the budget.",
                                             human_size(static_cast<uint64_t>(plan.growth_bytes)));
    return fmt::format(
        "The plan writes {}, and needs {} free meanwhile. Data {}, and metadata {}.{}",
        human_size(plan.written_bytes), human_size(plan.peak_bytes), data,
        describe_estimate(plan.metadata_bytes), budget);
}

}  // namespace

void warn_of_worse(backlog_btrfs* volume, const backlog_btrfs_defrag& plan) {
    const uint64_t count = count_owners(plan, gets_worse);
    if (count == 0) {
        return;
    }
    const File& worst =
        *std::ranges::max_element(std::span(plan.files, plan.file_count), {}, [](const File& file) {
            return gets_worse(file) ? file.fragments_after - file.fragments_before : 0;
        });
    notice(
        fmt::format("this leaves {} in more fragments than now; the worst hit is {} in {}, "
                    "which goes from {} to {}",
                    counted(count, "file"), path_of(volume, worst),
                    subvolume_name(*backlog_btrfs_subvolume_of(volume, worst.file.holder)),
                    worst.fragments_before, worst.fragments_after));
}

size_t print_defrag(backlog_btrfs* volume, const backlog_btrfs_defrag& plan, Format format,
                    bool applied) {
    const size_t skipped = count_owners(
        plan, [](const File& file) { return file.state == BACKLOG_BTRFS_DEFRAG_SKIPPED; });
    std::string sentences;
    if (format != Format::table) {
        print_for_machines(volume, plan, format);
    } else {
        print_table(volume, plan);
        const uint64_t contiguous = count_owners(plan, [](const File& file) {
            return file.state == BACKLOG_BTRFS_DEFRAG_LEFT && file.fragments_before <= 1;
        });
        if (contiguous > 0) {
            sentences = fmt::format("Contiguous already: {}. ", counted(contiguous, "file"));
        }
        const uint64_t held_back =
            count_owners(plan, [](const File& file) { return file.over_budget != 0; });
        if (held_back > 0) {
            sentences +=
                fmt::format("The budget of {} holds back {}; --budget raises it. ",
                            support::human_size(plan.budget_bytes), counted(held_back, "file"));
        }
        if (plan.written_bytes == 0) {
            if (applied && skipped + held_back > 0) {
                sentences += "Nothing was written. ";
            } else if (held_back == 0) {
                sentences += "There is nothing to do. ";
            }
        } else {
            sentences += totals(plan, applied) + " ";
            sentences += applied || plan.shortage != nullptr ? "" : "--apply carries it out. ";
        }
    }
    if (skipped > 0) {
        sentences += fmt::format("{} could not be handled. ", counted(skipped, "file"));
    }
    if (!sentences.empty()) {
        sentences.pop_back();
        remark(format, sentences);
    }
    return skipped;
}

}  // namespace backlog::commands

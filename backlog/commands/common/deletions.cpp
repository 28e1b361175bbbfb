// Nothing here runs a command: the user reads each one first.
#include "commands/common/deletions.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <set>
#include <sstream>

#include "commands/common/output.h"
#include "commands/rows/folding.h"
#include "support/numbers.h"
#include "support/text.h"

namespace backlog::commands {
namespace {

struct Reason {
    uint32_t flag;
    std::string_view phrase;
    std::string_view remedy;
};

constexpr std::array<Reason, 14> spared_reasons{{
    {BACKLOG_BTRFS_SPARED_WRITABLE, "writable",
     " A rollback leaves the old system so. It may hold the only copy of something: look through "
     "it before you delete it with its manager."},
    {BACKLOG_BTRFS_SPARED_ORIGINAL, "not a snapshot"},
    {BACKLOG_BTRFS_SPARED_DEFAULT, "the default subvolume"},
    {BACKLOG_BTRFS_SPARED_MOUNTED, "mounted"},
    {BACKLOG_BTRFS_SPARED_RECEIVED, "the newest received",
     " The next incremental backup builds on it."},
    {BACKLOG_BTRFS_SPARED_PARENT, "has subvolumes in it"},
    {BACKLOG_BTRFS_SPARED_CONTAINERS, "a container's", " Delete it with the program that made it."},
    {BACKLOG_BTRFS_SPARED_KEPT, "kept by --keep"},
    {BACKLOG_BTRFS_SPARED_LAST, "kept by --keep-last"},
    {BACKLOG_BTRFS_SPARED_RECENT, "newer than --older-than"},
    {BACKLOG_BTRFS_SPARED_IMPORTANT, "important", " --allow important lifts this."},
    {BACKLOG_BTRFS_SPARED_NEWEST, "the newest",
     " The next incremental backup may build on it, or if it is not sent yet, on an older one "
     "that you should --keep. --allow newest lifts this."},
    {BACKLOG_BTRFS_SPARED_COMPANION, "deleted only with a spared one"},
    {BACKLOG_BTRFS_SPARED_ELSEWHERE, "outside --of"},
}};

constexpr std::array rule_options{
    Option{"--of", "SUBVOLUME",
           "Propose only its snapshots, or those in a directory. May be repeated.", true},
    Option{"--keep", "PATTERN",
           "Spare the snapshots whose id, path or any part of the path matches, as in '*weekly*'. "
           "May be repeated.",
           true},
    Option{"--keep-last", "N", "Spare the newest N snapshots of each source in each directory."},
    Option{"--older-than", "AGE",
           "Propose only snapshots that are this old, such as 30d, 6months or 2026-01-31."},
    Option{"--allow", "LIST", "Do not spare these: newest, important, or newest,important.", true},
    Option{
        "--order", "fewest|oldest",
        "fewest (the default) proposes as few snapshots as will do, and among equals the oldest. "
        "oldest takes them in turn."},
};

uint32_t parse_allowed(std::string list) {
    std::ranges::replace_if(
        list, [](char letter) { return letter == ',' || letter == ';'; }, ' ');
    uint32_t flags = 0;
    std::istringstream words(support::lower_case(list));
    for (std::string word; words >> word;) {
        if (word != "newest" && word != "important") {
            refuse(fmt::format("--allow takes newest and important, not {}",
                               support::in_quotes(word)));
        }
        flags |= word == "newest" ? BACKLOG_BTRFS_SPARED_NEWEST : BACKLOG_BTRFS_SPARED_IMPORTANT;
    }
    return flags;
}

// Not every command declares every rule.
bool is_given(const Arguments& arguments, std::string_view option) {
    return arguments.options.contains(option) && arguments.has(option);
}

}  // namespace

std::string_view why_spared(uint32_t reasons) {
    return std::ranges::find_if(spared_reasons,
                                [&](const Reason& each) { return (reasons & each.flag) != 0; })
        ->phrase;
}

std::vector<Option> Rules::after(std::vector<Option> own) {
    own.insert(own.end(), rule_options.begin(), rule_options.end());
    return own;
}

std::vector<Option> Rules::unordered_after(std::vector<Option> own) {
    own = after(std::move(own));
    std::erase_if(own, [](const Option& option) { return option.name == "--order"; });
    return own;
}

std::string_view Rules::first_given(const Arguments& arguments) {
    const auto* given = std::ranges::find_if(
        rule_options, [&](const Option& each) { return is_given(arguments, each.name); });
    return given != rule_options.end() ? given->name : "";
}

Rules::Rules(const Arguments& arguments)
    : order(is_given(arguments, "--order") && arguments.value("--order") == "oldest"
                ? BACKLOG_ORDER_OLDEST
                : BACKLOG_ORDER_FEWEST),
      of_(c_strings(arguments.values("--of"))),
      keep_(c_strings(arguments.values("--keep"))) {
    for (const std::string& list : arguments.values("--allow")) {
        rules.allowed |= parse_allowed(list);
    }
    rules.of = of_.data();
    rules.of_count = of_.size();
    rules.keep = keep_.data();
    rules.keep_count = keep_.size();
    rules.keep_last = arguments.number("--keep-last").value_or(0);
    rules.created_by = time_of(arguments, "--older-than");
}

Deletions::Deletions(backlog_btrfs* volume, const Rules& rules)
    : volume_(volume),
      list_(planned<backlog_btrfs_candidates, FreeBtrfs>(backlog_btrfs_list_candidates, volume,
                                                         &rules.rules)) {}

Deletions::Fields Deletions::as_fields(std::span<const uint32_t> holders) const {
    Fields fields;
    bool are_known = true;
    for (const uint32_t holder : holders) {
        fields.ids += fmt::format("{}{}", fields.ids.empty() ? "" : " ",
                                  backlog_btrfs_subvolume_of(volume_, holder)->id);
        const char* command = fate(holder).command;
        are_known = are_known && command != nullptr;
        if (are_known && !fields.command.ends_with(command)) {
            fields.command += fmt::format("{}{}", fields.command.empty() ? "" : " && ", command);
        }
    }
    return {fields.ids, are_known ? fields.command : ""};
}

void Deletions::print_commands(Format format, std::span<const uint32_t> holders) const {
    std::set<std::string_view> printed;
    std::set<std::string_view> doubts;
    for (const uint32_t holder : holders) {
        if (fate(holder).command == nullptr) {
            doubts.insert(fate(holder).doubt);
        } else if (format == Format::table && printed.insert(fate(holder).command).second) {
            if (printed.size() == 1) {
                start_paragraph();
            }
            print_line(support::pasteable(fate(holder).command));
        }
    }
    for (const std::string_view doubt : doubts) {
        remark(format, fmt::format("{}: {}.",
                                   printed.empty() ? "No command is given" : "Some have no command",
                                   doubt));
    }
}

void Deletions::remark_on_spared(Format format, const backlog_space& space) const {
    std::vector<uint32_t> offered;
    std::map<uint32_t, std::vector<uint32_t>> by_flag;
    for (const backlog_btrfs_subvolume* subvolume : subvolumes(volume_)) {
        const uint32_t spared = fate(subvolume->holder).spared;
        if (spared == 0) {
            offered.push_back(subvolume->holder);
        } else if ((is_snapshot(*subvolume) || (spared & BACKLOG_BTRFS_SPARED_SET_ASIDE) != 0) &&
                   (spared & BACKLOG_BTRFS_SPARED_ELSEWHERE) == 0 &&
                   total_of(space.usage[subvolume->holder].referenced) > 0) {
            by_flag[spared & -spared].push_back(subvolume->holder);
        }
    }
    const uint64_t most = total_of(freed_by(space, offered));
    const SubvolumeFolder folder(volume_);
    for (auto& [flag, holders] : by_flag) {
        std::vector<backlog_holder_span> named;
        for (const uint32_t holder : holders) {
            named.push_back({holder, holder + 1});
        }
        holders.insert(holders.end(), offered.begin(), offered.end());
        const Reason& reason = *std::ranges::find(spared_reasons, flag, &Reason::flag);
        remark(format, fmt::format("Spared ({}): {}, which would free up to {} more.{}",
                                   reason.phrase, folder.describe(named),
                                   support::human_size(total_of(freed_by(space, holders)) - most),
                                   reason.remedy));
    }
}

}  // namespace backlog::commands

// `sharing`: the size of some files, how much is theirs alone, and who holds the rest.
#include <algorithm>
#include <map>

#include "commands/common/source.h"
#include "commands/common/space.h"
#include "commands/rows/folding.h"

namespace backlog::commands {
namespace {

// Subvolumes that each hold the same amount of the extents.
struct Tier {
    uint64_t shared;
    std::vector<backlog_holder_span> holders;
};

// Largest first. The files' own subvolumes are left out: they hold them, and share nothing by it.
std::vector<Tier> tiers_of(const backlog_sharing& sharing) {
    const backlog_space& space = *sharing.space;
    std::vector<bool> own(space.holder_count);
    for (const backlog_holder_span span : spans(sharing.owners)) {
        std::fill(own.begin() + span.first, own.begin() + span.end, true);
    }
    std::map<uint64_t, std::vector<backlog_holder_span>, std::greater<>> by_amount;
    for (uint32_t holder = 0; holder < space.holder_count; ++holder) {
        if (const uint64_t held = space.usage[holder].referenced.data; held > 0 && !own[holder]) {
            by_amount[held].push_back({holder, holder + 1});
        }
    }
    std::vector<Tier> tiers;
    tiers.reserve(by_amount.size());
    for (auto& [shared, holders] : by_amount) {
        tiers.push_back({shared, std::move(holders)});
    }
    return tiers;
}

rows::Sharing totals_of(const backlog_sharing& sharing, Value kind) {
    return {.kind = kind,
            .size = sharing.size,
            .exclusive = sharing.exclusive,
            .shared = sharing.size - sharing.exclusive,
            .compressed = sharing.compressed,
            .preallocated = sharing.preallocated,
            .mapped = sharing.mapped,
            .raw_size = sharing.raw_size,
            .raw_exclusive = sharing.raw_exclusive,
            .files = sharing.file_count};
}

void write_compression(const backlog_btrfs_compression& compression, Rows<rows::Sharing>& out) {
    constexpr std::array algorithms{"none", "zlib", "lzo", "zstd", "prealloc"};
    for (size_t at = 0; at < algorithms.size() && compression.known != 0; ++at) {
        const auto& [size, uncompressed, referenced] = compression.by_algorithm[at];
        if (size > 0 || referenced > 0) {
            out.write({.kind = "compression",
                       .size = size,
                       .algorithm = algorithms.at(at),
                       .uncompressed = uncompressed,
                       .referenced = referenced});
        }
    }
}

void tabulate(backlog_btrfs* volume, std::span<const Tier> tiers,
              std::span<const backlog_sharer> sharers) {
    const SubvolumeFolder folder(volume);
    auto table = open_table({{"shared", Type::size}, {"with_each_of", Type::name}});
    for (const Tier& tier : tiers) {
        table->row({tier.shared, folder.describe(tier.holders)});
    }
    table->finish();
    table = open_table({{"shared", Type::size}, {"with_file", Type::name}, {"in", Type::name}});
    for (const backlog_sharer& sharer : sharers) {
        for_each_path(volume, sharer.inode, spans(sharer.holders), 0,
                      [&](Spans agreeing, const char* path) {
                          table->row({sharer.size, path != nullptr ? path : "(unlinked)",
                                      folder.describe(agreeing)});
                      });
    }
    table->finish();
}

void list(backlog_btrfs* volume, Rows<rows::Sharing>& out, std::span<const Tier> tiers,
          std::span<const backlog_sharer> sharers) {
    const auto write_each = [&](const char* kind, Spans holders, Value inode, Value path,
                                uint64_t shared) {
        for_each_subvolume(volume, holders, [&](const backlog_btrfs_subvolume& subvolume) {
            out.write({.kind = kind,
                       .subvolume = subvolume.id,
                       .subvolume_path = subvolume.path,
                       .inode = inode,
                       .path = path,
                       .shared = shared});
        });
    };
    for (const Tier& tier : tiers) {
        write_each("subvolume", tier.holders, {}, {}, tier.shared);
    }
    for (const backlog_sharer& sharer : sharers) {
        for_each_path(volume, sharer.inode, spans(sharer.holders), 0,
                      [&](Spans agreeing, const char* path) {
                          write_each("file", agreeing, sharer.inode, path, sharer.size);
                      });
    }
    out.finish();
}

Exit run_sharing(const Arguments& arguments) {
    Limit limit(arguments);
    const Source source(arguments);
    std::vector<std::string> paths = source.paths(arguments);
    if (paths.empty()) {
        if (source.summary().source != BACKLOG_BTRFS_SOURCE_MOUNTED) {
            refuse("PATH is missing: name files or directories of the volume");
        }
        paths = {arguments.source};
    }
    backlog_btrfs_compression compression{};
    const auto sharing = measure_paths(
        source.volume(), paths, arguments.has("--one-subvolume") ? BACKLOG_BTRFS_ONE_SUBVOLUME : 0,
        &compression);
    const std::vector<Tier> every_tier = tiers_of(*sharing);
    const auto tiers = limit.of(every_tier.data(), every_tier.size());
    const auto sharers = limit.of(sharing->sharers, sharing->sharer_count);
    Rows<rows::Sharing> out(arguments.format(),
                            {{"algorithm", "size", "uncompressed", "referenced"}});
    if (arguments.format() == Format::table) {
        print_single(Format::table, totals_of(*sharing, {}));
        write_compression(compression, out);
        out.finish();
        tabulate(source.volume(), tiers, sharers);
    } else {
        out.write(totals_of(*sharing, "total"));
        write_compression(compression, out);
        list(source.volume(), out, tiers, sharers);
    }
    limit.remark_on_rest();
    return Exit::done;
}

}  // namespace

Command sharing_command() {
    return {
        .name = "sharing",
        .operands = "[PATH...]",
        .summary = "Show how much of some files is theirs alone, and who holds the rest",
        .description =
            "Measures the files at or under the paths as one group, those of the subvolumes there "
            "too. SIZE is their extents on "
            "disk, each once and whole. EXCLUSIVE is what deleting them would free, and SHARED "
            "the rest. MAPPED is their length without holes. The figures for each algorithm are "
            "those of compsize.\n\n"
            "A PATH is in a mount of the volume, or counts from its top level. The default is "
            "SOURCE itself.",
        .options = {{.name = "--one-subvolume",
                     .help = "Leave out the subvolumes under each PATH.",
                     .letter = "-x"},
                    limit_option},
        .examples = {{"See what deleting a directory would free", "/home /home/machines"},
                     {"Ask about a file in an image", "backup.img home/report.pdf"}},
        .forms = {{&rows::Sharing::schema}},
        .run = run_sharing,
    };
}

}  // namespace backlog::commands

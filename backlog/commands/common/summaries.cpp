#include "commands/common/summaries.h"

namespace backlog::commands {

Summary::Summary(const Source& source) : index_(stats(source.index())) {
    if (source.is_btrfs()) {
        volume_ = source.summary();
        uuid_ = uuid_text(volume_.uuid);
        row = {.uuid = uuid_,
               .label = volume_.label,
               .database = volume_.database,
               .generation = volume_.generation,
               .subvolumes = volume_.subvolumes,
               .tree_blocks = volume_.tree_blocks,
               .catalog_bytes = volume_.catalog_bytes};
    }
    row.index_bytes = index_.index_bytes;
}

void Summary::add_refresh() {
    if ((volume_.conditions & BACKLOG_BTRFS_CONDITION_KERNEL_FED) != 0) {
        row.runs_imported = volume_.runs_imported;
        row.seeded = volume_.seeded != 0;
    }
    row.rebuilt = volume_.rebuilt != 0;
    row.subvolumes_indexed = volume_.subvolumes_indexed;
    row.subvolumes_dropped = volume_.subvolumes_dropped;
    row.blocks_read = volume_.blocks_read;
    row.references_added = volume_.references_added;
    row.references_removed = volume_.references_removed;
    row.passes = volume_.passes;
    row.compacted = volume_.compacted != 0;
}

void Summary::add_records() {
    row.format_version = index_.format_version;
    row.checkpoints = index_.checkpoints;
    row.commits = index_.commits;
    row.heads = index_.heads;
    row.snapshots = index_.snapshots;
    row.zombies = index_.zombies;
    row.partitions = index_.partitions;
    row.young_runs = index_.young_runs;
    row.from_records = index_.from_records;
    row.to_records = index_.to_records;
    row.combined_records = index_.combined_records;
    row.deletion_ranges = index_.deletion_ranges;
}

}  // namespace backlog::commands

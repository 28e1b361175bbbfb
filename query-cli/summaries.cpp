// Names the fields of the libraries' summaries. The names are part of the command line's promise.
#include "query-cli/summaries.h"

namespace backlog::cli {

Summary::Summary(const Source& source) : index_(stats(source.index())) {
    if (source.is_btrfs()) {
        volume_ = source.summary();
        uuid_ = uuid_text(volume_->uuid);
    }
}

Summary& Summary::add(const std::vector<Field>& fields) {
    fields_.insert(fields_.end(), fields.begin(), fields.end());
    return *this;
}

Summary& Summary::add_volume() {
    if (!volume_) {
        return *this;
    }
    return add({
        {{"uuid", Type::text}, uuid_},
        {{"label", Type::name}, volume_->label},
        {{"database", Type::name}, volume_->database},
        {{"generation"}, volume_->generation},
        {{"subvolumes"}, volume_->subvolumes},
        {{"tree_blocks"}, volume_->tree_blocks},
    });
}

Summary& Summary::add_refresh() {
    if (!volume_) {
        return *this;
    }
    if ((volume_->conditions & BACKLOG_BTRFS_CONDITION_KERNEL_FED) != 0) {
        add({{{"runs_imported"}, volume_->runs_imported},
             {{"seeded", Type::flag}, volume_->seeded != 0}});
    }
    return add({
        {{"rebuilt", Type::flag}, volume_->rebuilt != 0},
        {{"subvolumes_indexed"}, volume_->subvolumes_indexed},
        {{"subvolumes_dropped"}, volume_->subvolumes_dropped},
        {{"blocks_read"}, volume_->blocks_read},
        {{"references_added"}, volume_->references_added},
        {{"references_removed"}, volume_->references_removed},
        {{"passes"}, volume_->passes},
        {{"compacted", Type::flag}, volume_->compacted != 0},
    });
}

Summary& Summary::add_records() {
    return add({
        {{"format_version"}, index_.format_version},
        {{"checkpoints"}, index_.checkpoints},
        {{"commits"}, index_.commits},
        {{"heads"}, index_.heads},
        {{"snapshots"}, index_.snapshots},
        {{"zombies"}, index_.zombies},
        {{"partitions"}, index_.partitions},
        {{"young_runs"}, index_.young_runs},
        {{"from_records"}, index_.from_records},
        {{"to_records"}, index_.to_records},
        {{"combined_records"}, index_.combined_records},
        {{"deletion_ranges"}, index_.deletion_ranges},
    });
}

Summary& Summary::add_sizes() {
    add({{{"index_bytes", Type::size}, index_.index_bytes}});
    return volume_ ? add({{{"catalog_bytes", Type::size}, volume_->catalog_bytes}}) : *this;
}

uint64_t Summary::total_bytes() const {
    return index_.index_bytes + (volume_ ? volume_->catalog_bytes : 0);
}

}  // namespace backlog::cli

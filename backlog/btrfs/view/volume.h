// What a backlog_btrfs handle is: an open index, and the disk if that is at hand.
#pragma once

#include "btrfs/feed/database.h"
#include "btrfs/feed/verify.h"
#include "btrfs/view/disk_paths.h"
#include "btrfs/view/paths.h"

namespace backlog::btrfs {

struct VolumeOptions {
    uint32_t flags = 0;  // BACKLOG_BTRFS_OPEN_NO_REFRESH and so on.
    const Feed& feed;
    std::string database;  // Empty for the default.
    std::vector<std::string> devices;
    Reporter reporter;
};

class Volume {
public:
    // Finds the devices and the database. Nothing else works before start().
    Volume(const std::string& source, VolumeOptions options);
    Volume(const Volume&) = delete;

    // Refreshes, or only loads, the index, as the options and the source allow.
    void start();
    // Each replaces indexed(), and so all that was borrowed from it. A failure keeps the old one.
    void refresh();
    void compact();
    // See backlog_btrfs_is_current().
    [[nodiscard]] bool is_current();
    // Whether the index was taken as it stood, and the volume is at another commit.
    [[nodiscard]] bool lags_behind() const;
    // What to add to the reasons for having no owner, where they may be out of date.
    [[nodiscard]] std::string caveat(uint32_t reasons) const;

    [[nodiscard]] backlog_btrfs_verification verify(const DifferenceVisitor& visit);

    // Runs `work`. If it finds the index damaged, sees to it that the next refresh rebuilds it.
    void watch(const std::function<void()>& work) const;

    // Throws if the index lacks what was in lost tree blocks. Whatever adds up space or changes the
    // volume would take their extents for unshared or free.
    void require_complete() const;

    [[nodiscard]] const std::string& source_path() const { return source_path_; }
    [[nodiscard]] const OpenIndex& indexed() const { return *indexed_; }
    [[nodiscard]] const Reporter& reporter() const { return options_.reporter; }
    [[nodiscard]] Tree tree(uint32_t holder) const {
        return {*indexed_->catalog, indexed_->by_holder[holder]->root.tree};
    }
    // As Paths::find().
    [[nodiscard]] std::vector<Naming> find_paths(uint64_t inode, SpanView holders, bool all_names);
    [[nodiscard]] const DatabaseDirectory& directory() const { return database_->directory(); }
    // Null for a database that answers alone.
    [[nodiscard]] Disk* disk() { return disk_ ? &*disk_ : nullptr; }
    // Null unless the volume is mounted.
    [[nodiscard]] const Mount* mount() const { return mount_ ? &*mount_ : nullptr; }

    // Whether the index is kept level with the disk, and not just read.
    [[nodiscard]] bool refreshes() const;

    [[nodiscard]] backlog_btrfs_summary summary() const;
    // By holder.
    [[nodiscard]] std::span<const backlog_btrfs_subvolume> subvolumes() const {
        return subvolumes_;
    }

private:
    [[nodiscard]] DatabaseDirectory choose_directory(const std::string& source) const;
    [[nodiscard]] const Uuid* uuid() const { return disk_ ? &disk_->superblock().uuid : nullptr; }
    [[nodiscard]] std::unique_ptr<Database> database_in(DatabaseDirectory directory) const {
        return std::make_unique<Database>(std::move(directory), options_.feed, mount(), reporter());
    }
    [[nodiscard]] uint32_t conditions() const;
    [[nodiscard]] bool commits_first() const;
    void level_with_disk(bool reload);
    void seed_kernel();
    [[nodiscard]] std::unique_ptr<OpenIndex> refreshed();
    [[nodiscard]] std::unique_ptr<OpenIndex> refresh_past_losses();
    void adopt(std::unique_ptr<OpenIndex> indexed);
    void announce_conditions();

    VolumeOptions options_;
    std::string source_path_;
    backlog_btrfs_source source_{};
    std::optional<Mount> mount_;
    std::optional<Disk> disk_;
    std::unique_ptr<Database> database_;
    std::unique_ptr<OpenIndex> indexed_;
    std::optional<Paths> paths_;
    std::optional<DiskPaths> disk_paths_;  // In its place, for an index without tree blocks.
    std::vector<backlog_btrfs_subvolume> subvolumes_;
    RefreshReport report_;
    uint32_t announced_ = 0;  // Conditions that the caller has heard of.
};

}  // namespace backlog::btrfs

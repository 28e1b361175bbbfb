// Keeps a view of one database, and keeps the index level with its volume. Reading takes no
// lock. Writers take turns, and each looks again at what is left to do once its turn has come.
#pragma once

#include "btrfs/feed/trees/update.h"

namespace backlog::btrfs {

class Keeper {
public:
    Keeper(DatabaseDirectory directory, Feed feed, const Reporter& reporter)
        : directory_(std::move(directory)), feed_(feed), reporter_(reporter) {}

    [[nodiscard]] const DatabaseDirectory& directory() const { return directory_; }

    // Each gives a view of the result. With `uuid` they refuse another volume's or feed's database.
    [[nodiscard]] std::unique_ptr<View> load(const Uuid* uuid) const;
    [[nodiscard]] std::unique_ptr<View> compact(const Uuid* uuid) const;
    // Rebuilds an index that is damaged, or is not of this copy of the volume.
    [[nodiscard]] std::unique_ptr<View> refresh(Disk& disk, RefreshReport& report) const;

private:
    [[nodiscard]] std::unique_ptr<View> open_view(const Uuid* uuid) const;
    [[nodiscard]] std::unique_ptr<View> view_if_level(Disk& disk) const;
    [[nodiscard]] std::unique_ptr<View> refresh_locked(Disk& disk, RefreshReport& report) const;
    [[nodiscard]] std::unique_ptr<View> require_view(const Uuid* uuid) const;
    [[nodiscard]] std::unique_ptr<View> change(
        const Uuid* uuid, const std::function<std::unique_ptr<View>()>& work) const;
    void remove_strays(const View* view) const;
    void tidy(const View* view, bool recover_index) const;

    DatabaseDirectory directory_;
    Feed feed_;
    const Reporter& reporter_;
};

// Whether rebuilding the index would mend this error.
[[nodiscard]] bool is_index_damage(const Error& error);

}  // namespace backlog::btrfs

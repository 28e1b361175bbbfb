// Opens an index and its catalog, and makes sure that they belong together.
#include "btrfs/feed/view.h"

#include <fmt/core.h>

namespace backlog::btrfs {
namespace {

void match_holders(View& view, const DatabaseDirectory& directory) {
    view.by_holder.resize(holders(view.index.get()).size());
    bool matched = view.by_holder.size() == view.inventory.subvolumes.size();
    for (const IndexedSubvolume& subvolume : view.inventory.subvolumes) {
        uint32_t id = 0;
        matched = matched &&
                  backlog_find_holder(view.index.get(), subvolume.holder, &id) == BACKLOG_OK &&
                  std::exchange(view.by_holder[id], &subvolume) == nullptr;
    }
    if (!matched) {
        throw Error(BACKLOG_DAMAGED, fmt::format("{} and {} list different subvolumes",
                                                 directory.index_path(), directory.catalog_path()));
    }
}

}  // namespace

std::unique_ptr<View> View::open(const DatabaseDirectory& directory, const Uuid* uuid) {
    backlog_index* index = nullptr;
    const backlog_status status = backlog_open(directory.index_path().c_str(), nullptr, &index);
    if (status == BACKLOG_NOT_FOUND) {
        return nullptr;
    }
    check(status);
    auto view = std::make_unique<View>();
    view->index.reset(index);
    size_t bytes = 0;
    const auto* state = static_cast<const char*>(backlog_host_state(index, &bytes));
    if (bytes == 0) {
        return nullptr;
    }
    view->anchor = Anchor::decode({state, bytes}, directory.path());
    if (uuid != nullptr && view->anchor.uuid != *uuid) {
        throw Error(BACKLOG_INVALID,
                    fmt::format("{} is the database of another file system ({}, not {}); name "
                                "another directory (--db)",
                                directory.path(), uuid_text(view->anchor.uuid), uuid_text(*uuid)));
    }
    view->catalog = std::make_unique<Catalog>(directory.catalog_path(), view->anchor.segments);
    view->inventory = Inventory::decode(view->catalog->record(Space::inventory));
    view->chunks =
        std::make_shared<ChunkMap>(ChunkMap::decode(view->catalog->record(Space::chunks)));
    match_holders(*view, directory);
    return view;
}

}  // namespace backlog::btrfs

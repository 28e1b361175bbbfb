// Space by subvolume, sharing and pinned space. The accounting itself is plan.h's.
#include "btrfs/view/space.h"

#include "btrfs/view/families.h"

namespace backlog::btrfs {
namespace {

// Everything on the volume, with each chunk's copies and parity.
class VolumeScope : public backlog_scope {
public:
    explicit VolumeScope(const Volume& volume) : backlog_scope{.size = sizeof(backlog_scope)} {
        for (const Chunk& chunk : volume.view().chunks->chunks()) {
            chunks_.push_back({{chunk.start, chunk.length},
                               static_cast<uint32_t>(chunk.stripes.size()),
                               static_cast<uint32_t>(chunk.data_cells())});
        }
        redundancy = chunks_.data();
        redundancy_count = chunks_.size();
    }
    VolumeScope(const VolumeScope&) = delete;

private:
    std::vector<backlog_redundancy> chunks_;
};

}  // namespace

Planned<backlog_space> measure_space(const Volume& volume, backlog_extent_visitor visitor,
                                     void* context) {
    const VolumeScope scope(volume);
    const std::vector<Chunk>& chunks = volume.view().chunks->chunks();
    auto relay = [&](const backlog_binned_extent* extents, size_t count) {
        const auto next = std::ranges::upper_bound(chunks, extents->range.start, {}, &Chunk::start);
        volume.reporter().progress("measuring", next - chunks.begin(), chunks.size());
        obey(visitor != nullptr ? visitor(context, extents, count) : 0);
    };
    Callback callback(relay);
    backlog_space* space = nullptr;
    callback.finish(backlog_measure_space(volume.view().index.get(), &scope,
                                          decltype(callback)::call, &callback, &space));
    return Planned<backlog_space>(space);
}

}  // namespace backlog::btrfs

using namespace backlog;
using namespace backlog::btrfs;

backlog_status backlog_btrfs_measure_space(backlog_btrfs* volume, backlog_space** space) {
    return serve_result(volume, space, [&] { return measure_space(*volume); });
}

backlog_status backlog_btrfs_reclaim(backlog_btrfs* volume, const uint32_t* holders, size_t count,
                                     backlog_btrfs_freed* freed) {
    return serve(volume, [&] {
        require_tree_feed(*volume);
        backlog_amount amount{};
        check(backlog_reclaim(measure_space(*volume).get(), holders, count, &amount));
        fill_growable(freed, "backlog_btrfs_freed",
                      {.data = amount.data,
                       .metadata = amount.metadata,
                       .raw_data = amount.raw_data,
                       .raw_metadata = amount.raw_metadata});
    });
}

backlog_status backlog_btrfs_measure_sharing(backlog_btrfs* volume,
                                             const backlog_btrfs_selection* selection,
                                             backlog_sharing** sharing) {
    return serve_result(volume, sharing, [&] {
        required(selection, "selection");
        VolumeScope scope(*volume);
        // To a scope, null ranges mean all addresses.
        scope.ranges = selection->range_count > 0 ? selection->ranges : &every_address;
        scope.range_count = selection->range_count;
        return planned<backlog_sharing>(backlog_measure_sharing, volume->view().index.get(), &scope,
                                        selection->files, selection->count);
    });
}

backlog_status backlog_btrfs_measure_pinned(backlog_btrfs* volume, backlog_files** files) {
    return serve_result(volume, files, [&] {
        const Families families(*volume);
        VolumeScope scope(*volume);
        scope.families = families.leaders().data();
        return planned<backlog_files>(backlog_measure_pinned, volume->view().index.get(), &scope);
    });
}

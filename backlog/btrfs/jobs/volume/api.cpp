// The entry points of backlog/btrfs.h. They check arguments, and let no exception out.
#include "btrfs/view/handle.h"
#include "btrfs/view/owners.h"
#include "btrfs/view/source.h"
#include "btrfs/view/subvolumes.h"

#include <backlog/btrfs_keeping.h>

using namespace backlog;
using namespace backlog::btrfs;

namespace {

VolumeOptions read_options(const backlog_btrfs_options* given) {
    constexpr uint32_t known_flags =
        BACKLOG_BTRFS_OPEN_NO_REFRESH | BACKLOG_BTRFS_OPEN_SYNC | BACKLOG_BTRFS_OPEN_SPARE_VOLUME |
        BACKLOG_BTRFS_OPEN_SYNC_IF_SOUND | BACKLOG_BTRFS_OPEN_SEED_KERNEL |
        BACKLOG_BTRFS_OPEN_FEED_KERNEL | BACKLOG_BTRFS_OPEN_PARTIAL;
    const auto options = read_growable(given, "backlog_btrfs_options", known_flags);
    if ((~options.flags & (BACKLOG_BTRFS_OPEN_FEED_KERNEL | BACKLOG_BTRFS_OPEN_PARTIAL)) == 0) {
        throw CausedError(BACKLOG_INVALID, BACKLOG_BTRFS_CAUSE_FEED,
                          "the kernel's runs cannot go past lost tree blocks; index the trees");
    }
    require(options.database == nullptr || options.database[0] != '\0',
            "the name of the database is empty");

    const bool from_kernel = (options.flags & BACKLOG_BTRFS_OPEN_FEED_KERNEL) != 0;
    VolumeOptions result{.flags = options.flags,
                         .feed = from_kernel ? kernel_feed() : tree_feed(),
                         .database = options.database != nullptr ? options.database : "",
                         .reporter = {options.notice, options.progress, options.context}};
    for (const char* device : array(options.devices, options.device_count, "devices")) {
        require(device != nullptr, "a device's path is null");
        result.devices.emplace_back(device);
    }
    return result;
}

// For calls that replace the view, which a call further out would still be reading.
void require_outermost(const backlog_btrfs& volume) {
    require(volume.calls == 1, "a callback may not refresh or compact its volume");
}

// Joins spans that touch, which a caller's own may do.
Spans checked_holders(SpanView spans, size_t holder_count) {
    Spans set;
    for (const backlog_holder_span& span : spans) {
        require((set.empty() || span.first >= set.back().end) && span.first < span.end &&
                    span.end <= holder_count,
                "the spans must ascend, and hold only ids of holders");
        append_span(set, span);
    }
    return set;
}

}  // namespace

uint32_t backlog_btrfs_causes(void) {
    return last_causes;
}

backlog_status backlog_btrfs_probe(const char* path, backlog_btrfs_source* source) {
    return guard_with_causes(
        [&] { required(source, "source") = identify(&required(path, "path")).kind; });
}

backlog_status backlog_btrfs_open(const char* source, const backlog_btrfs_options* options,
                                  backlog_btrfs** volume) {
    return guard_with_causes([&] {
        required(volume, "volume") = nullptr;
        required(source, "source");
        auto opened = std::make_unique<backlog_btrfs>(source, read_options(options));
        opened->watch([&] { opened->start(); });
        *volume = opened.release();
    });
}

void backlog_btrfs_close(backlog_btrfs* volume) {
    delete volume;
}

backlog_status backlog_btrfs_refresh(backlog_btrfs* volume) {
    return serve_even_partial(volume, [&] {
        require_outermost(*volume);
        volume->refresh();
    });
}

int backlog_btrfs_is_current(backlog_btrfs* volume) {
    bool is_current = false;
    serve(volume, [&] { is_current = volume->is_current(); });
    return is_current ? 1 : 0;
}

backlog_index* backlog_btrfs_index(backlog_btrfs* volume) {
    return volume->indexed().index.get();
}

backlog_status backlog_btrfs_get_summary(backlog_btrfs* volume, backlog_btrfs_summary* summary) {
    return serve_even_partial(
        volume, [&] { fill_growable(summary, "backlog_btrfs_summary", volume->summary()); });
}

backlog_status backlog_btrfs_compact(backlog_btrfs* volume) {
    return serve(volume, [&] {
        require_outermost(*volume);
        volume->compact();
    });
}

uint32_t backlog_btrfs_subvolume_count(const backlog_btrfs* volume) {
    return static_cast<uint32_t>(volume->subvolumes().size());
}

const backlog_btrfs_subvolume* backlog_btrfs_subvolume_of(const backlog_btrfs* volume,
                                                          uint32_t holder) {
    return holder < volume->subvolumes().size() ? &volume->subvolumes()[holder] : nullptr;
}

backlog_status backlog_btrfs_find_subvolume(backlog_btrfs* volume, const char* name,
                                            const backlog_btrfs_subvolume** subvolume) {
    return serve_even_partial(volume, [&] {
        required(name, "name");
        required(subvolume, "subvolume") =
            &find_subvolume(volume->subvolumes(), volume->mount(), name);
    });
}

backlog_status backlog_btrfs_owners(backlog_btrfs* volume, const backlog_btrfs_range* ranges,
                                    size_t count, uint32_t flags,
                                    backlog_btrfs_owner_visitor visitor, void* context) {
    return serve_even_partial(volume, [&] {
        required(visitor, "visitor");
        require((flags & ~uint32_t{BACKLOG_QUERY_WHOLE_EXTENT}) == 0, "a query flag is unknown");
        find_owners(
            volume->indexed(), volume->disk(), array(ranges, count, "ranges"), flags != 0,
            [&](const backlog_btrfs_owner& owner) { stop_if_asked(visitor(context, &owner)); });
    });
}

backlog_status backlog_btrfs_explain(backlog_btrfs* volume, backlog_btrfs_range range,
                                     uint32_t* reasons, const char** message) {
    return serve_even_partial(volume, [&] {
        const uint32_t found = find_owners(volume->indexed(), volume->disk(), {&range, 1}, false,
                                           [](const backlog_btrfs_owner& /*owner*/) {});
        const bool lags = found != 0 && volume->lags_behind();
        volume->explanation =
            describe_reasons(volume->indexed(), range, found) + volume->caveat(found);
        const auto cause = [](bool holds, uint32_t flag) { return holds ? flag : 0; };
        last_causes =
            cause(lags, BACKLOG_BTRFS_CAUSE_NOT_REFRESHED) |
            cause((found & BACKLOG_BTRFS_UNOWNED_NOT_DATA) != 0, BACKLOG_BTRFS_CAUSE_FEED) |
            cause((found & BACKLOG_BTRFS_UNOWNED_UNUSED_PART) != 0,
                  BACKLOG_BTRFS_CAUSE_UNUSED_PART);
        if (reasons != nullptr) {
            *reasons = found;
        }
        if (message != nullptr) {
            *message = volume->explanation.c_str();
        }
    });
}

backlog_status backlog_btrfs_paths(backlog_btrfs* volume, uint64_t inode,
                                   const backlog_holder_span* spans, size_t span_count,
                                   uint32_t flags, backlog_btrfs_naming_visitor visitor,
                                   void* context) {
    return serve_even_partial(volume, [&] {
        required(visitor, "visitor");
        require((flags & ~uint32_t{BACKLOG_BTRFS_PATHS_ALL_NAMES}) == 0, "a path flag is unknown");
        const Spans holders =
            checked_holders(array(spans, span_count, "spans"), volume->subvolumes().size());
        std::vector<const char*> paths;
        for (const Naming& naming : volume->find_paths(inode, holders, flags != 0)) {
            paths.clear();
            for (const std::string& path : naming.paths) {
                paths.push_back(path.c_str());
            }
            const backlog_btrfs_naming out{naming.holders.data(), naming.holders.size(),
                                           count_holders(naming.holders), paths.data(),
                                           paths.size()};
            stop_if_asked(visitor(context, &out));
        }
    });
}

backlog_status backlog_btrfs_verify(backlog_btrfs* volume, backlog_btrfs_difference_visitor visitor,
                                    void* context, backlog_btrfs_verification* verification) {
    return serve(volume, [&] {
        fill_growable(verification, "backlog_btrfs_verification", {});
        const auto visit = [&](const backlog_btrfs_difference& difference) {
            stop_if_asked(visitor != nullptr ? visitor(context, &difference) : 0);
        };
        fill_growable(verification, "backlog_btrfs_verification", volume->verify(visit));
    });
}

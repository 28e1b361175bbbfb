// The subvolumes go in the order of the index's holders, in which a reference is had by few spans.
#include "btrfs/feed/kernel/base.h"

#include "btrfs/mount/kernel_index.h"

#include <random>

namespace backlog::btrfs::kernel {
namespace {

// The size of the segments that the kernel's own merges write.
constexpr size_t part_references = 32 << 10;

class Handover {
public:
    Handover(const Mount& mount, uint64_t generation)
        : mount_(mount), part_{.series = std::random_device()(), .generation = generation} {}

    void add(const backlog_answer& answer) {
        if (waiting_.size() >= part_references && answer.start != waiting_.back().start) {
            send({});
        }
        for (const backlog_holder_span span : spans(answer.holders)) {
            waiting_.push_back({answer.start, answer.length, answer.inode, answer.offset,
                                answer.skip, answer.used, answer.flags, span.first, span.end});
        }
    }

    void send(std::span<const uint64_t> subvolumes) {
        part_.references = waiting_;
        part_.subvolumes = subvolumes;
        if (const int error = give_base(mount_, part_); error != 0) {
            throw std::system_error(error, std::generic_category());
        }
        part_.is_first = false;
        waiting_.clear();
    }

private:
    const Mount& mount_;
    BasePart part_;
    std::vector<BaseReference> waiting_;
};

}  // namespace

bool wants_base(const Mount& mount, const Reporter& reporter) {
    if (!needs_base(mount)) {
        return false;
    }
    const bool may_write = !mount.is_read_only() && !mount.has_device_errors();
    if (!may_write) {
        reporter.notice(std::string("the kernel's index needs a base, but the volume ") +
                        (mount.is_read_only() ? "is read-only" : "has device errors"));
    }
    return may_write;
}

bool hand_over(const OpenIndex& indexed, const Mount& mount, const Reporter& reporter) {
    if ((indexed.anchor.conditions &
         (BACKLOG_BTRFS_CONDITION_MIXED_COMMITS | BACKLOG_BTRFS_CONDITION_INCOMPLETE)) != 0) {
        return false;
    }
    std::vector<uint64_t> subvolumes;
    for (const IndexedSubvolume* subvolume : indexed.by_holder) {
        subvolumes.push_back(subvolume->root.id);
    }
    try {
        Handover handover(mount, indexed.anchor.generation);
        uint64_t count = 0;
        query(indexed.index.get(), {&every_address, 1}, BACKLOG_QUERY_WHOLE_EXTENT,
              [&](const backlog_answer& answer) {
                  if (count++ % part_references == 0) {
                      reporter.progress("giving the kernel's index its base", count, 0);
                  }
                  if ((answer.flags & BACKLOG_METADATA) == 0) {
                      handover.add(answer);
                  }
              });
        handover.send(subvolumes);
    } catch (const std::system_error& refusal) {
        const int error = refusal.code().value();
        if (error == E2BIG) {
            fail(BACKLOG_UNSUPPORTED,
                 "the kernel's index takes at most 131,072 subvolumes, and about 2 million "
                 "references to one extent; this volume has more, so the kernel goes on walking");
        }
        // With EEXIST, another program has been quicker.
        if (error != ESTALE && error != EEXIST) {
            fail_system("give the kernel's index a base on", mount.path(), error);
        }
        return error == EEXIST;
    }
    reporter.notice("the kernel's index had no base, and now has one");
    return true;
}

}  // namespace backlog::btrfs::kernel

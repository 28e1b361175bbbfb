#include "btrfs/mount/kernel_index.h"

#include "base/system.h"

#include <fcntl.h>
#include <linux/btrfs.h>
#include <sys/ioctl.h>

namespace backlog::btrfs::kernel {
namespace {

template <size_t words>
int call(const Mount& mount, unsigned number, const std::array<uint64_t, words>& arguments) {
    const unsigned long request = _IOW(BTRFS_IOCTL_MAGIC, number, arguments);
    return ::ioctl(mount.descriptor(), request, &arguments) == 0 ? 0 : errno;
}

uint64_t address_of(const void* items) {
    return reinterpret_cast<uintptr_t>(items);
}

}  // namespace

bool needs_base(const Mount& mount) {
    const Descriptor file = try_open_path(mount.sysfs_path() + "/backlog/index", O_RDONLY);
    std::string state(6, ' ');
    return file && read_at(file, 0, state.data(), state.size()) == 0 && state == "absent";
}

int give_base(const Mount& mount, const BasePart& part) {
    const uint64_t flags = (part.is_first ? 1U : 0U) | (part.subvolumes.empty() ? 0U : 2U);
    return call<7>(
        mount, 201,
        {part.series, part.generation, flags, address_of(part.references.data()),
         part.references.size(), address_of(part.subvolumes.data()), part.subvolumes.size()});
}

int release_runs(const Mount& mount, uint64_t before) {
    return call<2>(mount, 200, {before, 0});
}

}  // namespace backlog::btrfs::kernel

// backlog-volume-peers: the parts of the whole-program benchmark that a script would slow down.
//
//   blocks INDEX                    prints where the subvolumes' distinct tree blocks lie
//   data INDEX                      prints where their data extents lie
//   extents INDEX                   prints an address that is in use in each data extent
//   lone INDEX                      prints those of them that have just one owner
//   read IMAGE FILE                 reads what `blocks` or `data` printed, and nothing more
//   kernel MOUNT FILE               asks LOGICAL_INO_V2 about each address
//   library MOUNT FILE INDEX        asks the C API about them, for holder sets
//
// The last three print the seconds that the work took, and how many bytes or owners it found.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <chrono>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>

#include <backlog/btrfs.hpp>

#include "btrfs/feed/open_index.h"

namespace {

using namespace backlog;
using namespace backlog::btrfs;

constexpr size_t read_bytes_max = 1 << 20;

std::vector<uint64_t> read_numbers(const std::string& path) {
    std::ifstream file(path);
    return {std::istream_iterator<uint64_t>(file), {}};
}

void time_work(const std::function<uint64_t()>& work) {
    const auto start = std::chrono::steady_clock::now();
    const uint64_t found = work();
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    std::cout << seconds.count() << ' ' << found << '\n';
}

void for_each_extent(const OpenIndex& indexed, uint32_t kind,
                     const std::function<void(const backlog_answer&)>& visit) {
    uint64_t last = 0;
    query(indexed.index.get(), {&every_address, 1}, 0, [&](const backlog_answer& answer) {
        if ((answer.flags & BACKLOG_METADATA) == kind &&
            std::exchange(last, answer.start) != answer.start) {
            visit(answer);
        }
    });
}

// As offsets and lengths, in disk order, with neighbours joined.
void print_places(const OpenIndex& indexed, uint32_t kind) {
    std::vector<std::pair<uint64_t, uint64_t>> blocks;
    for_each_extent(indexed, kind, [&](const backlog_answer& block) {
        const Place place = indexed.chunks->find(block.start)->locate(block.start, 0);
        blocks.emplace_back(place.physical, block.length);
    });
    std::ranges::sort(blocks);
    for (size_t at = 0; at < blocks.size();) {
        auto [offset, length] = blocks[at++];
        while (at < blocks.size() && blocks[at].first == offset + length &&
               length < read_bytes_max) {
            length += blocks[at++].second;
        }
        for (uint64_t done = 0; done < length; done += read_bytes_max) {
            std::cout << offset + done << ' ' << std::min(length - done, read_bytes_max) << '\n';
        }
    }
}

uint64_t used_address(const backlog_answer& answer) {
    return answer.start + ((answer.flags & BACKLOG_COMPRESSED) != 0 ? 0 : answer.skip);
}

void print_lone_addresses(const OpenIndex& indexed) {
    std::map<uint64_t, std::pair<uint64_t, uint64_t>> by_extent;  // An address, and the owners.
    query(indexed.index.get(), {&every_address, 1}, 0, [&](const backlog_answer& answer) {
        if ((answer.flags & BACKLOG_METADATA) == 0) {
            by_extent[answer.start].first = used_address(answer);
            by_extent[answer.start].second += backlog_holder_set_size(answer.holders);
        }
    });
    for (const auto& [start, use] : by_extent) {
        if (use.second == 1) {
            std::cout << use.first << '\n';
        }
    }
}

void read_blocks(const std::string& image, const std::vector<uint64_t>& runs) {
    const Descriptor file = open_path(image, O_RDONLY);
    const ReadBuffer buffer(read_bytes_max);
    time_work([&] {
        uint64_t bytes = 0;
        for (size_t at = 0; at + 1 < runs.size(); at += 2) {
            const uint64_t length = std::min(runs[at + 1], buffer.size());
            if (const int error = read_at(file, runs[at], buffer.data(), length)) {
                fail_system("read", image, error);
            }
            bytes += length;
        }
        return bytes;
    });
}

void ask_kernel(const std::string& mount, const std::vector<uint64_t>& addresses) {
    const Descriptor top = open_path(mount, O_RDONLY);
    // The kernel clears as much as it is offered, so it gets more only when it runs short.
    std::vector<uint64_t> buffer(8192);
    time_work([&] {
        uint64_t owners = 0;
        for (size_t at = 0; at < addresses.size();) {
            btrfs_ioctl_logical_ino_args request{
                .logical = addresses[at],
                .size = buffer.size() * sizeof buffer[0],
                .inodes = reinterpret_cast<uintptr_t>(buffer.data())};
            if (::ioctl(top.get(), BTRFS_IOC_LOGICAL_INO_V2, &request) != 0) {
                fail_system("resolve an address of", mount);
            }
            btrfs_data_container answer{};
            std::memcpy(&answer, buffer.data(), sizeof answer);
            if (answer.elem_missed > 0) {
                buffer.resize(2 * buffer.size());
                continue;
            }
            owners += answer.elem_cnt / 3;
            ++at;
        }
        return owners;
    });
}

// The handle is open already, as the kernel's volume is mounted, but has answered nothing yet.
void ask_library(const std::string& mount, const std::vector<uint64_t>& addresses,
                 const std::string& index) {
    const VolumeHandle volume = open_volume(mount, {.database = index.c_str()});
    time_work([&] {
        std::vector<backlog_btrfs_range> ranges;
        ranges.reserve(addresses.size());
        for (const uint64_t address : addresses) {
            ranges.push_back({BACKLOG_BTRFS_LOGICAL, address, 1});
        }
        uint64_t owners = 0;
        const auto count = [](void* total, const backlog_btrfs_owner* owner) {
            *static_cast<uint64_t*>(total) += backlog_holder_set_size(owner->holders);
            return 0;
        };
        check(backlog_btrfs_owners(volume.get(), ranges.data(), ranges.size(), 0, count, &owners));
        return owners;
    });
}

void run(const std::vector<std::string>& words) {
    const auto is = [&](const char* name, size_t operands) {
        return words.size() == 1 + operands && words[0] == name;
    };
    if (is("blocks", 1) || is("data", 1) || is("extents", 1) || is("lone", 1)) {
        const std::unique_ptr<OpenIndex> indexed =
            OpenIndex::open(DatabaseDirectory(words[1], false), nullptr);
        if (!indexed) {
            throw Error(BACKLOG_NOT_FOUND, words[1] + " holds no index");
        }
        if (words[0] == "lone") {
            print_lone_addresses(*indexed);
        } else if (words[0] != "extents") {
            print_places(*indexed, words[0] == "blocks" ? BACKLOG_METADATA : 0);
        } else {
            for_each_extent(*indexed, 0, [](const backlog_answer& answer) {
                std::cout << used_address(answer) << '\n';
            });
        }
    } else if (is("read", 2)) {
        read_blocks(words[1], read_numbers(words[2]));
    } else if (is("kernel", 2)) {
        ask_kernel(words[1], read_numbers(words[2]));
    } else if (is("library", 3)) {
        ask_library(words[1], read_numbers(words[2]), words[3]);
    } else {
        throw Error(BACKLOG_INVALID, "this is run by bench/volume/run");
    }
}

}  // namespace

int main(int count, char** words) {
    if (guard([&] { run({words + 1, words + count}); }) != BACKLOG_OK) {
        std::cerr << "backlog-volume-peers: " << backlog_error_message() << '\n';
        return 2;
    }
}

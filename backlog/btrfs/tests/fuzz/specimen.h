// A small forged volume with every kind of item that is parsed, for the fuzzers to start from.
#pragma once

#include "btrfs/tests/forge.h"

#include <unistd.h>
#include <filesystem>
#include <fstream>

namespace backlog::btrfs::testing {

class Specimen {
public:
    static const Specimen& get() {
        static const Specimen specimen;
        return specimen;
    }

    Specimen(const Specimen&) = delete;
    ~Specimen() {
        std::error_code ignored;
        std::filesystem::remove_all(folder, ignored);
    }

    // In memory, because each run of the volume's fuzzer syncs an index.
    std::string folder = "/dev/shm/backlog-fuzz-" + std::to_string(::getpid());
    std::string superblock;
    std::vector<std::string> blocks;  // One after the other, from Forge::chunk_start.

private:
    Specimen() {
        std::filesystem::create_directory(folder);
        Forge forge(folder + "/image");
        ForgedSubvolume& live = forge.create(256);
        live.link(257, top_directory, "folder");
        for (uint32_t number = 0; number < 5; ++number) {
            live.link(300 + number, 257, "file" + std::to_string(number));
            live.put_extent(300 + number, 0, Forge::data_start + number * 8192, 8192, 4096, 512,
                            number % 3);
        }
        live.items[{300, BTRFS_INODE_EXTREF_KEY, 0}] =
            raw_bytes(btrfs_inode_extref{htole64(top_directory), 0, htole16(4)}) + "link";
        forge.create(257, 256, true).unlink(302);
        forge.extent_tree[{Forge::chunk_start, BTRFS_METADATA_ITEM_KEY, 0}] =
            raw_bytes(btrfs_extent_item{.flags = htole64(BTRFS_EXTENT_FLAG_TREE_BLOCK)}) +
            raw_bytes(btrfs_extent_inline_ref{BTRFS_TREE_BLOCK_REF_KEY, htole64(1)});
        forge.commit();

        std::ifstream file(forge.path, std::ios::binary);
        const std::string image(std::istreambuf_iterator<char>(file), {});
        superblock = image.substr(superblock_offsets[0], superblock_bytes);
        for (size_t at = Forge::chunk_start; at < image.size(); at += Forge::node_bytes) {
            blocks.push_back(image.substr(at, Forge::node_bytes));
        }
    }
};

}  // namespace backlog::btrfs::testing

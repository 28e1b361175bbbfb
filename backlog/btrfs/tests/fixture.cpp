// The expected listing comes from the forge's maps of items, with no code of the library.
#include "btrfs/tests/fixture.h"

#include <filesystem>

namespace backlog::btrfs::testing {
namespace {

constexpr uint64_t page_bytes = 4096;
// A directory's parent has a lower number, so there are no cycles.
constexpr uint64_t first_file = top_directory + 12;
constexpr uint64_t file_count = 60;

// A directory has at most one name.
std::set<std::string> paths_of(const Items& items, uint64_t inode) {
    if (inode == top_directory) {
        return {""};
    }
    std::set<std::string> paths;
    for (auto at = items.lower_bound({inode, BTRFS_INODE_REF_KEY, 0});
         at != items.upper_bound({inode, BTRFS_INODE_REF_KEY, UINT64_MAX}); ++at) {
        for (std::string path : paths_of(items, at->first.offset)) {
            path += path.empty() ? "" : "/";
            paths.insert(path + at->second.substr(sizeof(btrfs_inode_ref)));
        }
    }
    return paths;
}

std::string line(std::initializer_list<uint64_t> numbers, const std::set<std::string>& paths) {
    std::string text;
    for (const uint64_t number : numbers) {
        text += std::to_string(number) + " ";
    }
    for (const std::string& path : paths) {
        text += path + " ";
    }
    return text;
}

void list_owner(backlog_btrfs* volume, const backlog_btrfs_owner& owner, Listing& lines) {
    std::map<uint32_t, std::set<std::string>> paths;
    for_each_path(volume, owner.inode, spans(owner.holders), BACKLOG_BTRFS_PATHS_ALL_NAMES,
                  [&](std::span<const backlog_holder_span> agreeing, const char* path) {
                      for (const auto& [first, end] : agreeing) {
                          for (uint32_t holder = first; holder < end; ++holder) {
                              std::set<std::string>& known = paths[holder];
                              EXPECT_TRUE(path == nullptr || known.insert(path).second);
                          }
                      }
                  });
    for (const auto& [holder, names] : paths) {
        lines.insert(
            line({backlog_btrfs_subvolume_of(volume, holder)->id, owner.inode, owner.offset,
                  owner.length, owner.extent, owner.extent_length, owner.flags},
                 names));
    }
}

std::string new_folder() {
    std::string path = ::testing::TempDir() + "backlog-btrfs-XXXXXX";
    EXPECT_NE(::mkdtemp(path.data()), nullptr);
    return path;
}

}  // namespace

Listing expected_listing(const Forge& forge) {
    Listing lines;
    for (const auto& [id, subvolume] : forge.subvolumes) {
        for (const auto& [key, item] : subvolume.items) {
            if (key.type != BTRFS_EXTENT_DATA_KEY) {
                continue;
            }
            const auto raw = load<btrfs_file_extent_item>(item);
            uint64_t flags = raw.compression != 0 ? BACKLOG_COMPRESSED : 0;
            flags |= raw.type == BTRFS_FILE_EXTENT_PREALLOC ? BACKLOG_PREALLOCATED : 0;
            if (raw.disk_bytenr != 0) {
                lines.insert(line({id, key.objectid, key.offset, le64toh(raw.num_bytes),
                                   le64toh(raw.disk_bytenr), le64toh(raw.disk_num_bytes), flags},
                                  paths_of(subvolume.items, key.objectid)));
            }
        }
    }
    return lines;
}

Listing listing(backlog_btrfs* volume) {
    Listing lines;
    auto visit = [&](const backlog_btrfs_owner* owner) {
        if (owner->kind == BACKLOG_BTRFS_KIND_DATA) {
            list_owner(volume, *owner, lines);
        }
    };
    Callback callback(visit);
    const backlog_btrfs_range data{BACKLOG_BTRFS_LOGICAL, Forge::data_start, UINT64_MAX};
    callback.finish(backlog_btrfs_owners(volume, &data, 1, 0, decltype(callback)::call, &callback));
    return lines;
}

uint64_t count_differences(backlog_btrfs* volume) {
    backlog_btrfs_verification verification{.size = sizeof verification};
    check(backlog_btrfs_verify(volume, nullptr, nullptr, &verification));
    EXPECT_EQ(verification.subvolumes_skipped, 0);
    return verification.differences;
}

uint64_t setting(const char* name, uint64_t usual) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoull(text) : usual;
}

ForgedVolume::ForgedVolume()
    : random(setting("BACKLOG_SEED", 1)),
      folder(new_folder()),
      database(folder + "/index"),
      forge(folder + "/image") {}

ForgedVolume::~ForgedVolume() {
    if (HasFailure()) {
        std::cerr << "replay with BACKLOG_SEED=" << setting("BACKLOG_SEED", 1) << "\n";
    }
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
}

VolumeHandle ForgedVolume::open(uint32_t flags, const std::string& source) {
    const backlog_btrfs_options options{
        .flags = flags,
        .database = database.c_str(),
        .notice =
            [](void* self, const char* text) {
                static_cast<ForgedVolume*>(self)->notices.emplace_back(text);
            },
        .progress =
            [](void* self, const char* stage, uint64_t done, uint64_t /*total*/) {
                const auto& hear = static_cast<ForgedVolume*>(self)->on_progress;
                return !hear || hear(stage, done) ? 0 : 1;
            },
        .context = this,
    };
    notices.clear();
    return open_volume(source.empty() ? forge.path : source, options);
}

Error ForgedVolume::refusal() {
    try {
        static_cast<void>(open());
    } catch (const Error& error) {
        return error;
    }
    return {BACKLOG_OK, "it opened"};
}

bool ForgedVolume::noticed(Bytes words) const {
    return std::ranges::any_of(notices,
                               [&](Bytes text) { return text.find(words) != Bytes::npos; });
}

void ForgedVolume::churn(ForgedSubvolume& subvolume, int steps) {
    for (int step = 0; step < steps; ++step) {
        const uint64_t file = first_file + below(file_count);
        const uint64_t directory = top_directory + 1 + below(first_file - top_directory - 1);
        const std::string name = std::to_string(below(1000));
        const uint64_t roll = below(100);
        if (roll < 55) {
            // The start decides the length, so that extents are shared but never overlap.
            const uint64_t slot = below(400);
            const uint64_t unit = slot % 7 == 0 ? 512 : page_bytes;
            const uint64_t pages = 1 + slot % 4;
            const uint64_t skip = below(pages);
            subvolume.put_extent(file, below(6) * 4 * unit,
                                 slot == 0 ? 0 : Forge::data_start + slot * 4 * page_bytes,
                                 pages * unit, skip * unit, (1 + below(pages - skip)) * unit,
                                 static_cast<uint32_t>(slot % 3));
        } else if (roll < 75) {
            subvolume.link(file, below(4) == 0 ? top_directory : directory, name);
        } else if (roll < 87) {
            subvolume.unlink(directory);
            subvolume.link(directory, top_directory + below(directory - top_directory), name);
        } else if (roll < 93) {
            subvolume.unlink(roll == 87 ? directory : file);
        } else {
            subvolume.unlink(file);
            subvolume.items.erase(subvolume.items.lower_bound({file, 0, 0}),
                                  subvolume.items.lower_bound({file + 1, 0, 0}));
        }
    }
}

void ForgedVolume::populate(int snapshots) {
    churn(forge.create(256), 400);
    for (int number = 0; number < snapshots; ++number) {
        forge.create(257 + number, 256, true);
        forge.commit();
        churn(forge.subvolumes[256], 5);
    }
    forge.commit();
}

}  // namespace backlog::btrfs::testing

// UpdateExtents: as many updates as Update has, in the shape that btrfs gives them.
//
// Files come in bursts, in any of 200 lines. Their extents have 1 to 256 blocks, and some are
// compressed or preallocated. A fifth of the adds are windows on an older extent, as reflinks and
// overwrites make. A third of the updates remove a random older reference. So every column varies,
// and one checkpoint may meet an extent several times.
#include <benchmark/benchmark.h>
#include <endian.h>
#include <backlog/backlog.hpp>

#include <algorithm>
#include <bit>
#include <random>

#include "rocksdb_store.h"
#include "scratch_directory.h"
#include "send_updates.h"
#include "works.h"

namespace bench {
namespace {

constexpr uint32_t line_count = 200;
constexpr uint64_t first_line_id = 256;
constexpr unsigned extent_block_bits = 26;

// All in blocks.
struct Extent {
    uint32_t block;
    uint32_t inode;
    uint32_t offset;
    uint16_t length;
    uint16_t skip;
    uint16_t used;
    uint8_t flags;
    uint8_t line;
    bool removes;

    // The peer's key, cut to fit, but for the checkpoint and the kind in the last 16 bits.
    using Words = std::array<uint64_t, 3>;
    [[nodiscard]] Words words() const {
        return {uint64_t{block} << 32 | uint64_t{length} << 16 | uint64_t{flags} << 8 | line,
                uint64_t{inode} << 32 | offset, uint64_t{skip} << 48 | uint64_t{used} << 32};
    }
};

void add_to_digest(Digest& digest, const Extent::Words& words) {
    constexpr uint64_t odd = 0x9e3779b97f4a7c15;
    digest.answers++;
    digest.sum += std::rotl(std::rotl(words[0] * odd, 31) * odd + words[1], 29) * odd ^ words[2];
}

class ExtentWorkload {
public:
    ExtentWorkload() {
        for (uint32_t group = 0; group < next_in_group_.size(); group++) {
            next_in_group_[group] = group << (extent_block_bits - 3);
        }
        while (checkpoints.size() < checkpoint_count) {
            auto& updates = checkpoints.emplace_back();
            while (updates.size() < updates_per_checkpoint) {
                updates.push_back(!live_.empty() && below(3) == 0 ? remove() : add());
            }
            std::copy_if(updates.begin(), updates.end(), std::back_inserter(live_),
                         [](const Extent& update) { return !update.removes; });
        }
        for (const Extent& extent : live_) {
            add_to_digest(held, extent.words());
        }
    }

    std::vector<std::vector<Extent>> checkpoints;
    // What the heads hold at the end.
    Digest held;

private:
    uint32_t below(size_t limit) { return static_cast<uint32_t>(random_() % limit); }

    Extent remove() {
        std::swap(live_[below(live_.size())], live_.back());
        Extent update = live_.back();
        live_.pop_back();
        update.removes = true;
        return update;
    }

    Extent add() {
        if (extents_left_-- == 0) {
            file_ = {.inode = file_.inode + 1, .line = static_cast<uint8_t>(below(line_count))};
            file_.flags = below(10) == 0   ? BACKLOG_COMPRESSED
                          : below(20) == 0 ? BACKLOG_PREALLOCATED
                                           : 0;
            extents_left_ = below(below(10) == 0 ? 64 : 3);
        }
        Extent extent = file_;
        if (!live_.empty() && below(5) == 0) {
            const Extent& older = live_[below(live_.size())];
            extent.block = older.block;
            extent.length = older.length;
            extent.flags = older.flags;
            extent.skip = static_cast<uint16_t>(below(older.length));
            extent.used = static_cast<uint16_t>(1 + below(older.length - extent.skip));
        } else {
            extent.length = static_cast<uint16_t>(1 + below(below(10) == 0 ? 256 : 8));
            extent.used = extent.flags == BACKLOG_COMPRESSED ? extent.length * 2 : extent.length;
            uint32_t& next = next_in_group_[file_.inode % next_in_group_.size()];
            extent.block = std::exchange(next, next + extent.length);
        }
        file_.offset += extent.used;
        return extent;
    }

    std::mt19937_64 random_{1};
    std::array<uint32_t, 8> next_in_group_{};
    std::vector<Extent> live_;
    Extent file_{.inode = 256};
    uint32_t extents_left_ = 0;
};

class BacklogExtents {
public:
    explicit BacklogExtents(const std::string& directory)
        : index_(backlog::open(directory, {.flags = BACKLOG_OPEN_CREATE, .threads = 1})) {
        backlog::check(backlog_drop_line(index_.get(), {0}));
        for (uint64_t line = 0; line < line_count; line++) {
            backlog::check(backlog_create_line(index_.get(), {first_line_id + line}));
        }
    }

    void commit(uint32_t /*checkpoint*/, std::span<const Extent> updates) {
        send_updates(index_.get(), updates, references_, [](const Extent& from, auto& to) {
            to.start = from.block * block_bytes;
            to.length = from.length * block_bytes;
            to.inode = from.inode;
            to.offset = from.offset * block_bytes;
            to.skip = from.skip * block_bytes;
            to.used = from.used * block_bytes;
            to.line = {first_line_id + from.line};
            to.flags = from.flags;
        });
        backlog::check(backlog_commit(index_.get(), nullptr, 0));
    }

    Digest held() {
        Digest digest;
        const auto holders = backlog::holders(index_.get());
        backlog::query(index_.get(), {&backlog::every_address, 1}, 0, [&](const auto& answer) {
            for (const backlog_holder_span span : backlog::spans(answer.holders)) {
                for (uint32_t id = span.first; id < span.end; id++) {
                    const Extent extent{static_cast<uint32_t>(answer.start / block_bytes),
                                        static_cast<uint32_t>(answer.inode),
                                        static_cast<uint32_t>(answer.offset / block_bytes),
                                        static_cast<uint16_t>(answer.length / block_bytes),
                                        static_cast<uint16_t>(answer.skip / block_bytes),
                                        static_cast<uint16_t>(answer.used / block_bytes),
                                        static_cast<uint8_t>(answer.flags),
                                        static_cast<uint8_t>(holders[id].line.id - first_line_id)};
                    add_to_digest(digest, extent.words());
                }
            }
        });
        return digest;
    }

private:
    backlog::IndexHandle index_;
    ReferenceBuffer references_{};
};

// No filter: one on keys could not find an extent that began before an address.
class RocksExtents {
public:
    explicit RocksExtents(const std::string& directory) : store_(directory) {
        store_.table.filter_policy.reset();
        store_.open(cache_bytes);
    }

    void commit(uint32_t checkpoint, std::span<const Extent> updates) {
        keys_.clear();
        for (const Extent& update : updates) {
            keys_.emplace_back(update.words())[2] |= checkpoint << 1 | (update.removes ? 1 : 0);
        }
        radix_sort<extent_block_bits>(keys_, scratch_,
                                      [](const auto& key) { return key[0] >> 32; });
        store_.ingest([&](rocksdb::SstFileWriter& writer) {
            for (auto first = keys_.begin(), end = first; first != keys_.end(); first = end) {
                while (end != keys_.end() && (*end)[0] >> 32 == (*first)[0] >> 32) {
                    ++end;
                }
                if (end - first > 1) {
                    std::sort(first, end);
                }
                for (const Extent::Words& key : std::span(first, end)) {
                    require_ok(writer.Put(slice(std::bit_cast<Bytes>(swapped(key))), {}));
                }
            }
        });
    }

    // A remove directly follows the add that it ends.
    Digest held() {
        Digest digest;
        const std::unique_ptr<rocksdb::Iterator> cursor(store_.db->NewIterator({}));
        Extent::Words open{};
        for (cursor->SeekToFirst(); cursor->Valid(); cursor->Next()) {
            Extent::Words key;
            std::memcpy(key.data(), cursor->key().data(), sizeof key);
            key = swapped(key);
            const bool removes = (key[2] & 1) != 0;
            if (open[0] != 0 && !removes) {
                add_to_digest(digest, open);
            }
            open = removes ? Extent::Words{} : Extent::Words{key[0], key[1], key[2] >> 16 << 16};
        }
        require_ok(cursor->status());
        if (open[0] != 0) {
            add_to_digest(digest, open);
        }
        return digest;
    }

private:
    using Bytes = std::array<char, sizeof(Extent::Words)>;

    static Extent::Words swapped(const Extent::Words& key) {
        return {htobe64(key[0]), htobe64(key[1]), htobe64(key[2])};
    }

    RocksStore store_;
    std::vector<Extent::Words> keys_;
    std::vector<Extent::Words> scratch_;
};

const ExtentWorkload& extent_workload() {
    static const ExtentWorkload made;
    return made;
}

template <typename Side>
void update_extents(benchmark::State& state) {
    const ExtentWorkload& work = extent_workload();
    for ([[maybe_unused]] auto iteration : state) {
        state.PauseTiming();
        {
            const ScratchDirectory directory;
            Side side(directory.path());
            state.ResumeTiming();
            for (uint32_t index = 0; index < checkpoint_count; index++) {
                side.commit(index + 1, work.checkpoints[index]);
            }
            state.PauseTiming();
            state.counters["bytes_per_update"] =
                static_cast<double>(directory.file_bytes()) / update_count;
            if (side.held() != work.held) {
                throw std::runtime_error("a contestant gave wrong answers");
            }
        }
        state.ResumeTiming();
    }
    state.SetItemsProcessed(state.iterations() * update_count);
}

}  // namespace

void register_extents() {
    enter("UpdateExtents/backlog", 3, update_extents<BacklogExtents>);
    enter("UpdateExtents/rocksdb_ingest", 3, update_extents<RocksExtents>);
}

}  // namespace bench

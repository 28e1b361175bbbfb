// Backlog, through its C API.
#include <backlog/backlog.hpp>

#include <array>

#include "contestant.h"

namespace bench {
namespace {

using backlog::check;

class BacklogContestant final : public Contestant {
public:
    explicit BacklogContestant(const std::string& directory)
        : index_(backlog::open(directory,
                               {.flags = BACKLOG_OPEN_CREATE, .cache_bytes = cache_bytes})) {
        references_.fill({.length = block_bytes});
    }

    void commit(uint32_t /*checkpoint*/, std::span<const Update> updates) override {
        while (!updates.empty()) {
            const auto batch = updates.first(std::min(updates.size(), batch_updates));
            updates = updates.subspan(batch.size());
            size_t adds = 0;
            size_t removes = 0;
            for (const Update update : batch) {
                // Adds fill the buffer from its start and removes from its middle, with no branch.
                const size_t is_remove = update.removes ? 1 : 0;
                backlog_reference& reference =
                    references_[adds + is_remove * (batch_updates + removes - adds)];
                reference.start = update.block * block_bytes;
                reference.inode = update.inode;
                reference.offset = update.offset * block_bytes;
                removes += is_remove;
                adds += 1 - is_remove;
            }
            check(backlog_add(index_.get(), references_.data(), adds));
            check(backlog_remove(index_.get(), &references_[batch_updates], removes));
        }
        check(backlog_checkpoint(index_.get(), nullptr));
        check(backlog_snapshot(index_.get(), {0}, nullptr));
        check(backlog_commit(index_.get(), nullptr, 0));
    }

    void compact() override {
        check(backlog_compact(index_.get(), BACKLOG_COMPACT_ALL, nullptr, nullptr));
    }

    void look_up(uint32_t first_block, uint32_t length, Digest& digest) override {
        const backlog_range range{first_block * block_bytes, length * block_bytes};
        backlog::query(index_.get(), {&range, 1}, 0, [&](const backlog_answer& answer) {
            for (const backlog_holder_span span : backlog::spans(answer.holders)) {
                digest.add(answer.start / block_bytes, answer.inode, answer.offset / block_bytes,
                           span.first, span.end);
            }
        });
    }

    uint64_t syncs() override { return backlog::stats(index_.get()).syncs; }

private:
    static constexpr size_t batch_updates = 256;

    backlog::IndexHandle index_;
    std::array<backlog_reference, 2 * batch_updates> references_{};
};

}  // namespace

std::unique_ptr<Contestant> make_backlog(const std::string& directory) {
    return std::make_unique<BacklogContestant>(directory);
}

}  // namespace bench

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
                               {.flags = BACKLOG_OPEN_CREATE, .cache_bytes = cache_bytes})) {}

    void commit(uint32_t /*checkpoint*/, std::span<const Update> updates) override {
        for (const Update& update : updates) {
            Batch& batch = batches_[update.removes ? 1 : 0];
            backlog_reference& reference = batch.references[batch.count++];
            reference.start = update.block * block_bytes;
            reference.length = block_bytes;
            reference.inode = update.inode;
            reference.offset = update.offset * block_bytes;
            if (batch.count == batch.references.size()) {
                send(batch);
            }
        }
        for (Batch& batch : batches_) {
            send(batch);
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
    struct Batch {
        decltype(&backlog_add) call;
        size_t count = 0;
        std::array<backlog_reference, 128> references{};
    };

    void send(Batch& batch) {
        check(batch.call(index_.get(), batch.references.data(), batch.count));
        batch.count = 0;
    }

    backlog::IndexHandle index_;
    std::array<Batch, 2> batches_{{{backlog_add}, {backlog_remove}}};
};

}  // namespace

std::unique_ptr<Contestant> make_backlog(const std::string& directory) {
    return std::make_unique<BacklogContestant>(directory);
}

}  // namespace bench

// Backlog, through its C API.
#include <backlog/backlog.hpp>

#include "contestant.h"
#include "send_updates.h"

namespace bench {
namespace {

using backlog::check;

class BacklogContestant final : public Contestant {
public:
    explicit BacklogContestant(std::string directory) : directory_(std::move(directory)) {
        reopen(cache_bytes);
        references_.fill({.length = block_bytes});
    }

    void reopen(uint64_t cache_budget) override {
        index_.reset();
        index_ =
            backlog::open(directory_, {.flags = BACKLOG_OPEN_CREATE, .cache_bytes = cache_budget});
    }

    void commit(uint32_t /*checkpoint*/, std::span<const Update> updates) override {
        send_updates(index_.get(), updates, references_, [](const Update& from, auto& to) {
            to.start = from.block * block_bytes;
            to.inode = from.inode;
            to.offset = from.offset * block_bytes;
        });
        check(backlog_checkpoint(index_.get(), nullptr));
        check(backlog_snapshot(index_.get(), {0}, nullptr));
        check(backlog_commit(index_.get(), nullptr, 0));
    }

    void compact() override {
        check(backlog_compact(index_.get(), BACKLOG_COMPACT_ALL, nullptr, nullptr));
    }

    void look_up(std::span<const uint32_t> firsts, uint32_t length, Digest& digest) override {
        ranges_.resize(firsts.size());
        for (size_t index = 0; index < firsts.size(); index++) {
            ranges_[index] = {firsts[index] * block_bytes, length * block_bytes};
        }
        backlog::query(index_.get(), ranges_, 0, [&](const backlog_answer& answer) {
            for (const backlog_holder_span span : backlog::spans(answer.holders)) {
                digest.add(answer.start / block_bytes, answer.inode, answer.offset / block_bytes,
                           span.first, span.end);
            }
        });
    }

    uint64_t syncs() override { return backlog::stats(index_.get()).syncs; }
    uint64_t pages_read() override { return backlog::stats(index_.get()).pages_read; }

private:
    std::string directory_;
    backlog::IndexHandle index_;
    ReferenceBuffer references_{};
    std::vector<backlog_range> ranges_;
};

}  // namespace

std::unique_ptr<Contestant> make_backlog(const std::string& directory) {
    return std::make_unique<BacklogContestant>(directory);
}

}  // namespace bench

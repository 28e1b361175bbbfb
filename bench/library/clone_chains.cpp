// Lookups at the end of a chain of clones. Every line of the chain replaces a few of the blocks
// that it inherited, so an answer has the same few records whatever the depth.
#include <benchmark/benchmark.h>
#include <backlog/backlog.hpp>

#include <random>
#include <vector>

#include "scratch_directory.h"
#include "works.h"

namespace bench {
namespace {

using backlog::check;

constexpr uint64_t chain_blocks = 100'000;
constexpr uint64_t replaced_per_line = 5;

backlog_reference reference(uint64_t block, uint64_t offset, uint64_t line) {
    return {.start = block, .length = 1, .inode = 1, .offset = offset, .line = {line}};
}

void build_chain(backlog_index* index, uint64_t depth) {
    for (uint64_t block = 0; block < chain_blocks; block++) {
        const backlog_reference added = reference(block, block, 0);
        check(backlog_add(index, &added, 1));
    }
    for (uint64_t line = 1, block = 0; line <= depth; line++) {
        backlog_version version;
        check(backlog_checkpoint(index, nullptr));
        check(backlog_snapshot(index, {line - 1}, &version));
        check(backlog_clone(index, {line}, {line - 1}, version));
        check(backlog_drop_snapshot(index, {line - 1}, version));
        for (; block < line * replaced_per_line; block++) {
            const backlog_reference removed = reference(block, block, line);
            const backlog_reference added = reference(chain_blocks + block, block, line);
            check(backlog_remove(index, &removed, 1));
            check(backlog_add(index, &added, 1));
        }
    }
    check(backlog_commit(index, nullptr, 0));
    check(backlog_compact(index, BACKLOG_COMPACT_ALL, nullptr, nullptr));
}

void clone_chain(benchmark::State& state) {
    const auto depth = static_cast<uint64_t>(state.range(0));
    const ScratchDirectory directory;
    const auto index = backlog::open(directory.path(), {.flags = BACKLOG_OPEN_CREATE});
    build_chain(index.get(), depth);
    std::mt19937_64 random(1);
    for ([[maybe_unused]] auto iteration : state) {
        // A replaced block is held by the lines before the one that replaced it.
        const backlog_range range{random() % (depth * replaced_per_line), 1};
        uint64_t holders = 0;
        backlog::query(index.get(), {&range, 1}, 0, [&](const backlog_answer& answer) {
            holders += backlog_holder_set_size(answer.holders);
        });
        if (holders != range.start / replaced_per_line + 1) {
            throw std::runtime_error("a clone chain gave a wrong answer");
        }
    }
    state.SetItemsProcessed(state.iterations());
}

}  // namespace

void register_clone_chains() {
    benchmark::RegisterBenchmark("CloneChain/backlog", clone_chain)
        ->Arg(1'000)
        ->Arg(10'000)
        ->UseRealTime();
}

}  // namespace bench

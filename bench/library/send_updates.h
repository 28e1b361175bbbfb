// Hands a checkpoint's updates to Backlog, in batches that stay in the processor's nearest cache.
#pragma once

#include <backlog/backlog.hpp>

#include <array>
#include <bit>

namespace bench {

using ReferenceBuffer = std::array<backlog_reference, 256>;

// fill(update, reference) sets the fields that vary.
template <typename Item, typename Fill>
void send_updates(backlog_index* index, std::span<const Item> updates, ReferenceBuffer& buffer,
                  Fill fill) {
    while (!updates.empty()) {
        const auto batch = updates.first(std::min(updates.size(), buffer.size()));
        updates = updates.subspan(batch.size());
        // Adds and removes alternate at random, so they are told apart by bits and not by branches.
        backlog_reference* adds_end = buffer.data();
        backlog_reference* const end = adds_end + batch.size();
        backlog_reference* removes = end;
        for (size_t first = 0; first < batch.size(); first += 64) {
            const auto some = batch.subspan(first, std::min<size_t>(64, batch.size() - first));
            uint64_t kinds = 0;
#pragma GCC unroll 8
            for (size_t left = some.size(); left > 0; left--) {
                kinds = 2 * kinds + some[left - 1].removes;
            }
            for (uint64_t left = ~kinds & UINT64_MAX >> (64 - some.size()); left != 0;
                 left &= left - 1) {
                fill(some[std::countr_zero(left)], *adds_end++);
            }
            for (uint64_t left = kinds; left != 0; left &= left - 1) {
                fill(some[std::countr_zero(left)], *--removes);
            }
        }
        backlog::check(backlog_add(index, buffer.data(), adds_end - buffer.data()));
        backlog::check(backlog_remove(index, removes, end - removes));
    }
}

}  // namespace bench

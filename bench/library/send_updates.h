// Hands a checkpoint's updates to Backlog, in batches that stay in the processor's nearest cache.
#pragma once

#include <backlog/backlog.hpp>

#include <array>

namespace bench {

inline constexpr size_t batch_updates = 128;

using ReferenceBuffer = std::array<backlog_reference, 2 * batch_updates>;

// fill(update, reference) sets the fields that vary.
template <typename Item, typename Fill>
void send_updates(backlog_index* index, std::span<const Item> updates, ReferenceBuffer& buffer,
                  Fill fill) {
    while (!updates.empty()) {
        const auto batch = updates.first(std::min(updates.size(), batch_updates));
        updates = updates.subspan(batch.size());
        // Adds fill the buffer from its start and removes from its end, with no branch.
        size_t adds = 0;
        size_t gap = buffer.size() - 1;
        for (const Item update : batch) {
            const size_t is_remove = update.removes ? 1 : 0;
            fill(update, buffer[adds + (gap & -is_remove)]);
            adds += 1 - is_remove;
            gap--;
        }
        const auto removes = std::span(buffer).last(batch.size() - adds);
        backlog::check(backlog_add(index, buffer.data(), adds));
        backlog::check(backlog_remove(index, removes.data(), removes.size()));
    }
}

}  // namespace bench

// Makes a Level-0 run in memory, as the kernel does.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/core.h"

namespace backlog::test {

// Returns the pages. Each record has just one of `from` and `to`.
inline std::string encode_run(std::span<const bl_record> records, uint64_t salt,
                              bl_run_summary& summary) {
    const auto count = static_cast<uint32_t>(records.size());
    std::vector<uint64_t> memory(bl_write_store_bytes(count) / 8 + 1);
    std::vector<uint64_t> scratch(bl_flush_scratch_bytes(count) / 8 + 1);
    bl_write_store store{.memory = memory.data(), .capacity = count};
    for (const bl_record& record : records) {
        bl_write_store_append(&store, &record);
    }
    std::string pages;
    const bl_page_sink sink = [](void* context, const uint8_t* page) {
        static_cast<std::string*>(context)->append(page, page + BL_PAGE_BYTES);
        return 0;
    };
    if (bl_write_store_flush(&store, scratch.data(), salt, sink, &pages, &summary) != 0) {
        throw std::invalid_argument("the records are impossible");
    }
    return pages;
}

}  // namespace backlog::test

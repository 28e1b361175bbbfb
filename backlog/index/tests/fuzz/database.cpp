// A whole index with bytes changed and its checksums made right again, through the C API.
#include "fuzz.h"
#include "index/api/handle.h"
#include "index/tests/scenario.h"

namespace {

using backlog::check;
using backlog::test::SimulatedDisk;

// A stretch of a file that one checksum covers, followed by that checksum.
struct Sealed {
    std::string file;
    size_t offset;
    size_t bytes;
    uint64_t seed;
};

struct Original {
    SimulatedDisk disk{1};
    std::vector<Sealed> parts;

    explicit Original(uint64_t seed) {
        backlog::test::Scenario scenario(seed, disk);
        scenario.run(70);
        const backlog::Database& database = scenario.index()->store.database();
        const auto add_if_sealed = [&](const std::string& file, uint64_t page, uint64_t salt) {
            if (bl_page_intact(&disk.contents(file).at(page * BL_PAGE_BYTES), salt, 0)) {
                parts.push_back({file, page * BL_PAGE_BYTES, BL_PAYLOAD_BYTES, salt});
            }
        };
        parts.push_back({"backlog-manifest", 0, disk.contents("backlog-manifest").size() - 8, 0});
        const std::string log = backlog::log_name(database.state().log);
        for (uint64_t page = 1; page < disk.contents(log).size() / BL_PAGE_BYTES; page++) {
            add_if_sealed(log, page, database.state().log_salt + page);
        }
        for (const auto& reader : database.runs().all()) {
            const backlog::Run& run = reader->run();
            for (uint64_t page = 0; page < run.summary.pages; page++) {
                add_if_sealed(run.file_name(), run.first_page + page, run.summary.salt + page);
            }
        }
    }
};

}  // namespace

// An input picks an index with its first byte. Each four after it are a part, a place and a value.
std::vector<std::string> fuzz::seeds() {
    return {"a", "b", "c", "d", std::string("a\1\0\3x", 5)};
}

void fuzz::run(std::string_view input) {
    static Original originals[] = {Original(1), Original(2), Original(3), Original(4)};
    const auto byte = [&](size_t at) -> size_t { return static_cast<uint8_t>(input[at]); };
    Original& original = originals[input.empty() ? 0 : byte(0) % std::size(originals)];
    SimulatedDisk disk = original.disk.after_kill();
    for (size_t at = 1; at + 4 <= input.size(); at += 4) {
        const Sealed& part = original.parts[byte(at) % original.parts.size()];
        uint8_t* bytes = &disk.contents(part.file)[part.offset];
        // Small places are the likeliest to matter, so half of the high bytes mean none.
        const size_t high = byte(at + 1) < 128 ? 0 : byte(at + 1);
        bytes[(high * 256 + byte(at + 2)) % part.bytes] = static_cast<uint8_t>(input[at + 3]);
        bl_store(bytes + part.bytes, bl_xxh64(bytes, part.bytes, part.seed));
    }
    const auto index = backlog::test::open_on(disk, {.access = backlog::Access::write,
                                                     .write_store_bytes = 4096,
                                                     .cache_bytes = 1 << 16,
                                                     .partition_records = 16});
    const backlog_range ranges[] = {backlog::every_address, {1 << 20, 1}};
    backlog::query(index.get(), ranges, 0, [](const backlog_answer&) {});
    backlog_check(index.get(), nullptr, nullptr);
    check(backlog_compact(index.get(), BACKLOG_COMPACT_ALL, nullptr, nullptr));
}

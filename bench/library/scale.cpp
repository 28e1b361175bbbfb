// backlog-scale REFERENCES: grows an index to that many references with the default budgets, doing
// maintenance whenever it is due, and prints its costs as one JSON object. It is a program of its
// own so that the process's peak memory is the library's. Times are CPU time, over all threads.
//
// Addresses are scattered over the whole volume, so every checkpoint touches every partition: the
// worst case for compaction. For each two references that stay, one more is added and removed.
#include <sys/resource.h>
#include <backlog/backlog.hpp>

#include <ctime>
#include <iostream>
#include <sstream>
#include <vector>

#include "scratch_directory.h"

namespace {

using backlog::check;

constexpr uint64_t adds_per_checkpoint = 300'000;
constexpr uint64_t checkpoints_per_snapshot = 20;
constexpr uint64_t lookups = 100'000;
constexpr uint64_t lookup_rounds = 4;

// The nth reference ever added. An odd multiplier permutes the 2^32 blocks of a 16 TiB volume.
backlog_reference reference(uint64_t number) {
    const uint64_t block = number * 0x9e3779b1 % (uint64_t{1} << 32);
    return {
        .start = block * 4096, .length = 4096, .inode = number / 16, .offset = number % 16 * 4096};
}

template <typename Work>
double seconds(Work work) {
    const std::clock_t start = std::clock();
    work();
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void send(decltype(&backlog_add) call, backlog_index* index, uint64_t first, uint64_t end,
          uint64_t stride) {
    std::vector<backlog_reference> batch;
    for (uint64_t number = first; number < end; number += stride) {
        batch.push_back(reference(number));
        if (batch.size() == 128 || number + stride >= end) {
            check(call(index, batch.data(), batch.size()));
            batch.clear();
        }
    }
}

// Adds its own references, and removes every third of the checkpoint before.
void commit_checkpoint(backlog_index* index, uint64_t checkpoint) {
    const uint64_t first = checkpoint * adds_per_checkpoint;
    send(backlog_add, index, first, first + adds_per_checkpoint, 1);
    if (checkpoint > 0) {
        send(backlog_remove, index, first - adds_per_checkpoint, first, 3);
    }
    check(backlog_checkpoint(index, nullptr));
    if (checkpoint % checkpoints_per_snapshot == 0) {
        check(backlog_snapshot(index, {0}, nullptr));
    }
    check(backlog_commit(index, nullptr, 0));
}

uint64_t disk_bytes_read() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_inblock * 512;
}

void look_up(backlog_index* index, uint64_t added, uint64_t first) {
    for (uint64_t lookup = first; lookup < first + lookups; lookup++) {
        const backlog_reference wanted = reference(lookup * 1'000'003 % (added / 3) * 3 + 1);
        const backlog_range range{wanted.start, 1};
        uint64_t found = 0;
        backlog::query(index, {&range, 1}, 0, [&](const backlog_answer& answer) {
            found += answer.inode == wanted.inode;
        });
        if (found != 1) {
            throw std::runtime_error("a lookup gave a wrong answer");
        }
    }
}

void run(uint64_t references) {
    const bench::ScratchDirectory directory;
    const auto handle = backlog::open(directory.path(), {.flags = BACKLOG_OPEN_CREATE});
    backlog_index* index = handle.get();
    const uint64_t checkpoints = std::max<uint64_t>(references / (adds_per_checkpoint / 3 * 2), 1);
    double updating = 0;
    double maintaining = 0;
    for (uint64_t checkpoint = 0; checkpoint < checkpoints; checkpoint++) {
        updating += seconds([&] { commit_checkpoint(index, checkpoint); });
        maintaining +=
            seconds([&] { check(backlog_compact(index, BACKLOG_COMPACT_DUE, nullptr, nullptr)); });
    }
    const backlog_stats grown = backlog::stats(index);
    const auto records =
        static_cast<double>(grown.from_records + grown.to_records + grown.combined_records);
    // A dropped snapshot makes the last compaction rewrite every partition.
    check(backlog_drop_snapshot(index, {0}, {1}));
    check(backlog_commit(index, nullptr, 0));
    const double compacting =
        seconds([&] { check(backlog_compact(index, BACKLOG_COMPACT_ALL, nullptr, nullptr)); });
    // Each round asks for other references. The first starts with an empty cache.
    std::ostringstream rounds;
    for (uint64_t round = 0; round < lookup_rounds; round++) {
        const uint64_t pages = backlog::stats(index).pages_read;
        const uint64_t disk_bytes = disk_bytes_read();
        const double looking =
            seconds([&] { look_up(index, checkpoints * adds_per_checkpoint, round * lookups); });
        rounds << (round == 0 ? "" : ", ") << "{\"ns\": " << looking * 1e9 / lookups
               << ", \"pages\": "
               << static_cast<double>(backlog::stats(index).pages_read - pages) / lookups
               << ", \"disk_bytes\": " << (disk_bytes_read() - disk_bytes) / lookups << "}";
    }

    const backlog_stats end = backlog::stats(index);
    const auto updates = static_cast<double>(grown.records_flushed);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::cout << "{\"references\": " << end.from_records
              << ", \"update_ns\": " << updating * 1e9 / updates
              << ", \"due_maintenance_ns_per_update\": " << maintaining * 1e9 / updates
              << ", \"compaction_ns_per_record\": " << compacting * 1e9 / records
              << ", \"lookups\": [" << rounds.str() << "]"
              << ", \"partitions\": " << end.partitions << ", \"index_bytes\": " << end.index_bytes
              << ", \"peak_memory_bytes\": " << usage.ru_maxrss * 1024 << "}\n";
}

}  // namespace

int main(int argc, char** argv) {
    try {
        const std::string_view count = argc == 2 ? argv[1] : "";
        if (count.empty() || count.size() > 10 ||
            count.find_first_not_of("0123456789") != count.npos ||
            std::stoull(argv[1]) > 2'000'000'000) {
            throw std::runtime_error(
                "usage: backlog-scale REFERENCES, a whole number up to 2000000000");
        }
        run(std::stoull(argv[1]));
        return 0;
    } catch (const std::exception& error) {
        std::cerr << "backlog-scale: " << error.what() << '\n';
        return 2;
    }
}

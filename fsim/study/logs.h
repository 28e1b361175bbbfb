// The CSV files that follow a simulation step by step, from which the paper's figures are drawn.
#pragma once

#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include "fsim/model/random.h"
#include "fsim/model/simulation.h"

namespace fsim {

// Writes each row through at once, so that the file can be watched and a full disk is noticed.
class CsvFile {
public:
    CsvFile(std::string path, const std::string& header);
    void write_row(const std::string& row);

private:
    std::string path_;
    std::ofstream stream_;
};

// A row for each checkpoint and each maintenance, with what that step alone cost.
class Timeline {
public:
    explicit Timeline(const std::string& path);
    void record(const Simulation& simulation, Step step);

private:
    CsvFile file_;
    Cost updates_;  // The totals at the last row of each kind.
    Cost maintenance_;
};

struct QuerySettings {
    uint32_t every = 100;  // Checkpoints.
    uint32_t queries = 8192;
    std::vector<uint32_t> run_lengths{1, 4, 16, 64, 256, 1024, 4096, 8192};
    uint64_t cache_bytes = 32 << 20;
};

// The paper's query experiment, a row for each run length. A run asks for the owners of that many
// allocated blocks in a row, from a random one on, and each block counts as a query. Each row
// starts with the library's cache and the kernel's both empty.
class QueryLog {
public:
    QueryLog(const std::string& path, QuerySettings settings, uint64_t seed);

    // Measures if the checkpoint is one of those asked for: before its maintenance, and after.
    void record(const Simulation& simulation);

private:
    void measure(const Simulation& simulation, const std::vector<Block>& allocated,
                 uint32_t run_length);

    CsvFile file_;
    QuerySettings settings_;
    Random random_;
};

}  // namespace fsim

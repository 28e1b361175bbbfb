// Gathers pairs of numbers in any order, and gives them back sorted.
//
// A first index can have a pair for each file. So all but the latest are kept sorted and packed, in
// a few bytes each.
#pragma once

#include "base/codec.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace backlog::btrfs {

using Pair = std::pair<uint64_t, uint64_t>;

// Reads pairs that are stored as (difference of the first number, second number).
struct PairReader {
    Decoder in;
    Pair pair;  // The last one read.

    bool next() {
        if (in.done()) {
            return false;
        }
        pair = {pair.first + in.get(), in.get()};
        return true;
    }
};

class PairList {
public:
    void add(const Pair& pair) {
        loose_.push_back(pair);
        if (loose_.size() == loose_max) {
            pack();
        }
    }

    // Visits each distinct pair, in ascending order, and leaves the list empty.
    template <typename Visit>
    void drain(Visit&& visit) {
        pack();
        const std::vector<std::string> runs = std::exchange(*this, {}).runs_;
        std::vector<PairReader> readers;
        for (const std::string& run : runs) {
            readers.emplace_back(PairReader{{run, "a list of pairs"}}).next();
        }
        std::ranges::make_heap(readers, std::greater(), &PairReader::pair);
        for (std::optional<Pair> last; !readers.empty();) {
            std::ranges::pop_heap(readers, std::greater(), &PairReader::pair);
            if (const Pair pair = readers.back().pair; std::exchange(last, pair) != pair) {
                visit(pair);
            }
            if (readers.back().next()) {
                std::ranges::push_heap(readers, std::greater(), &PairReader::pair);
            } else {
                readers.pop_back();
            }
        }
    }

private:
    static constexpr size_t loose_max = 1 << 16;

    void pack() {
        if (loose_.empty()) {
            return;
        }
        std::ranges::sort(loose_);
        Encoder out;
        uint64_t last = 0;
        for (const auto& [first, second] : loose_) {
            out.put(first - std::exchange(last, first), second);
        }
        runs_.emplace_back(out.take()).shrink_to_fit();
        loose_.clear();
    }

    std::vector<Pair> loose_;
    std::vector<std::string> runs_;
};

}  // namespace backlog::btrfs

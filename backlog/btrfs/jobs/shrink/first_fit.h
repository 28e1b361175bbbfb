// Finds the first of many places that has enough room, in logarithmic time.
//
// An implicit binary tree: node n holds the larger of nodes 2n and 2n + 1, and places are leaves.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace backlog::btrfs::shrink {

class FirstFit {
public:
    static constexpr size_t none = SIZE_MAX;

    void set(size_t place, uint64_t room) {
        if (place >= width()) {
            widen(std::bit_ceil(place + 1));
        }
        size_t node = width() + place;
        nodes_[node] = room;
        while ((node /= 2) > 0) {
            nodes_[node] = std::max(nodes_[2 * node], nodes_[2 * node + 1]);
        }
    }

    // `room` is not 0.
    [[nodiscard]] size_t find(uint64_t room) const {
        if (nodes_[1] < room) {
            return none;
        }
        size_t node = 1;
        while (node < width()) {
            node = nodes_[2 * node] >= room ? 2 * node : 2 * node + 1;
        }
        return node - width();
    }

private:
    [[nodiscard]] size_t width() const { return nodes_.size() / 2; }

    void widen(size_t places) {
        std::vector<uint64_t> wider(2 * places);
        std::copy_n(&nodes_[width()], width(), &wider[places]);
        for (size_t node = places - 1; node > 0; --node) {
            wider[node] = std::max(wider[2 * node], wider[2 * node + 1]);
        }
        nodes_ = std::move(wider);
    }

    std::vector<uint64_t> nodes_ = std::vector<uint64_t>(2);
};

}  // namespace backlog::btrfs::shrink

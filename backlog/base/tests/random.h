// A seeded source of choices that gives the same ones with any standard library.
#pragma once

#include <cstdint>
#include <iterator>
#include <random>

namespace backlog::test {

class Random {
public:
    explicit Random(uint64_t seed) : engine_(seed) {}

    uint64_t next() { return engine_(); }
    uint64_t below(uint64_t limit) { return engine_() % limit; }
    bool percent(uint64_t chance) { return below(100) < chance; }

    template <typename Container>
    const auto& pick(const Container& items) {
        return *std::next(std::begin(items), below(std::size(items)));
    }
    uint64_t one_of(std::initializer_list<uint64_t> items) { return pick(items); }

private:
    std::mt19937_64 engine_;
};

}  // namespace backlog::test

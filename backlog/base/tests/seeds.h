// Seeds for randomised tests. BACKLOG_SEED sets the first, and BACKLOG_SCALE multiplies how many.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "random.h"

namespace backlog::test {

inline uint64_t from_environment(const char* name) {
    const char* text = std::getenv(name);
    return text == nullptr ? 1 : std::stoull(text);
}

// Calls test(seed) for each seed, until one fails.
template <typename Test>
void for_each_seed(uint64_t count, Test test) {
    const uint64_t first = from_environment("BACKLOG_SEED");
    const uint64_t end = first + count * from_environment("BACKLOG_SCALE");
    for (uint64_t seed = first; seed < end && !testing::Test::HasFailure(); seed++) {
        SCOPED_TRACE("replay with BACKLOG_SEED=" + std::to_string(seed));
        try {
            test(seed);
        } catch (const std::exception& error) {
            ADD_FAILURE() << error.what();
        }
    }
}

}  // namespace backlog::test

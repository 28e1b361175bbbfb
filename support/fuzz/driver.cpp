// libFuzzer's entry points. With BACKLOG_CORPUS set, the target's seeds are first written there.
#include <backlog/backlog.hpp>

#include <cstdlib>
#include <fstream>

#include "fuzz.h"

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    if (const char* corpus = std::getenv("BACKLOG_CORPUS")) {
        int number = 0;
        for (const std::string& seed : fuzz::seeds()) {
            std::ofstream(corpus + ("/seed-" + std::to_string(number++)), std::ios::binary) << seed;
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t count) {
    try {
        fuzz::run({reinterpret_cast<const char*>(bytes), count});
    } catch (const backlog::Error& error) {
        if (error.status() == BACKLOG_INTERNAL) {
            throw;
        }
    }
    return 0;
}

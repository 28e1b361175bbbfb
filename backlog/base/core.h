// The freestanding core, with C linkage.
#pragma once

#include <new>

// Ahead of the block below, because the C++ forms of these headers must not get C linkage.
#include "core/platform.h"

extern "C" {
#include "core/bits.h"
#include "core/bloom.h"
#include "core/format.h"
#include "core/holders.h"
#include "core/join.h"
#include "core/lines.h"
#include "core/merge.h"
#include "core/record.h"
#include "core/run_reader.h"
#include "core/run_writer.h"
#include "core/sort.h"
#include "core/tuples.h"
#include "core/write_store.h"
}

namespace backlog {

// Passes on a result of the core, whose only possible error is a lack of memory.
template <typename Result>
Result allocated(Result result) {
    if (result < 0) [[unlikely]] {
        throw std::bad_alloc();
    }
    return result;
}

// A structure of the core that starts as all zeroes, and gives its memory back at the end.
template <typename Core, void (*release)(Core*)>
struct Owned : Core {
    Owned() : Core{} {}
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;
    ~Owned() { release(this); }
};

}  // namespace backlog

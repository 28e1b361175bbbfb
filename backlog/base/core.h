// The freestanding core, with C linkage.
#pragma once

// Ahead of the block below, because the C++ forms of these headers must not get C linkage.
#include "core/platform.h"

extern "C" {
#include "core/bits.h"
#include "core/bloom.h"
#include "core/format.h"
#include "core/record.h"
#include "core/run_reader.h"
#include "core/run_writer.h"
#include "core/sort.h"
#include "core/write_store.h"
}

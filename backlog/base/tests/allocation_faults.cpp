#include "allocation_faults.h"

#include <cstdlib>
#include <new>

using backlog::test::AllocationFaults;

void* operator new(size_t bytes) {
    const bool fails = AllocationFaults::armed && AllocationFaults::countdown > 0 &&
                       --AllocationFaults::countdown == 0;
    void* memory = fails ? nullptr : std::malloc(bytes == 0 ? 1 : bytes);
    if (memory == nullptr) {
        throw std::bad_alloc();
    }
    return memory;
}

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
    return std::malloc(bytes == 0 ? 1 : bytes);
}

void operator delete(void* memory) noexcept {
    std::free(memory);
}

void operator delete(void* memory, size_t /*bytes*/) noexcept {
    std::free(memory);
}

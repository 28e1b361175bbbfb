// The core's memory comes from where the rest of the library's does.
#include "base/core.h"

void* bl_allocate(size_t bytes) {
    try {
        return operator new(bytes);
    } catch (const std::bad_alloc&) {
        return nullptr;
    }
}

void bl_release(void* memory) {
    operator delete(memory);
}

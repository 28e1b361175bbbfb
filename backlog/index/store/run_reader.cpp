#include "index/store/run_reader.h"

#include <algorithm>

namespace backlog {
namespace {

constexpr uint64_t read_pages_max = 32;

}  // namespace

RunReader::RunReader(const Run& run, std::shared_ptr<File> file, PageCache& cache, size_t sharers)
    : bounds_(run.bounds()),
      cache_(cache),
      run_(run),
      file_(std::move(file)),
      read_pages_max_(std::min<uint64_t>(read_pages_max, cache.capacity_pages() / 4 / sharers)) {}

RunReader::~RunReader() {
    for (PageCache::Slot& slot : slots_) {
        cache_.release(slot);
    }
}

const uint8_t* RunReader::source(void* context, uint64_t number, uint64_t last_wanted) noexcept {
    auto* self = static_cast<RunReader*>(context);
    try {
        return self->page(number, last_wanted);
    } catch (...) {
        self->source_error_ = std::current_exception();
        return nullptr;
    }
}

void RunReader::load(uint64_t number, uint64_t last_wanted) {
    if (slots_.empty()) {
        // Checked first, so that a false size cannot ask for absurd memory.
        if (file_->size() / BL_PAGE_BYTES < run_.first_page + run_.summary.pages) {
            fail_damaged(file_->path(), "it is cut short");
        }
        slots_.resize(run_.summary.pages);
    }
    uint64_t count = 1;
    while (count < read_pages_max_ && number + count <= last_wanted &&
           slots_[number + count] == 0) {
        count++;
    }
    if (count == 1) {
        try {
            read_verified(number, {cache_.insert(slots_[number]), BL_PAGE_BYTES});
        } catch (...) {
            cache_.release(slots_[number]);
            throw;
        }
        return;
    }
    const auto pages = cache_.read_buffer(count);
    read_verified(number, pages);
    // The page that was asked for goes in last, so that none of the others can evict it.
    for (uint64_t index = count; index-- > 0;) {
        std::copy_n(&pages[index * BL_PAGE_BYTES], BL_PAGE_BYTES,
                    cache_.insert(slots_[number + index]));
    }
}

void RunReader::read_verified(uint64_t number, std::span<uint8_t> pages) {
    if (!file_->read((run_.first_page + number) * BL_PAGE_BYTES, pages)) {
        fail_damaged(file_->path(), "it is cut short");
    }
    for (; !pages.empty(); pages = pages.subspan(BL_PAGE_BYTES), number++) {
        if (!bl_page_intact(pages.data(), run_.summary.salt, number)) {
            fail_damaged(file_->path(), "page ", run_.first_page + number, " fails its checksum");
        }
    }
}

void RunReader::fail_core(int core_result) const {
    if (core_result == BL_ERROR_HOST) {
        std::rethrow_exception(source_error_);
    }
    fail_damaged(file_->path(), "the run at page ", run_.first_page, " is malformed");
}

}  // namespace backlog

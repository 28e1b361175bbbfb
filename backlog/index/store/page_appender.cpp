#include "index/store/page_appender.h"

#include <algorithm>

namespace backlog {
namespace {

// Large enough to hide the system call, small enough to stay in the processor's cache.
constexpr size_t buffer_bytes = 256 << 10;

}  // namespace

void PageAppender::append(const uint8_t* page) {
    if (buffer_.size() == buffer_bytes) {
        flush();
    }
    buffer_.reserve(buffer_bytes);
    buffer_.insert(buffer_.end(), page, page + BL_PAGE_BYTES);
}

void PageAppender::replace(uint64_t number, const uint8_t* page) {
    if (number >= first_buffered_) {
        std::copy_n(page, BL_PAGE_BYTES, &buffer_.at((number - first_buffered_) * BL_PAGE_BYTES));
    } else {
        file_->write(number * BL_PAGE_BYTES, {page, BL_PAGE_BYTES});
    }
}

void PageAppender::flush() {
    file_->write(first_buffered_ * BL_PAGE_BYTES, buffer_);
    first_buffered_ = end_page();
    buffer_.clear();
}

int PageAppender::sink(void* context, const uint8_t* page) noexcept {
    auto* self = static_cast<PageAppender*>(context);
    try {
        self->append(page);
        return 0;
    } catch (...) {
        self->sink_error_ = std::current_exception();
        return 1;
    }
}

void PageAppender::check(int core_result) const {
    if (core_result == BL_ERROR_HOST) {
        std::rethrow_exception(sink_error_);
    }
    if (core_result != 0) {
        fail(BACKLOG_INTERNAL, "refusing to write an impossible record to ", file_->path());
    }
}

}  // namespace backlog

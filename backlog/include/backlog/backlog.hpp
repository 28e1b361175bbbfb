// Inline C++20 conveniences over the C API: exceptions for statuses, an owning handle, and
// lambdas for callbacks. They add nothing to the library's binary interface, and unlike the C API
// they may change between releases.
#pragma once

#include <backlog/backlog.h>

#include <exception>
#include <memory>
#include <new>
#include <span>
#include <stdexcept>
#include <string>

namespace backlog {

class Error : public std::runtime_error {
public:
    Error(backlog_status status, const std::string& message)
        : std::runtime_error(message), status_(status) {}

    [[nodiscard]] backlog_status status() const { return status_; }

private:
    backlog_status status_;
};

// Turns a failed call into an exception.
inline void check(backlog_status status) {
    if (status != BACKLOG_OK) {
        throw Error(status, backlog_error_message());
    }
}

// The reverse: runs `work` at a C boundary, and turns any exception into a status.
template <typename Work>
backlog_status guard(Work&& work) noexcept {
    try {
        work();
        return BACKLOG_OK;
    } catch (const Error& error) {
        return backlog_error_set(error.status(), error.what());
    } catch (const std::bad_alloc&) {
        return backlog_error_set(BACKLOG_NO_MEMORY, "out of memory");
    } catch (const std::exception& error) {
        return backlog_error_set(BACKLOG_INTERNAL, error.what());
    } catch (...) {
        return backlog_error_set(BACKLOG_INTERNAL, "a callback threw an exception");
    }
}

// Lends a lambda to a C function as (callback, context), and carries its exception across.
template <typename Function>
class Callback {
public:
    explicit Callback(Function& function) : function_(function) {}

    template <typename... Arguments>
    static int call(void* context, Arguments... arguments) noexcept {
        auto* self = static_cast<Callback*>(context);
        try {
            self->function_(arguments...);
            return 0;
        } catch (...) {
            self->thrown_ = std::current_exception();
            return 1;
        }
    }

    // Takes the C function's result.
    void finish(backlog_status status) const {
        if (thrown_) {
            std::rethrow_exception(thrown_);
        }
        check(status);
    }

private:
    Function& function_;
    std::exception_ptr thrown_;
};

struct CloseIndex {
    void operator()(backlog_index* index) const { backlog_close(index); }
};
using IndexHandle = std::unique_ptr<backlog_index, CloseIndex>;

inline IndexHandle open(const std::string& directory, backlog_options options = {}) {
    options.size = sizeof options;
    backlog_index* index = nullptr;
    check(backlog_open(directory.c_str(), &options, &index));
    return IndexHandle(index);
}

inline constexpr backlog_range every_address{0, UINT64_MAX};

// Calls visit(const backlog_answer&) for each answer.
template <typename Visit>
void query(backlog_index* index, std::span<const backlog_range> ranges, uint32_t flags,
           Visit&& visit) {
    auto batch = [&](const backlog_answer* answers, size_t count) {
        for (const backlog_answer& answer : std::span(answers, count)) {
            visit(answer);
        }
    };
    Callback callback(batch);
    callback.finish(backlog_query(index, ranges.data(), ranges.size(), flags,
                                  decltype(callback)::call, &callback));
}

inline std::span<const backlog_holder> holders(backlog_index* index) {
    const backlog_holder* first = nullptr;
    uint32_t count = 0;
    check(backlog_list_holders(index, &first, &count));
    return {first, count};
}

inline std::span<const backlog_holder_span> spans(const backlog_holder_set* set) {
    size_t count = 0;
    const backlog_holder_span* first = backlog_holder_set_spans(set, &count);
    return {first, count};
}

inline backlog_stats stats(const backlog_index* index) {
    backlog_stats result{.size = sizeof result};
    check(backlog_get_stats(index, &result));
    return result;
}

}  // namespace backlog

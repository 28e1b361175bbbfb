#include "commands/api/cursor.h"

#include <fcntl.h>
#include <sched.h>

#include <algorithm>

#include "base/blocked_signals.h"
#include "base/descriptor.h"
#include "base/reporter.h"
#include "commands/api/descriptions.h"
#include "commands/common/hints.h"

namespace backlog::commands {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds progress_interval{100};
// A command waits when it is this far ahead, until half has been read.
constexpr size_t events_max = 32;

}  // namespace

class Cursor::Writer final : public SchemaWriter {
public:
    Writer(Cursor& cursor, const rows::Schema& schema, const Shown& shown)
        : cursor_(cursor), schema_(description_of(schema)) {
        for (const Column& column : schema.columns) {
            shown_.push_back(std::ranges::count(shown.omitted, column.field) == 0 ? 1 : 0);
        }
    }

    void write(std::span<const Value> values, const Value& /*label*/) override {
        std::unique_ptr<Batch>& batch = cursor_.filling_;
        if (batch && (batch->is_full() || batch->schema != &schema_)) {
            cursor_.stop_if_cancelled();
            cursor_.flush();
        }
        if (!batch) {
            batch = std::make_unique<Batch>(schema_);
        }
        batch->add(values, shown_);
    }

    void finish() override { cursor_.flush(); }

private:
    Cursor& cursor_;
    const backlog_schema& schema_;
    std::vector<uint8_t> shown_;
};

Cursor::Cursor(const Command& command, Arguments arguments, std::weak_ptr<Shelf> shelf,
               const backlog_listener& listener)
    : command_(command),
      arguments_(std::move(arguments)),
      shelf_(std::move(shelf)),
      listener_(listener),
      progress_due_(Clock::now() + progress_interval) {
    const BlockedSignals blocked;
    // Relative paths must mean what they mean now, wherever the caller goes meanwhile.
    thread_ = std::thread([this, here = Descriptor(::open(".", O_PATH | O_CLOEXEC))]() mutable {
        if (const Descriptor own = std::move(here); ::unshare(CLONE_FS) == 0) {
            std::ignore = ::fchdir(own.get());
        }
        run();
    });
}

Cursor::~Cursor() {
    {
        const std::scoped_lock lock(mutex_);
        cancel();
    }
    changed_.notify_all();
    thread_.join();
}

void Cursor::run() {
    use_output(*this);
    std::unique_ptr<KeptVolume> kept;
    const backlog_status status = guard([&] {
        if (const auto shelf = shelf_.lock()) {
            kept = shelf->take();
        }
        kept = kept ? std::move(kept) : std::make_unique<KeptVolume>();
        arguments_.kept = kept.get();
        is_negative_ = command_.run(arguments_) == Exit::negative;
    });
    Event failure{.causes = backlog_btrfs_causes()};
    if (status != BACKLOG_OK) {
        guard([&] {
            failure.message = with_parameter_names(command_, with_hints(backlog_error_message()));
        });
    }
    if (const auto shelf = shelf_.lock();
        shelf && (status == BACKLOG_OK || status == BACKLOG_STOPPED)) {
        shelf->put(std::move(kept));
    }
    kept.reset();
    const std::scoped_lock lock(mutex_);
    status_ = status;
    failure_ = std::move(failure);
    has_ended_ = true;
    changed_.notify_all();
}

void Cursor::post(Event event) {
    std::unique_lock lock(mutex_);
    if (events_.size() >= events_max) {
        changed_.wait(lock, [&] { return events_.size() <= events_max / 2 || is_cancelled_; });
    }
    events_.push_back(std::move(event));
    lock.unlock();
    changed_.notify_all();
}

std::unique_ptr<SchemaWriter> Cursor::open_rows(Format /*format*/, const rows::Schema& schema,
                                                const Shown& shown) {
    return std::make_unique<Writer>(*this, schema, shown);
}

void Cursor::notice(std::string_view message, uint32_t causes) {
    flush();
    post({.message = with_parameter_names(command_, message), .causes = causes});
}

void Cursor::remark(std::string_view sentence) {
    flush();
    post({.message = with_parameter_names(command_, sentence), .is_remark = true});
}

void Cursor::progress(std::string_view stage, uint64_t done, uint64_t total) {
    stop_if_cancelled();
    const std::scoped_lock lock(mutex_);
    stage_ = stage;
    done_ = done;
    total_ = total;
}

void Cursor::stop_if_cancelled() {
    if (is_cancelled_) {
        throw Error(BACKLOG_STOPPED, "cancelled");
    }
}

void Cursor::flush() {
    if (filling_) {
        post({.rows = std::move(filling_)});
    }
}

void Cursor::document(std::string_view /*bytes*/) {
    refuse("a library writes nothing to standard output; name a file");
}

void Cursor::tell_progress(std::unique_lock<std::mutex>& lock) {
    const auto [stage, done, total] = std::tuple(stage_, done_, total_);
    lock.unlock();
    if (listener_.progress != nullptr && !is_cancelled_ &&
        listener_.progress(listener_.context, stage.c_str(), done, total) != 0) {
        cancel();
    }
    progress_due_ = Clock::now() + progress_interval;
    lock.lock();
}

// Returns false at the end.
bool Cursor::await_event(Event& event) {
    std::unique_lock lock(mutex_);
    for (;;) {
        if (!has_ended_ && Clock::now() >= progress_due_) {
            tell_progress(lock);
        }
        if (changed_.wait_until(lock, progress_due_,
                                [&] { return has_ended_ || !events_.empty(); })) {
            break;
        }
    }
    if (events_.empty()) {
        return false;
    }
    event = std::move(events_.front());
    events_.pop_front();
    if (events_.size() == events_max / 2) {
        changed_.notify_all();
    }
    return true;
}

std::unique_ptr<Batch> Cursor::next() {
    if (!is_of_this_process()) {
        refuse("the command was started before fork(); start it again");
    }
    for (Event event; await_event(event);) {
        if (!event.rows) {
            const btrfs::Reporter reporter{event.is_remark ? listener_.remark : listener_.notice,
                                           nullptr, listener_.context};
            reporter.notice(event.message, event.causes);
        } else if (!is_cancelled_) {
            return std::move(event.rows);
        }
    }
    if (!std::exchange(is_end_read_, true) && is_cancelled_ && status_ == BACKLOG_OK) {
        status_ = BACKLOG_STOPPED;
        failure_ = {.message = "cancelled"};
    }
    if (status_ != BACKLOG_OK) {
        throw btrfs::CausedError(status_, failure_.causes,
                                 failure_.message.empty() ? "out of memory" : failure_.message);
    }
    return nullptr;
}

}  // namespace backlog::commands

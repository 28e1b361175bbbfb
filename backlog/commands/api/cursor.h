// A command that runs on a thread of its own, and what it has given that nobody has read yet.
//
// Commands push rows from deep inside their walks. The thread is what lets a caller pull them.
#pragma once

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "commands/api/batch.h"
#include "commands/common/source.h"

namespace backlog::commands {

// Where a session's volume waits between commands. It has no lock, which fork() could leave held.
class Shelf {
public:
    Shelf() = default;
    Shelf(const Shelf&) = delete;
    ~Shelf() { take(); }

    // Null if there is none. A parent process's is left alone.
    std::unique_ptr<KeptVolume> take() {
        KeptVolume* kept = kept_.exchange(nullptr);
        return std::unique_ptr<KeptVolume>(process_ == getpid() ? kept : nullptr);
    }

    void put(std::unique_ptr<KeptVolume> kept) {
        take();
        process_ = getpid();
        kept.reset(kept_.exchange(kept.release()));
    }

private:
    std::atomic<KeptVolume*> kept_ = nullptr;
    std::atomic<pid_t> process_ = 0;
};

class Cursor : private Output {
public:
    Cursor(const Command& command, Arguments arguments, std::weak_ptr<Shelf> shelf,
           const backlog_listener& listener);
    ~Cursor() override;

    // Null at the end. Throws the command's failure.
    std::unique_ptr<Batch> next();

    void cancel() { is_cancelled_ = true; }
    [[nodiscard]] bool is_negative() const { return is_negative_; }
    [[nodiscard]] bool is_of_this_process() const { return process_ == getpid(); }

private:
    class Writer;

    // Rows, or else a message.
    struct Event {
        std::unique_ptr<Batch> rows;
        std::string message;
        uint32_t causes = 0;
        bool is_remark = false;
    };

    // These run on the command's thread.
    void run();
    void post(Event event);
    std::unique_ptr<SchemaWriter> open_rows(Format format, const rows::Schema& schema,
                                            const Shown& shown) override;
    void notice(std::string_view message, uint32_t causes) override;
    void remark(std::string_view sentence) override;
    void progress(std::string_view stage, uint64_t done, uint64_t total) override;
    void stop_if_cancelled() override;
    void flush() override;
    void document(std::string_view bytes) override;

    // And these on the caller's.
    bool await_event(Event& event);
    void tell_progress(std::unique_lock<std::mutex>& lock);

    const Command& command_;
    Arguments arguments_;
    std::weak_ptr<Shelf> shelf_;
    const backlog_listener listener_;
    const pid_t process_ = getpid();
    std::unique_ptr<Batch> filling_;  // The command's thread's own.
    std::chrono::steady_clock::time_point progress_due_;
    bool is_end_read_ = false;

    std::atomic<bool> is_cancelled_ = false;
    std::atomic<bool> is_negative_ = false;

    std::mutex mutex_;  // For what follows.
    std::condition_variable changed_;
    std::deque<Event> events_;
    std::string stage_;
    uint64_t done_ = 0;
    uint64_t total_ = 0;
    bool has_ended_ = false;
    backlog_status status_ = BACKLOG_OK;
    Event failure_;

    std::thread thread_;
};

}  // namespace backlog::commands

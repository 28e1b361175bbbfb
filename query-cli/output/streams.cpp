// Writes to the standard streams, keeping clear of the progress line.
#include "query-cli/output/streams.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>
#include <backlog/backlog.hpp>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <optional>
#include <utility>

#include "commands/common/hints.h"
#include "query-cli/output/formats.h"
#include "query-cli/signals.h"
#include "support/progress.h"
#include "support/text.h"

namespace backlog::cli {
namespace {

std::function<bool(std::string_view)> notice_taker;
std::function<void(uint64_t, uint64_t)> progress_taker;

void print_message(std::string_view message) {
    support::erase_progress();
    std::fputs(fmt::format("backref-query: {}\n", support::printable(message)).c_str(), stderr);
}

class Streams final : public TextOutput {
public:
    std::unique_ptr<SchemaWriter> open_rows(Format format, const rows::Schema& schema,
                                            const Shown& shown) override {
        return open_projection(format, schema, shown);
    }

    // It comes after the results so far.
    void notice(std::string_view message, uint32_t /*causes*/) override {
        if (!notice_taker || !notice_taker(message)) {
            flush();
            print_message(message);
        }
    }

    void remark(std::string_view sentence) override { notice(sentence, 0); }

    void progress(std::string_view stage, uint64_t done, uint64_t total) override {
        stop_if_interrupted();
        if (progress_taker) {
            progress_taker(done, total);
            return;
        }
        if (!progress_ || stage != stage_) {
            stage_ = stage;
            progress_.emplace(stage_);
        }
        progress_->update(done, total);
    }

    void stop_if_cancelled() override { stop_if_interrupted(); }
    void flush() override { standard_output().flush(); }
    void document(std::string_view bytes) override { standard_output().append(bytes); }

    std::unique_ptr<RowWriter> open_table(std::vector<Column> columns) override {
        return open_aligned(std::move(columns));
    }

    void print_labelled(std::span<const Column> columns, std::span<const Value> values) override {
        print_fields(columns, values);
    }

    void print_line(std::string_view text) override {
        Buffer& buffer = standard_output();
        buffer.append(support::printable(text));
        buffer.append('\n');
        buffer.end_row();
    }

    void start_paragraph() override {
        if (!standard_output().untouched()) {
            standard_output().append('\n');
        }
    }

private:
    std::string stage_;
    std::optional<support::Progress> progress_;
};

}  // namespace

void Buffer::flush() {
    std::string_view rest(buffer_.data(), std::exchange(used_, 0));
    while (!rest.empty()) {
        stop_if_interrupted();
        support::erase_progress();
        const ssize_t written = write(STDOUT_FILENO, rest.data(), rest.size());
        if (written >= 0) {
            written_ = true;
            rest.remove_prefix(static_cast<size_t>(written));
        } else if (errno == EPIPE) {
            interrupt(SIGPIPE);
        } else if (errno == EAGAIN) {
            pollfd writable{.fd = STDOUT_FILENO, .events = POLLOUT};
            poll(&writable, 1, -1);
        } else if (errno != EINTR) {
            throw Error(BACKLOG_IO, fmt::format("cannot write the results: {}", strerror(errno)));
        }
    }
}

Buffer& standard_output() {
    static Buffer output;
    return output;
}

TextOutput& streams() {
    static Streams both;
    return both;
}

void divert_progress(std::function<void(uint64_t, uint64_t)> taker) {
    progress_taker = std::move(taker);
}

void divert_notices(std::function<bool(std::string_view)> taker) {
    notice_taker = std::move(taker);
}

void print_error(const char* message) noexcept {
    if (guard([&] { print_message(with_hints(message)); }) != BACKLOG_OK) {
        std::fputs("backref-query: out of memory\n", stderr);
    }
}

}  // namespace backlog::cli

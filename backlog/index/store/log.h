// The log: Level-0 runs and commit records, appended to one file with one sync a commit.
//
// A commit is a header page, the runs written since the last commit, and any of the record that
// overflows the header. The disk may store those in any order, so a valid header does not prove the
// commit complete. After the sync, the writer notes the log's new end in a seal in page 0, and lets
// the next sync carry that along. Then:
//
//   - up to the seal, a commit was acknowledged, and anything wrong with it is damage;
//   - past the seal, a commit counts only if every one of its pages is intact.
//
// So opening reads one page a commit, and damage is never mistaken for a crash. Two seals take
// turns, so that tearing one leaves the other.
#pragma once

#include <functional>

#include "index/store/manifest.h"
#include "index/store/page_appender.h"

namespace backlog {

class Log {
public:
    // Writes and syncs an empty log.
    static Log create(std::shared_ptr<File> file, uint64_t salt);

    // Replays each complete commit. Changes nothing on the disk.
    static Log open(std::shared_ptr<File> file, uint64_t salt,
                    const std::function<void(const Changes&)>& replay);

    // Makes the disk agree with what open() found. Must come before any append.
    void recover();

    // Where the next commit's runs go.
    PageAppender& appender();

    // Returns once the changes, and the runs appended for them, are durable.
    void commit(const Changes& changes, uint64_t record_salt);

    // Gives back the space of runs that were appended but will never be committed.
    void discard_uncommitted();

    [[nodiscard]] const std::shared_ptr<File>& file() const { return file_; }
    [[nodiscard]] uint64_t pages() const { return appender_.end_page(); }
    [[nodiscard]] uint64_t commits() const { return commits_; }

private:
    Log(std::shared_ptr<File> file, uint64_t salt);

    void read_seals();
    void write_seal();
    [[nodiscard]] bool read_page(uint64_t number, uint64_t salt, uint8_t* page) const;
    [[nodiscard]] bool run_intact(const Run& run) const;
    bool replay_commit(const std::function<void(const Changes&)>& replay);

    std::shared_ptr<File> file_;
    uint64_t salt_;
    uint64_t commits_ = 0;
    uint64_t committed_end_ = 1;
    uint64_t sealed_end_ = 1;
    unsigned next_seal_ = 0;
    PageAppender appender_;
};

}  // namespace backlog

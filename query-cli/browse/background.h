// What the first screen does not need is worked out on a second thread, so that no key waits.
//
// Once that has started, the volume's handle is its alone. The tree of paths needs no handle.
#pragma once

#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "commands/common/deletions.h"
#include "commands/common/source.h"
#include "commands/rows/folding.h"

namespace backlog::cli {

using namespace commands;

// Keeps a copy of each notice. While it holds them, they wait to be printed until it ends.
class NoticeLog {
public:
    NoticeLog();
    NoticeLog(const NoticeLog&) = delete;
    ~NoticeLog();

    void hold();
    [[nodiscard]] std::vector<std::string> all() const;

private:
    mutable std::mutex mutex_;
    std::vector<std::string> notices_;
    size_t printed_ = 0;
    bool is_holding_ = false;
};

class Background {
public:
    Background(const Source& source, const Rules& rules);
    Background(const Background&) = delete;
    ~Background();

    void start();

    [[nodiscard]] bool has_deletions() const;
    [[nodiscard]] bool has_space() const;
    [[nodiscard]] unsigned percent_done() const { return percent_; }

    // These wait, and throw what the work threw.
    [[nodiscard]] const Deletions& deletions() const { return deletions_.get(); }
    [[nodiscard]] const backlog_space& space() const { return *space_.get(); }

    [[nodiscard]] size_t holder_count() const { return subvolumes_.size(); }
    [[nodiscard]] const backlog_btrfs_subvolume& subvolume(uint32_t holder) const {
        return *subvolumes_[holder];
    }

    // In a few words, however many they are.
    [[nodiscard]] std::string describe(std::vector<uint32_t> holders) const;

    // Why it is not proposed for deletion, or an empty phrase.
    [[nodiscard]] std::string_view why_kept(uint32_t holder) const;

private:
    const Source& source_;
    std::vector<const backlog_btrfs_subvolume*> subvolumes_;
    SubvolumeFolder folder_;
    std::packaged_task<Deletions()> list_deletions_;
    std::packaged_task<Planned<backlog_space>()> measure_space_;
    std::shared_future<Deletions> deletions_;
    std::shared_future<Planned<backlog_space>> space_;
    std::atomic<unsigned> percent_{0};
    std::atomic<bool> is_unwanted_{false};
    std::thread thread_;
};

}  // namespace backlog::cli

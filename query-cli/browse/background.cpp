// The candidates come first, since the pane wants them and they are quick.
#include "query-cli/browse/background.h"

#include <algorithm>

#include "query-cli/browse/terminal.h"
#include "query-cli/output/streams.h"

namespace backlog::cli {

NoticeLog::NoticeLog() {
    divert_notices([this](std::string_view message) {
        const std::scoped_lock lock(mutex_);
        notices_.emplace_back(message);
        printed_ += is_holding_ ? 0 : 1;
        return is_holding_;
    });
}

NoticeLog::~NoticeLog() {
    divert_notices(nullptr);
    for (size_t at = printed_; at < notices_.size(); ++at) {
        guard([&] { notice(notices_[at]); });
    }
}

void NoticeLog::hold() {
    const std::scoped_lock lock(mutex_);
    is_holding_ = true;
}

std::vector<std::string> NoticeLog::all() const {
    const std::scoped_lock lock(mutex_);
    return notices_;
}

Background::Background(const Source& source, const Rules& rules)
    : source_(source),
      subvolumes_(subvolumes(source.volume())),
      folder_(source.volume()),
      list_deletions_([&] { return Deletions(source.volume(), rules); }),
      measure_space_(
          [&] { return planned<backlog_space>(backlog_btrfs_measure_space, source.volume()); }),
      deletions_(list_deletions_.get_future()),
      space_(measure_space_.get_future()) {}

Background::~Background() {
    is_unwanted_ = true;
    if (thread_.joinable()) {
        thread_.join();
    }
    divert_progress(nullptr);
}

void Background::start() {
    divert_progress([this](uint64_t done, uint64_t total) {
        if (is_unwanted_) {
            throw Error(BACKLOG_STOPPED, "interrupted");
        }
        percent_ = total == 0 ? 0 : static_cast<unsigned>(100 * std::min(done, total) / total);
    });
    const HeldScreenSignals held;
    thread_ = std::thread([this] {
        list_deletions_();
        measure_space_();
    });
}

bool Background::has_deletions() const {
    return deletions_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

bool Background::has_space() const {
    return space_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

std::string Background::describe(std::vector<uint32_t> holders) const {
    std::ranges::sort(holders);
    std::vector<backlog_holder_span> each;
    each.reserve(holders.size());
    for (const uint32_t holder : holders) {
        each.push_back({holder, holder + 1});
    }
    return folder_.describe(each);
}

std::string_view Background::why_kept(uint32_t holder) const {
    if (subvolume(holder).parent_id == 0) {
        return "cannot be deleted";
    }
    const uint32_t spared = deletions().fate(holder).spared;
    return spared != 0 ? why_spared(spared) : "";
}

}  // namespace backlog::cli

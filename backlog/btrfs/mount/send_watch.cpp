// Reads the command lines of new processes each time, and those of all processes now and then.
#include "btrfs/mount/send_watch.h"

#include <fstream>

namespace backlog::btrfs {
namespace {

constexpr std::chrono::seconds full_scan_interval{1};
constexpr std::chrono::milliseconds youth{250};
constexpr uint64_t young_count_max = 256;

uint64_t newest_process() {
    std::string word;
    for (std::ifstream load("/proc/loadavg"); load >> word;) {
    }
    return std::strtoull(word.c_str(), nullptr, 10);
}

}  // namespace

const char* SendWatch::seen() {
    const Clock::time_point now = Clock::now();
    const uint64_t newest = newest_process();
    if (seen_ == nullptr && (now >= next_full_scan_ || newest - last_process_ > young_count_max)) {
        for (const std::string& name : list_directory("/proc")) {
            if (std::isdigit(name[0] & 0xff) != 0) {
                inspect(name);
            }
        }
        next_full_scan_ = now + full_scan_interval;
    }
    last_process_ = std::clamp(last_process_, newest - std::min(newest, young_count_max), newest);
    while (last_process_ < newest) {
        young_.emplace_back(++last_process_, now + youth);
    }
    std::erase_if(young_, [&](const auto& process) {
        inspect(std::to_string(process.first));
        return now > process.second || !path_exists("/proc/" + std::to_string(process.first));
    });
    return seen_;
}

void SendWatch::inspect(const std::string& process) {
    const std::string folder = "/proc/" + process;
    std::ifstream words(folder + "/cmdline");
    std::string word;
    if (seen_ != nullptr || !std::getline(words, word, '\0') ||
        !word.substr(word.rfind('/') + 1).starts_with("btrfs")) {
        return;
    }
    const char* command = nullptr;
    while (std::getline(words, word, '\0')) {
        if (command == nullptr) {
            // btrfs takes any beginning of a command's name that is not ambiguous.
            for (const char* name : {"send", "receive"}) {
                command = word.size() >= 3 && Bytes(name).starts_with(word) ? name : command;
            }
        } else {
            const std::string path =
                (folder + (word.starts_with('/') ? "/root" : "/cwd/")).append(word);
            guard([&] { seen_ = mount_.own_at(path) ? command : seen_; });
        }
    }
}

}  // namespace backlog::btrfs

// A directory is ranked when it is entered or sorted. Any other key costs only the rows in view.
#include "query-cli/browse/file_list.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "commands/common/output.h"
#include "query-cli/browse/cells.h"
#include "support/numbers.h"

namespace backlog::cli {
namespace {

constexpr size_t matches_max = 10'000;
constexpr size_t bar_cells = 10;

struct FileOrder {
    Key key;
    backlog_btrfs_sort sort;
    std::string_view name;
    std::string_view heading;
};

constexpr std::array<FileOrder, 5> file_orders{{
    {'s', BACKLOG_BTRFS_BY_SHARE, "share", "SHARE"},
    {'S', BACKLOG_BTRFS_BY_SIZE, "size", "SIZE"},
    {'x', BACKLOG_BTRFS_BY_EXCLUSIVE, "exclusive", "EXCLUSIVE"},
    {'o', BACKLOG_BTRFS_BY_SNAPSHOTS_ONLY, "snapshots only", "SNAP-ONLY"},
    {'n', BACKLOG_BTRFS_BY_PATH, "name", ""},
}};

const FileOrder& order_of(backlog_btrfs_sort sort) {
    return *std::ranges::find(file_orders, sort, &FileOrder::sort);
}

uint64_t figure_of(const backlog_btrfs_node& node, backlog_btrfs_sort sort) {
    switch (sort) {
    case BACKLOG_BTRFS_BY_SIZE:
        return node.size;
    case BACKLOG_BTRFS_BY_EXCLUSIVE:
        return node.exclusive;
    case BACKLOG_BTRFS_BY_SNAPSHOTS_ONLY:
        return node.size - node.live;
    default:
        return node.share;
    }
}

double part_of(uint64_t part, uint64_t whole) {
    return whole == 0 ? 0 : std::min(1.0, static_cast<double>(part) / static_cast<double>(whole));
}

}  // namespace

FileList::FileList(const MeasuredTree& tree) : tree_(tree), directory_(tree->focus) {
    open(directory_, std::nullopt);
}

std::optional<uint32_t> FileList::selected() const {
    return entries_.empty() ? std::nullopt : std::optional(entries_[cursor_.at()]);
}

backlog_btrfs_sort FileList::measure() const {
    return sort_ == BACKLOG_BTRFS_BY_PATH ? BACKLOG_BTRFS_BY_SHARE : sort_;
}

void FileList::load() {
    // A focus that is a file is its own one entry.
    backlog_btrfs_cut cut{sort_, tree_[directory_].directory != 0 ? 1U : 0U, 1, SIZE_MAX};
    if (!sought_.empty()) {
        cut = {sort_, cut.depth_min, UINT64_MAX, matches_max, sought_.c_str()};
    }
    entries_ = tree_.rank(directory_, cut, &match_count_);
    if (is_reversed_) {
        std::ranges::reverse(entries_);
    }
    if (has_directories_first_) {
        std::stable_partition(entries_.begin(), entries_.end(),
                              [&](uint32_t id) { return tree_[id].directory != 0; });
    }
    largest_ = 0;
    for (const uint32_t id : entries_) {
        largest_ = std::max(largest_, figure_of(tree_[id], measure()));
    }
}

void FileList::open(uint32_t directory, std::optional<uint32_t> chosen) {
    directory_ = directory;
    sought_.clear();
    load();
    const auto found = std::find(entries_.begin(), entries_.end(), chosen);
    cursor_.place(found != entries_.end() ? found - entries_.begin() : 0, entries_.size());
}

void FileList::search(std::string text) {
    sought_ = std::move(text);
    load();
    cursor_.place(0, entries_.size());
}

void FileList::enter() {
    const std::optional<uint32_t> id = selected();
    if (id && tree_[*id].directory != 0) {
        open(*id, std::nullopt);
    } else if (id && !sought_.empty()) {
        open(*id == tree_->focus ? *id : tree_[*id].parent, id);
    }
}

void FileList::leave() {
    if (!sought_.empty()) {
        search("");
    } else if (directory_ != tree_->focus) {
        open(tree_[directory_].parent, directory_);
    }
}

bool FileList::sort_by(Key key) {
    const auto* order = std::ranges::find(file_orders, key, &FileOrder::key);
    if (order != file_orders.end()) {
        is_reversed_ = order->sort == sort_ && !is_reversed_;
        sort_ = order->sort;
    } else if (key == 't') {
        has_directories_first_ = !has_directories_first_;
    } else {
        return false;
    }
    const uint32_t before = selected().value_or(0);
    load();
    cursor_.follow(entries_, before);
    return true;
}

bool FileList::press(Key key) {
    if (key == keys::right || key == keys::enter) {
        enter();
    } else if (key == keys::left || (key == keys::escape && !sought_.empty())) {
        leave();
    } else if (key == 'g') {
        graph_ = (graph_ + 1) % 4;
    } else {
        return cursor_.move(key) || sort_by(key);
    }
    return true;
}

std::string FileList::title(size_t width) const {
    const std::string path = directory_ == 0 ? "(top level)" : tree_.path(directory_);
    return spread(
        sought_.empty() ? fmt::format(" {}", path) : fmt::format(" '{}' in {}", sought_, path),
        fmt::format("by {}{} ", order_of(sort_).name, is_reversed_ ? ", reversed" : ""), width);
}

std::string FileList::totals() const {
    if (!sought_.empty()) {
        return entries_.size() < match_count_
                   ? fmt::format("The first {} of {} found", entries_.size(), match_count_)
                   : fmt::format("{} found", match_count_);
    }
    const backlog_btrfs_node all = tree_[directory_];
    return fmt::format("{} in {}, {} only in snapshots", support::human_size(all.size),
                       counted(entries_.size(), "item"), support::human_size(all.size - all.live));
}

// A narrow screen keeps its room for the names.
std::vector<backlog_btrfs_sort> FileList::figures_shown(size_t width) const {
    std::vector<backlog_btrfs_sort> shown;
    for (const FileOrder& order : file_orders) {
        const size_t width_min = order.sort == BACKLOG_BTRFS_BY_SIZE ? 100 : 72;
        if (order.sort == measure() || (!order.heading.empty() && width >= width_min)) {
            shown.push_back(order.sort);
        }
    }
    return shown;
}

std::string FileList::graph(uint64_t figure, size_t width) const {
    std::string text;
    if (width >= 44 && (graph_ == 1 || graph_ == 2)) {
        const uint64_t whole = figure_of(tree_[directory_], measure());
        text += fmt::format(" {:5.1f}%", 100 * part_of(figure, whole));
    }
    if (width >= 44 && graph_ % 2 == 0) {
        const auto cells = static_cast<size_t>(std::lround(part_of(figure, largest_) * bar_cells));
        text += fmt::format(" [{:<{}}]", std::string(cells, '#'), bar_cells);
    }
    return text;
}

std::string FileList::heading(size_t width) const {
    std::string text;
    for (const backlog_btrfs_sort sort : figures_shown(width)) {
        text += fmt::format("{:>10}", order_of(sort).heading);
        text.append(sort == measure() ? graph(0, width).size() : 0, ' ');
    }
    return text + "  NAME";
}

void FileList::draw(std::vector<Line>& page, size_t rows, size_t width) {
    if (entries_.empty()) {
        page.push_back({sought_.empty() ? "  No file here has any data."
                                        : "  No name below here has that in it. Esc goes back."});
    }
    const size_t prefix_bytes = directory_ == 0 ? 0 : tree_.path(directory_).size() + 1;
    const std::vector<backlog_btrfs_sort> shown = figures_shown(width);
    cursor_.show(rows, [&](size_t place) {
        const uint32_t id = entries_[place];
        const backlog_btrfs_node node = tree_[id];
        Line line;
        for (const backlog_btrfs_sort sort : shown) {
            line.text += fmt::format("{:>10}", support::human_size(figure_of(node, sort)));
            line.text += sort == measure() ? graph(figure_of(node, sort), width) : "";
        }
        line.text += "  ";
        std::string name = sought_.empty() || id == directory_
                               ? std::string(node.name, node.name_length)
                               : tree_.path(id).substr(prefix_bytes);
        if (node.directory != 0) {
            name += '/';
            line.style = Style::directory;
        }
        std::string_view note;
        if (node.deleted != 0) {
            note = width >= 32 ? " (deleted)" : " (D)";
            line.style = Style::deleted;
        }
        line.text += abridge(name, width - std::min(width, line.text.size() + note.size()));
        line.text += note;
        if (place == cursor_.at()) {
            line.text[0] = '>';
            line.style = Style::selected;
        }
        page.push_back(std::move(line));
    });
}

}  // namespace backlog::cli

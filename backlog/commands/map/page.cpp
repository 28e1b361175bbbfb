// Writes the measurements as the JSON that model.js reads. A user's text enters only through
// PageData::name(), which can leave it out, and leaves no `<` to end the data's element.
#include "commands/map/page.h"

#include <fmt/core.h>

#include <fstream>
#include <unordered_map>

#include "commands/rows/folding.h"
#include "support/text.h"

namespace backlog::commands {
namespace {

// The build joins page.html, style.css and the scripts into one string literal.
constexpr std::string_view frame =
#include "map_page.inc"
    ;
constexpr std::string_view data_mark = "DATA_GOES_HERE";

// Several to each square that the page draws.
constexpr size_t cell_count = 8192;

// No entry has a larger share than its directory, so these paths form a tree, with parents first.
// The limit on depth keeps one long chain of directories from taking all the places.
constexpr backlog_btrfs_cut treemap_cut{
    .sort = BACKLOG_BTRFS_BY_SHARE, .depth_min = 1, .depth_max = 64, .limit = 10'000};

template <typename Items, typename ToJson>
std::string array_json(const Items& items, ToJson to_json) {
    std::string text = "[";
    for (const auto& item : items) {
        text += text.size() > 1 ? "," : "";
        text += to_json(item);
    }
    return text + "]";
}

std::string device_json(const backlog_btrfs_layout_device& device) {
    const auto stripe_json = [](const backlog_btrfs_layout_stripe& stripe) {
        return fmt::format(R"({{"offset":{},"length":{},"chunk":{}}})", stripe.range.start,
                           stripe.range.length, stripe.chunk);
    };
    return fmt::format(R"({{"id":{},"length":{},"stripes":{}}})", device.id, device.length,
                       array_json(std::span(device.stripes, device.stripe_count), stripe_json));
}

class PageData {
public:
    PageData(backlog_btrfs* volume, const Rules& rules, const MapOptions& options)
        : volume_(volume), options_(options), deletions_(volume, rules) {}

    std::string json() {
        const std::string paths = paths_json();
        const auto layout = planned<backlog_btrfs_layout, FreeBtrfs>(backlog_btrfs_measure_layout,
                                                                     volume_, cell_count);
        const backlog_space& space = *layout->space;
        const std::string chunks = array_json(std::span(layout->chunks, layout->chunk_count),
                                              [&](const auto& chunk) { return chunk_json(chunk); });
        const std::string bins =
            array_json(std::span(space.bins, space.bin_count), [&](const backlog_bin& bin) {
                return fmt::format("[{},{},{},{},{}]", bin.amount.data, bin.amount.metadata,
                                   raw_total_of(bin.amount), bin.permanent, set_of(bin.holders));
            });
        const backlog_btrfs_summary about = summary(volume_);
        return fmt::format(
            R"({{"title":{},"generation":{},"total":[{},{}],"subvolumes":{},"offers":{},)"
            R"("paths":{},"devices":{},"chunks":{},"bins":{},"sets":{}}})",
            name(about.label[0] != '\0' ? about.label : uuid_text(about.uuid), "a volume"),
            about.generation, space.total.data, space.total.metadata,
            array_json(subvolumes(volume_),
                       [&](const auto* subvolume) { return subvolume_json(*subvolume, *layout); }),
            array_json(deletions_.offers(), [&](const auto& offer) { return offer_json(offer); }),
            paths, array_json(std::span(layout->devices, layout->device_count), device_json),
            chunks, bins, array_json(sets_, [](std::string_view set) { return set; }));
    }

private:
    [[nodiscard]] std::string name(std::string_view text, std::string_view stand_in) const {
        return support::json_string(support::printable(options_.has_names ? text : stand_in));
    }

    // Each distinct set is written once.
    size_t set_of(const backlog_holders& holders) {
        const auto [found, is_new] = set_numbers_.try_emplace(
            array_json(spans(holders),
                       [](const auto& span) { return fmt::format("{},{}", span.first, span.end); }),
            sets_.size());
        if (is_new) {
            sets_.emplace_back(found->first);
        }
        return found->second;
    }

    [[nodiscard]] std::string subvolume_json(const backlog_btrfs_subvolume& subvolume,
                                             const backlog_btrfs_layout& layout) const {
        const backlog_usage& usage = layout.space->usage[subvolume.holder];
        const uint32_t spared = deletions_.fate(subvolume.holder).spared;
        const std::string stand_in =
            subvolume.parent_id == 0
                ? std::string(subvolume_name(subvolume))
                : fmt::format("{} {}", is_snapshot(subvolume) ? "snapshot" : "subvolume",
                              subvolume.id);
        const std::string_view reason = spared != 0 ? why_spared(spared) : "";
        return fmt::format(
            R"({{"id":{},"path":{},"snapshot":{},"spared":"{}","leader":{},)"
            R"("generation":{},"created":{},"referenced":{},"exclusive":{}}})",
            subvolume.id, name(subvolume_name(subvolume), stand_in), is_snapshot(subvolume),
            subvolume.parent_id == 0 ? "btrfs cannot delete it" : reason,
            layout.branches[subvolume.holder], subvolume.created_generation, subvolume.created_time,
            total_of(usage.referenced), total_of(usage.exclusive));
    }

    // An offer has its command, or else the reason why it has none.
    [[nodiscard]] std::string offer_json(const backlog_offer& offer) const {
        const backlog_btrfs_fate& fate = deletions_.fate(offer.holders[0]);
        const char* key = fate.command != nullptr && options_.has_names ? "command" : "doubt";
        const std::string text =
            fate.command != nullptr ? support::pasteable(fate.command) : fate.doubt;
        return fmt::format(R"({{"holders":{},"{}":{}}})",
                           array_json(std::span(offer.holders, offer.holder_count),
                                      [](uint32_t holder) { return std::to_string(holder); }),
                           key, name(text, "this page was made with --no-names"));
    }

    std::string paths_json() {
        const MeasuredTree tree(volume_, options_.path, BACKLOG_BTRFS_PATHS_WITH_HOLDERS);
        std::vector<uint32_t> ids = tree.rank(tree->focus, treemap_cut);
        ids.insert(ids.begin(), tree->focus);
        const std::vector<backlog_holders> holders = tree.holders(ids);
        std::unordered_map<uint32_t, size_t> places;
        return array_json(ids, [&](uint32_t id) {
            const backlog_btrfs_node node = tree[id];
            const size_t place = places.try_emplace(id, places.size()).first->second;
            const std::string stand_in =
                fmt::format("{} {}", node.directory != 0 ? "directory" : "file", place);
            const std::string own_name = place > 0 ? name({node.name, node.name_length}, stand_in)
                                         : tree->within != nullptr ? name(tree->within, stand_in)
                                                                   : "null";
            return fmt::format("[{},{},{},{},{},{},{},{},{}]", own_name,
                               place > 0 ? places.at(node.parent) : 0, node.directory, node.deleted,
                               node.child_count, node.share, node.size, node.size - node.live,
                               set_of(holders[place]));
        });
    }

    // A logical address can be past what a JavaScript number holds exactly.
    std::string chunk_json(const backlog_btrfs_layout_chunk& chunk) {
        const auto cell_json = [&](const backlog_btrfs_cell& cell) {
            std::string text = fmt::format("[{},{}", cell.held, set_of(cell.holders));
            for (size_t rank = 0; rank < BACKLOG_BTRFS_CELL_BINS && cell.bytes[rank] > 0; ++rank) {
                text += fmt::format(",{},{}", cell.bins[rank], cell.bytes[rank]);
            }
            return text + "]";
        };
        return fmt::format(R"({{"start":"{}","length":{},"kind":"{}","profile":"{}","cells":{}}})",
                           chunk.range.start, chunk.range.length, chunk.kind, chunk.profile,
                           array_json(std::span(chunk.cells, chunk.cell_count), cell_json));
    }

    backlog_btrfs* volume_;
    MapOptions options_;
    Deletions deletions_;
    std::unordered_map<std::string, size_t> set_numbers_;
    std::vector<std::string_view> sets_;  // The keys above, by number.
};

}  // namespace

bool is_map(const std::string& path) {
    // Every release's pages open with these words.
    constexpr std::string_view opening = "<!DOCTYPE html>\n<!-- The map's frame.";
    static_assert(frame.starts_with(opening));
    std::string start(opening.size(), '\0');
    std::ifstream(path).read(start.data(), std::ssize(start));
    return start == opening;
}

std::string render_map(backlog_btrfs* volume, const Rules& rules, const MapOptions& options) {
    const std::string data = PageData(volume, rules, options).json();
    return std::string(frame).replace(frame.find(data_mark), data_mark.size(), data);
}

}  // namespace backlog::commands

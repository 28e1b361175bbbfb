// Writes the measurements as the JSON that model.js reads. Names enter only through json_string(),
// which leaves no `<` in them, so none can end the script element that holds the data.
#include "query-cli/map/page.h"

#include <fmt/core.h>

#include "query-cli/output/folding.h"
#include "query-cli/space.h"
#include "support/text.h"

namespace backlog::cli {
namespace {

// The build joins page.html, style.css and the scripts into one string literal.
constexpr std::string_view frame =
#include "map_page.inc"
    ;
constexpr std::string_view data_mark = "DATA_GOES_HERE";

// Several to each square that the page draws.
constexpr size_t cell_count = 8192;

std::string name_json(std::string_view name) {
    return support::json_string(support::printable(name));
}

template <typename Item, typename ToJson>
std::string array_json(std::span<Item> items, ToJson to_json) {
    std::string text = "[";
    for (const Item& item : items) {
        text += text.size() > 1 ? "," : "";
        text += to_json(item);
    }
    return text + "]";
}

std::string bin_json(const backlog_bin& bin) {
    std::string text = fmt::format("[{},{},{},{}", bin.amount.data, bin.amount.metadata,
                                   raw_total_of(bin.amount), bin.permanent);
    for (const backlog_holder_span& span : spans(bin.holders)) {
        text += fmt::format(",{},{}", span.first, span.end);
    }
    return text + "]";
}

std::string cell_json(const backlog_btrfs_cell& cell) {
    std::string text = fmt::format("[{}", cell.held);
    for (size_t rank = 0; rank < BACKLOG_BTRFS_CELL_BINS && cell.bytes[rank] > 0; ++rank) {
        text += fmt::format(",{},{}", cell.bins[rank], cell.bytes[rank]);
    }
    return text + "]";
}

// A logical address can be past what a JavaScript number holds exactly.
std::string chunk_json(const backlog_btrfs_layout_chunk& chunk) {
    return fmt::format(R"({{"start":"{}","length":{},"kind":"{}","profile":"{}","cells":{}}})",
                       chunk.range.start, chunk.range.length, chunk.kind, chunk.profile,
                       array_json(std::span(chunk.cells, chunk.cell_count), cell_json));
}

std::string device_json(const backlog_btrfs_layout_device& device) {
    const auto stripe_json = [](const backlog_btrfs_layout_stripe& stripe) {
        return fmt::format(R"({{"offset":{},"length":{},"chunk":{}}})", stripe.range.start,
                           stripe.range.length, stripe.chunk);
    };
    return fmt::format(R"({{"id":{},"length":{},"stripes":{}}})", device.id, device.length,
                       array_json(std::span(device.stripes, device.stripe_count), stripe_json));
}

std::string subvolumes_json(const backlog_btrfs* volume, const backlog_btrfs_layout& layout) {
    const auto all = subvolumes(volume);
    return array_json(std::span(all), [&](const backlog_btrfs_subvolume* subvolume) {
        const backlog_usage& usage = layout.space->usage[subvolume->holder];
        return fmt::format(
            R"({{"id":{},"path":{},"snapshot":{},"family":{},"generation":{},"created":{},)"
            R"("referenced":{},"exclusive":{}}})",
            subvolume->id, name_json(subvolume_name(*subvolume)), is_snapshot(*subvolume),
            layout.branches[subvolume->holder], subvolume->created_generation,
            subvolume->created_time, total_of(usage.referenced), total_of(usage.exclusive));
    });
}

}  // namespace

std::string render_map(const Source& source) {
    const auto layout = planned<backlog_btrfs_layout, FreeBtrfs>(backlog_btrfs_measure_layout,
                                                                 source.volume(), cell_count);
    const backlog_btrfs_summary summary = source.summary();
    const backlog_space& space = *layout->space;
    const std::string data = fmt::format(
        R"({{"label":{},"uuid":"{}","generation":{},"total":[{},{}],"subvolumes":{},)"
        R"("devices":{},"chunks":{},"bins":{}}})",
        name_json(summary.label), uuid_text(summary.uuid), summary.generation, space.total.data,
        space.total.metadata, subvolumes_json(source.volume(), *layout),
        array_json(std::span(layout->devices, layout->device_count), device_json),
        array_json(std::span(layout->chunks, layout->chunk_count), chunk_json),
        array_json(std::span(space.bins, space.bin_count), bin_json));
    return std::string(frame).replace(frame.find(data_mark), data_mark.size(), data);
}

}  // namespace backlog::cli

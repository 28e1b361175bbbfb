// Keys are big-endian, so that they sort as their numbers do. A list of pairs is cut into pages,
// never between equal first numbers, and each page is keyed by its last first number.
#include "btrfs/catalog/segment.h"

#include "base/parallel.h"

#include <fmt/core.h>

namespace backlog::btrfs {
namespace {

constexpr size_t page_pairs = 128;
constexpr size_t id_digits = 16;

class TableKey {
public:
    template <typename... Numbers>
    explicit TableKey(Space space, Numbers... numbers) : bytes_{static_cast<char>(space)} {
        (append(numbers), ...);
    }
    operator Bytes() const { return {bytes_.data(), size_}; }

private:
    void append(uint64_t number) {
        number = htobe64(number);
        std::memcpy(bytes_.data() + size_, &number, sizeof number);
        size_ += sizeof number;
    }

    std::array<char, 1 + sizeof(SummaryKey)> bytes_;
    size_t size_ = 1;
};

bool is_in(Space space, Bytes key) {
    return key.starts_with(static_cast<char>(space));
}

TableKey table_key(const SummaryKey& key) {
    return TableKey(Space::summaries, key.place, key.generation, key.address);
}

std::optional<Bytes> value_at(Table::Cursor& cursor, Bytes key) {
    return cursor.seek(key) && cursor.key() == key ? std::optional(cursor.value()) : std::nullopt;
}

void put_summary(TableWriter::Part& part, const SegmentWriter::Item& item, std::string& joined) {
    const auto [front, back] = item.second;
    part.put(table_key(item.first), back.empty() ? front : joined.assign(front).append(back));
}

}  // namespace

std::string SegmentInfo::file_name() const {
    return fmt::format("{:016x}.sst", id);
}

bool SegmentInfo::is_file_name(const std::string& name) {
    return name.find_first_not_of("0123456789abcdef") == id_digits &&
           name.substr(id_digits) == ".sst";
}

Segment::Walk::Walk(const Segment& segment) : cursor_(*segment.table_) {
    settle(cursor_.seek(TableKey(Space::summaries)));
}

void Segment::Walk::settle(bool valid) {
    done_ = !valid || !is_in(Space::summaries, cursor_.key());
    if (!done_) {
        Decoder in(cursor_.key().substr(1), the_catalog);
        const auto number = [&] { return __builtin_bswap64(in.get_fixed()); };
        key_ = {number(), number(), number()};
    }
}

Segment::Segment(Directory& directory, const SegmentInfo& info)
    : info_(info),
      table_(std::make_shared<Table>(directory.open(info.file_name(), Access::read), info.seal)) {}

bool Segment::may_have(const Pointer& pointer) const {
    return pointer.address >= info_.low.address && pointer.address <= info_.high.address &&
           pointer.generation >= info_.low.generation &&
           pointer.generation <= info_.high.generation;
}

std::optional<Bytes> Segment::summary(const Pointer& pointer) {
    const auto [address, generation] = pointer;
    if (!may_have(pointer)) {
        return std::nullopt;
    }
    if (info_.by_address) {
        return value_at(nodes_, TableKey(Space::summaries_by_address, address, generation));
    }
    for (const Pair& at : pairs_of(Space::places, address, places_)) {
        if (const auto found = summary(SummaryKey{at.second, generation, address})) {
            return found;
        }
    }
    return std::nullopt;
}

std::optional<Bytes> Segment::summary(const SummaryKey& key) {
    if (info_.by_address || !may_have(key.pointer()) || level_at(key.place) > info_.level_high) {
        return std::nullopt;
    }
    const TableKey wanted = table_key(key);
    if (level_at(key.place) > 0) {
        return value_at(nodes_, wanted);
    }
    // Neighbours are often read in turn, and a step costs a tenth of a search.
    const std::optional<SummaryKey> last = std::exchange(last_leaf_, std::nullopt);
    const bool is_next = last && *last < key && are_near(last->place, key.place) &&
                         leaves_.next() && leaves_.key() == Bytes(wanted);
    const std::optional<Bytes> found = is_next ? leaves_.value() : value_at(leaves_, wanted);
    last_leaf_ = found ? std::optional(key) : std::nullopt;
    return found;
}

std::optional<Bytes> Segment::record(Space space) {
    return value_at(pages_, TableKey(space));
}

std::span<const Pair> Segment::pairs_of(Space space, uint64_t first, Pages& read) {
    auto page = read.lower_bound(first);
    if (page == read.end() || first < page->second.low) {
        std::vector<Pair> pairs;
        if (pages_.seek(TableKey(space, first)) && is_in(space, pages_.key())) {
            pairs.reserve(page_pairs);
            for (PairReader reader{{pages_.value(), the_catalog}}; reader.next();) {
                pairs.push_back(reader.pair);
            }
        }
        const uint64_t low = pairs.empty() ? first : std::min(first, pairs.front().first);
        const uint64_t high = pairs.empty() ? UINT64_MAX : pairs.back().first;
        page = read.insert_or_assign(high, Page{low, std::move(pairs)}).first;
    }
    const std::vector<Pair>& pairs = page->second.pairs;
    return {std::ranges::lower_bound(pairs, first, {}, &Pair::first),
            std::ranges::upper_bound(pairs, first, {}, &Pair::first)};
}

bool Segment::is_whole(const Pointer& pointer) {
    if (pointer.generation < info_.whole_generation_low ||
        pointer.generation > info_.whole_generation_high) {
        return false;
    }
    return std::ranges::binary_search(pairs_of(Space::wholes, pointer.address, wholes_),
                                      Pair(pointer.address, pointer.generation));
}

std::span<const Pair> Segment::renames(uint64_t inode) {
    return info_.renames == 0 ? std::span<const Pair>() : pairs_of(Space::renames, inode, renames_);
}

void Segment::for_each_pair(Space space, const std::function<void(const Pair&)>& visit) {
    for (bool valid = pages_.seek(TableKey(space)); valid && is_in(space, pages_.key());
         valid = pages_.next()) {
        for (PairReader reader{{pages_.value(), the_catalog}}; reader.next();) {
            visit(reader.pair);
        }
    }
}

// The id is random, so that no name ever returns, even after the index is rebuilt.
SegmentWriter::SegmentWriter(Directory& directory)
    : info_{.id = directory.random()}, table_(directory.open(info_.file_name(), Access::create)) {}

SegmentInfo SegmentWriter::write(Directory& directory, std::span<const Item> items) {
    SegmentWriter writer(directory);
    std::vector<std::span<const Item>> parts;
    size_t bytes = 0;
    auto first = items.begin();
    for (auto item = first; item != items.end(); ++item) {
        if (bytes >= TableWriter::part_bytes) {
            parts.emplace_back(std::exchange(first, item), item);
            bytes = 0;
        }
        bytes += item->second.front.size() + item->second.back.size();
        writer.note(item->first);
    }
    // The last part has the pairs too, and takes longest.
    parts.emplace(parts.begin(), first, items.end());
    run_parallel(count_workers(), parts.size(), [&](size_t /*worker*/, size_t number) {
        TableWriter::Part own(writer.table_);
        std::string joined;
        for (const Item& item : parts[number]) {
            put_summary(number == 0 ? writer.part_ : own, item, joined);
        }
        number == 0 ? writer.put_rest({}) : own.flush();
    });
    writer.info_.seal = writer.table_.finish();
    return writer.info_;
}

void SegmentWriter::put(const Item& item) {
    if (part_.is_full()) {
        part_.flush();
    }
    put_summary(part_, item, joined_);
    note(item.first);
}

void SegmentWriter::note(const SummaryKey& key) {
    const auto [place, generation, address] = key;
    places_.add({address, place});
    if (level_at(place) == 0) {
        wholes_.add({address, generation});
    }
    info_.level_high = std::max(info_.level_high, level_at(place));
    ++info_.summaries;
    info_.low = {std::min(info_.low.address, address), std::min(info_.low.generation, generation)};
    info_.high = {std::max(info_.high.address, address),
                  std::max(info_.high.generation, generation)};
}

void SegmentWriter::put_pairs(Space space, PairList& pairs) {
    Encoder page;
    size_t count = 0;
    uint64_t last = 0;
    const auto end_page = [&] {
        if (part_.is_full()) {
            part_.flush();
        }
        part_.put(TableKey(space, std::exchange(last, 0)), std::exchange(page, {}).take());
        count = 0;
    };
    pairs.drain([&](const Pair& pair) {
        const auto [first, second] = pair;
        if (count >= page_pairs && first != last) {
            end_page();
        }
        page.put(first - std::exchange(last, first), second);
        ++count;
        if (space == Space::wholes) {
            info_.whole_generation_low = std::min(info_.whole_generation_low, second);
            info_.whole_generation_high = std::max(info_.whole_generation_high, second);
        }
        info_.renames += space == Space::renames ? 1 : 0;
    });
    if (count > 0) {
        end_page();
    }
}

void SegmentWriter::put_rest(Rest rest) {
    if (rest.chunks) {
        part_.put(TableKey(Space::chunks), *rest.chunks);
    }
    rest.wholes.drain([&](const Pair& block) { wholes_.add(block); });
    put_pairs(Space::wholes, wholes_);
    put_pairs(Space::places, places_);
    put_pairs(Space::renames, rest.renames);
    if (rest.inventory) {
        part_.put(TableKey(Space::inventory), *rest.inventory);
    }
    part_.flush();
}

SegmentInfo SegmentWriter::finish(Rest rest) {
    put_rest(std::move(rest));
    info_.seal = table_.finish();
    return info_;
}

}  // namespace backlog::btrfs

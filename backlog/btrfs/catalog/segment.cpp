// Keys are big-endian, so that they sort as their numbers do. A list of pairs is cut into pages,
// never between equal first numbers, and each page is keyed by its last first number.
#include "btrfs/catalog/segment.h"

#include "base/system.h"

#include <fmt/core.h>
#include <sys/random.h>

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

    std::array<char, 17> bytes_;
    size_t size_ = 1;
};

bool is_in(Space space, Bytes key) {
    return key.starts_with(static_cast<char>(space));
}

void unpack_page(Bytes page, std::vector<Pair>& out) {
    uint64_t first = 0;
    for (ByteReader in(page); !in.done();) {
        first += in.varint();
        out.emplace_back(first, in.varint());
    }
}

// Random, so that no name ever returns, even after the index is rebuilt.
uint64_t new_id() {
    uint64_t id = 0;
    if (::getrandom(&id, sizeof id, 0) != sizeof id) {
        fail_system("draw", "a random file name");
    }
    return id;
}

}  // namespace

std::string SegmentInfo::file_name() const {
    return fmt::format("{:016x}.sst", id);
}

bool SegmentInfo::is_file_name(const std::string& name) {
    return name.find_first_not_of("0123456789abcdef") == id_digits &&
           name.substr(id_digits) == ".sst";
}

Segment::Walk::Walk(const Segment& segment) : cursor_(segment.table_) {
    settle(cursor_.seek(TableKey(Space::summaries)));
}

void Segment::Walk::settle(bool valid) {
    pointer_.reset();
    if (valid && is_in(Space::summaries, cursor_.key())) {
        ByteReader in(cursor_.key().substr(1));
        pointer_ = Pointer{__builtin_bswap64(in.fixed()), __builtin_bswap64(in.fixed())};
    }
}

Segment::Segment(const std::string& directory, const SegmentInfo& info)
    : info_(info), table_(directory + "/" + info.file_name(), info.seal), cursor_(table_) {}

std::optional<Bytes> Segment::summary(const Pointer& pointer) {
    const TableKey key(Space::summaries, pointer.address, pointer.generation);
    if (pointer.address < info_.low.address || pointer.address > info_.high.address ||
        pointer.generation < info_.low.generation || pointer.generation > info_.high.generation ||
        !cursor_.seek(key) || cursor_.key() != Bytes(key)) {
        return std::nullopt;
    }
    return cursor_.value();
}

std::optional<Bytes> Segment::record(Space space) {
    if (!cursor_.seek(TableKey(space)) || !is_in(space, cursor_.key())) {
        return std::nullopt;
    }
    return cursor_.value();
}

std::span<const Pair> Segment::pairs_of(Space space, uint64_t first, Page& page) {
    if (first < page.low || first > page.high) {
        std::vector<Pair> pairs;
        pairs.reserve(2 * page_pairs);
        if (cursor_.seek(TableKey(space, first)) && is_in(space, cursor_.key())) {
            unpack_page(cursor_.value(), pairs);
        }
        page = {pairs.empty() ? first : std::min(first, pairs.front().first),
                pairs.empty() ? UINT64_MAX : pairs.back().first, std::move(pairs)};
    }
    return {std::ranges::lower_bound(page.pairs, first, {}, &Pair::first),
            std::ranges::upper_bound(page.pairs, first, {}, &Pair::first)};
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

void Segment::append_pairs(Space space, std::vector<Pair>& out) {
    for (bool valid = cursor_.seek(TableKey(space)); valid && is_in(space, cursor_.key());
         valid = cursor_.next()) {
        unpack_page(cursor_.value(), out);
    }
}

SegmentWriter::SegmentWriter(const std::string& directory)
    : info_{.id = new_id()}, table_(directory + "/" + info_.file_name()) {}

void SegmentWriter::put_summary(const Pointer& pointer, Bytes summary) {
    table_.put(TableKey(Space::summaries, pointer.address, pointer.generation), summary);
    ++info_.summaries;
    info_.low = {std::min(info_.low.address, pointer.address),
                 std::min(info_.low.generation, pointer.generation)};
    info_.high = {pointer.address, std::max(info_.high.generation, pointer.generation)};
}

void SegmentWriter::put_record(Space space, Bytes record) {
    table_.put(TableKey(space), record);
}

void SegmentWriter::put_pairs(Space space, std::vector<Pair> pairs) {
    std::ranges::sort(pairs);
    pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
    for (size_t at = 0; at < pairs.size();) {
        ByteWriter page;
        uint64_t last = 0;
        for (const size_t full = at + page_pairs;
             at < pairs.size() && (at < full || pairs[at].first == last); ++at) {
            page.varint(pairs[at].first - last);
            page.varint(pairs[at].second);
            last = pairs[at].first;
        }
        table_.put(TableKey(space, last), page.take());
    }
    if (space == Space::renames) {
        info_.renames = pairs.size();
    } else if (!pairs.empty()) {
        const auto [low, high] = std::ranges::minmax(pairs, {}, &Pair::second);
        info_.whole_generation_low = low.second;
        info_.whole_generation_high = high.second;
    }
}

SegmentInfo SegmentWriter::finish() {
    info_.seal = table_.finish();
    return info_;
}

}  // namespace backlog::btrfs

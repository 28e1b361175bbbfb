#include "fsim/trace/nfs_record.h"

#include <algorithm>
#include <utility>

#include "fsim/trace/player.h"

namespace fsim {
namespace {

// In version 2, a size of all ones leaves the size alone.
constexpr uint64_t size_not_set = UINT32_MAX;

class Words {
public:
    explicit Words(std::string_view text) : rest_(text) {}

    // Empty at the end. A quoted name is one word, spaces and all.
    std::string_view next() {
        const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
        const auto* const first = std::find_if_not(rest_.begin(), rest_.end(), is_blank);
        const bool quoted = first != rest_.end() && *first == '"';
        const auto* const last = std::find_if(
            quoted ? std::find(first + 1, rest_.end(), '"') : first, rest_.end(), is_blank);
        rest_ = {last, rest_.end()};
        return {first, last};
    }

private:
    std::string_view rest_;
};

bool is_direction(std::string_view word) {
    return word == "C3" || word == "R3" || word == "C2" || word == "R2";
}

bool is_transport(std::string_view word) {
    return word == "U" || word == "T";
}

bool starts_trailer(std::string_view word) {
    return word == "con" || word.starts_with("status=");
}

std::string_view* text_for(NfsRecord& record, std::string_view key) {
    if (key == "fh") {
        return &record.handle;
    }
    if (key == "fh2") {
        return &record.second_handle;
    }
    if (key == "name" || key == "fn") {
        return &record.name;
    }
    return key == "name2" || key == "fn2" ? &record.second_name : nullptr;
}

std::optional<uint64_t>* number_for(NfsNumbers& numbers, std::string_view key) {
    if (key == "off" || key == "offset") {
        return &numbers.offset;
    }
    if (key == "count" || key == "tcount") {
        return &numbers.count;
    }
    if (key == "size") {
        return &numbers.size;
    }
    if (key == "used") {
        return &numbers.used;
    }
    if (key == "ftype") {
        return &numbers.type;
    }
    return key == "nlink" ? &numbers.links : nullptr;
}

// Reads the pairs from `key` up to the trailer.
std::optional<Fault> read_pairs(Words& words, std::string_view key, NfsRecord& record) {
    std::optional<Fault> fault;
    for (std::string_view value; !starts_trailer(key); key = words.next()) {
        const std::string_view previous = std::exchange(value, words.next());
        // The second and third tests find the start of another record, run into a cut line.
        if (value.empty() || (is_transport(previous) && is_direction(key)) ||
            (is_transport(key) && is_direction(value))) {
            return Fault::cut_line;
        }
        if (starts_trailer(value)) {
            break;  // Some procedures print a word with no key.
        }
        if (auto* text = text_for(record, key); text != nullptr && text->empty()) {
            *text = value;
        } else if (auto* number = number_for(record.numbers, key); number != nullptr && !*number) {
            *number = parse_digits(value, 16);
            if (!*number) {
                fault = Fault::malformed_line;  // Unless the rest shows that it was cut here.
            }
        }
    }
    return fault;
}

}  // namespace

std::variant<NfsRecord, Fault> parse_nfs_record(std::string_view text) {
    Words words(text);
    const std::optional<double> time = parse_decimal(words.next());
    const std::string_view source = words.next();
    const std::string_view destination = words.next();
    const std::string_view transport = words.next();
    const std::string_view direction = words.next();
    const std::optional<uint64_t> xid = parse_digits(words.next(), 16);
    words.next();  // The procedure's number, which differs between versions.
    const std::string_view procedure = words.next();
    if (time && procedure.empty()) {
        return Fault::cut_line;
    }
    if (!time || !is_transport(transport) || !is_direction(direction) || !xid) {
        return Fault::malformed_line;
    }
    if (text.find("SHORT PACKET") != std::string_view::npos) {
        return Fault::short_packet;
    }

    const bool is_call = direction[0] == 'C';
    const std::string_view server = is_call ? destination : source;
    NfsRecord record{.time = *time,
                     .client = is_call ? source : destination,
                     .server_host = server.substr(0, server.rfind('.')),
                     .is_call = is_call,
                     .xid = *xid,
                     .procedure = procedure};
    std::string_view word = words.next();
    if (!is_call && !starts_trailer(word)) {
        record.succeeded = word == "OK";
        record.error = parse_digits(word, 16);
        word = words.next();
    }
    if (const std::optional<Fault> fault = read_pairs(words, word, record)) {
        return *fault;
    }
    if (is_call && direction[1] == '2' && record.numbers.size == size_not_set) {
        record.numbers.size.reset();
    }
    return record;
}

}  // namespace fsim

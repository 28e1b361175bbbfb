// Trims, splits, validates and escapes text.
#include "support/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace backlog::support {
namespace {

// No-break space, narrow no-break space, zero-width space and byte-order mark.
constexpr std::array<std::string_view, 4> wide_blanks{"\u00a0", "\u202f", "\u200b", "\ufeff"};

// 0x1a is the end-of-file mark of old Windows programs.
bool is_blank(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r') || byte == '\x1a';
}

bool is_ascii(char byte) {
    return static_cast<unsigned char>(byte) < 0x80;
}

// The length of the blank at the start of `text`, which is not empty, or 0.
size_t leading_blank(std::string_view text) {
    if (is_ascii(text.front())) {
        return is_blank(text.front()) ? 1 : 0;
    }
    for (const std::string_view blank : wide_blanks) {
        if (text.starts_with(blank)) {
            return blank.size();
        }
    }
    return 0;
}

size_t trailing_blank(std::string_view text) {
    if (is_ascii(text.back())) {
        return is_blank(text.back()) ? 1 : 0;
    }
    for (const std::string_view blank : wide_blanks) {
        if (text.ends_with(blank)) {
            return blank.size();
        }
    }
    return 0;
}

}  // namespace

std::string_view trim(std::string_view text) {
    size_t blank = 0;
    while (!text.empty() && (blank = leading_blank(text)) != 0) {
        text.remove_prefix(blank);
    }
    while (!text.empty() && (blank = trailing_blank(text)) != 0) {
        text.remove_suffix(blank);
    }
    return text;
}

std::string_view without_comment(std::string_view line) {
    return trim(line.substr(0, line.find('#')));
}

void split_words(std::string_view text, std::vector<std::string_view>& words) {
    words.clear();
    size_t begin = 0;
    for (size_t at = 0; at <= text.size();) {
        const size_t blank = at == text.size() ? 1 : leading_blank(text.substr(at));
        if (blank == 0) {
            ++at;
            continue;
        }
        if (at > begin) {
            words.push_back(text.substr(begin, at - begin));
        }
        at += blank;
        begin = at;
    }
}

std::string wrap(std::string text, size_t columns) {
    for (size_t at = 0, line = 0, space = 0; at < text.size(); ++at) {
        space = text[at] == ' ' ? at : space;
        if (text[at] == '\n') {
            line = at + 1;
        } else if (at - line >= columns && space > line) {
            text[space] = '\n';
            line = space + 1;
        }
    }
    return text;
}

std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& byte : result) {
        if (byte >= 'A' && byte <= 'Z') {
            byte = static_cast<char>(byte - 'A' + 'a');
        }
    }
    return result;
}

CodePoint first_code_point(std::string_view text) {
    utf8proc_int32_t value = 0;
    const utf8proc_ssize_t bytes =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &value);
    return bytes > 0 ? CodePoint{static_cast<char32_t>(value), static_cast<size_t>(bytes)}
                     : CodePoint{0, 0};
}

size_t display_columns(std::string_view text) {
    if (std::ranges::all_of(text, is_ascii)) {
        return text.size();
    }
    size_t columns = 0;
    while (!text.empty()) {
        const CodePoint point = first_code_point(text);
        columns += static_cast<size_t>(utf8proc_charwidth(static_cast<int32_t>(point.value)));
        text.remove_prefix(std::max<size_t>(point.bytes, 1));
    }
    return columns;
}

bool is_utf8(std::string_view text) {
    while (!text.empty()) {
        const size_t bytes = first_code_point(text).bytes;
        if (bytes == 0) {
            return false;
        }
        text.remove_prefix(bytes);
    }
    return true;
}

bool is_control(char32_t value) {
    return value < 0x20 || (value >= 0x7f && value <= 0x9f) || value == 0x61c || value == 0x200e ||
           value == 0x200f || (value >= 0x2028 && value <= 0x202e) ||
           (value >= 0x2066 && value <= 0x2069);
}

std::string printable(std::string_view text) {
    if (std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; })) {
        return std::string(text);
    }
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        const CodePoint point = first_code_point(text);
        const std::string_view bytes = text.substr(0, point.bytes == 0 ? 1 : point.bytes);
        if (point.bytes != 0 && !is_control(point.value)) {
            result += bytes;
        } else if (bytes == "\n" || bytes == "\t") {
            result += bytes == "\n" ? "\\n" : "\\t";
        } else {
            for (const char byte : bytes) {
                result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
            }
        }
        text.remove_prefix(bytes.size());
    }
    return result;
}

std::string pasteable(std::string_view command) {
    std::string result;
    while (!command.empty()) {
        const std::string_view bytes =
            command.substr(0, std::max<size_t>(first_code_point(command).bytes, 1));
        const std::string shown = printable(bytes);
        result += shown == bytes ? shown : fmt::format("'$'{}''", shown);
        command.remove_prefix(bytes.size());
    }
    return result;
}

std::string json_string(std::string_view text) {
    std::string result = "\"";
    while (!text.empty()) {
        const auto [value, bytes] = first_code_point(text);
        if (bytes == 0) {
            result += "\ufffd";
        } else if (is_control(value) || value == '<') {
            result += fmt::format("\\u{:04x}", static_cast<uint32_t>(value));
        } else {
            result += value == '"' || value == '\\' ? "\\" : "";
            result += text.substr(0, bytes);
        }
        text.remove_prefix(bytes == 0 ? 1 : bytes);
    }
    return result + '"';
}

std::string in_quotes(std::string_view text) {
    constexpr size_t shown_bytes_max = 200;
    return fmt::format("'{}{}'", printable(text.substr(0, shown_bytes_max)),
                       text.size() > shown_bytes_max ? "..." : "");
}

}  // namespace backlog::support

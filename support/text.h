// Small operations on bytes that are probably, but not surely, UTF-8.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace backlog::support {

// Drops blanks at both ends, with the invisible ones that pasting from a web page brings along.
std::string_view trim(std::string_view text);

// The part of a line before any `#`, trimmed.
std::string_view without_comment(std::string_view line);

// Replaces `words` with the runs of non-blanks in `text`.
void split_words(std::string_view text, std::vector<std::string_view>& words);

// Breaks lines at spaces so that they fit, where their words allow. Bytes count as columns.
std::string wrap(std::string text, size_t columns);

// Changes ASCII letters only.
std::string lower_case(std::string_view text);

struct CodePoint {
    char32_t value;
    size_t bytes;  // 0 if the text does not begin with valid UTF-8.
};

// Decodes the start of `text`, which is not empty.
CodePoint first_code_point(std::string_view text);

bool is_utf8(std::string_view text);

// How many terminal columns printable text takes.
size_t display_columns(std::string_view text);

// Whether a terminal would act on the character, or reorder the text around it.
bool is_control(char32_t value);

// The text made safe for a terminal: control characters and invalid bytes become \n, \t or \xNN.
std::string printable(std::string_view text);

// The same for a shell command that has all such bytes in single quotes. It still means the same,
// since they become $'\xNN'.
std::string pasteable(std::string_view command);

// A JSON string with its quotes, safe on a terminal and inside an HTML script element. Each
// invalid byte becomes U+FFFD.
std::string json_string(std::string_view text);

// For messages: printable, in single quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

}  // namespace backlog::support

// JSON, JSON Lines and CSV, streamed. One row is one line in each.
//
// An answer can have hundreds of millions of rows, so they are written straight into the output
// buffer, with no document built first and no allocation for an ordinary name.
#include <fmt/core.h>

#include <cassert>
#include <utility>

#include "query-cli/output/formats.h"
#include "query-cli/output/streams.h"
#include "support/text.h"

namespace backlog::cli {
namespace {

// Whether `text` is printable ASCII without the bytes in `Special`. Has no branch, to vectorise.
template <char... Special>
bool is_plain(std::string_view text) {
    unsigned char odd = 0;
    for (const char byte : text) {
        odd |= static_cast<unsigned char>((static_cast<unsigned char>(byte - ' ') > '~' - ' ') |
                                          ((byte == Special) | ...));
    }
    return odd == 0;
}

void append_hex(Buffer& output, std::string_view bytes) {
    for (const char byte : bytes) {
        output.append("0123456789abcdef"[(byte >> 4) & 15]);
        output.append("0123456789abcdef"[byte & 15]);
    }
}

// Flags and numbers read the same in every machine format.
void append_scalar(Buffer& output, const Value& value) {
    if (value.kind == Value::Kind::flag) {
        output.append(value.number != 0 ? "true" : "false");
        return;
    }
    if (value.kind == Value::Kind::negative) {
        output.append('-');
    }
    output.append_number(value.number);
}

void append_list(Buffer& output, const Value& value, char separator) {
    size_t separators = 0;
    for (const uint64_t number : value.numbers()) {
        output.append(separator, std::exchange(separators, 1));
        output.append_number(number);
    }
}

class JsonWriter final : public RowWriter {
public:
    JsonWriter(const std::vector<Column>& columns, bool as_array) : as_array_(as_array) {
        for (const Column& column : columns) {
            keys_.push_back(fmt::format(R"(,"{}":)", column.field));
            hex_keys_.push_back(column.type == Type::name
                                    ? fmt::format(R"(,"{}_hex":")", column.field)
                                    : std::string());
        }
    }

    void write(std::span<const Value> values) override {
        assert(values.size() == keys_.size());
        output_.append(!as_array_ ? "{" : (started_ ? ",\n{" : "[\n{"));
        started_ = true;
        size_t skipped_comma = 1;
        for (size_t at = 0; at < values.size(); ++at) {
            if (values[at].kind != Value::Kind::absent) {
                output_.append(std::string_view(keys_[at]).substr(skipped_comma));
                skipped_comma = 0;
                append_value(values[at], hex_keys_[at]);
            }
        }
        output_.append(as_array_ ? "}" : "}\n");
        output_.end_row();
    }

    void finish() override {
        if (as_array_) {
            output_.append(started_ ? "\n]\n" : "[]\n");
        }
    }

private:
    void append_value(const Value& value, std::string_view hex_key) {
        if (value.kind == Value::Kind::null) {
            output_.append("null");
        } else if (value.kind == Value::Kind::numbers) {
            output_.append('[');
            append_list(output_, value, ',');
            output_.append(']');
        } else if (value.kind != Value::Kind::text) {
            append_scalar(output_, value);
        } else if (is_plain<'"', '\\'>(value.text)) {
            output_.append('"');
            output_.append(value.text);
            output_.append('"');
        } else {
            output_.append(support::json_string(value.text));
            if (!hex_key.empty() && !support::is_utf8(value.text)) {
                output_.append(hex_key);
                append_hex(output_, value.text);
                output_.append('"');
            }
        }
    }

    Buffer& output_ = standard_output();
    std::vector<std::string> keys_;
    std::vector<std::string> hex_keys_;
    bool as_array_;
    bool started_ = false;
};

// Spreadsheets evaluate a cell that begins with one of these, even in quotes or after spaces.
bool looks_like_formula(std::string_view text) {
    const size_t first = text.find_first_not_of(' ');
    return first != std::string_view::npos &&
           (text[first] == '=' || text[first] == '+' || text[first] == '-' || text[first] == '@');
}

class CsvWriter final : public RowWriter {
public:
    explicit CsvWriter(std::vector<Column> columns) : columns_(std::move(columns)) {}

    void write(std::span<const Value> values) override {
        assert(values.size() == columns_.size());
        start();
        for (size_t at = 0; at < values.size(); ++at) {
            const Value& value = values[at];
            bool exact = true;
            if (value.kind == Value::Kind::text) {
                exact = append_text(value.text);
            } else if (value.kind == Value::Kind::numbers) {
                append_list(output_, value, ' ');
            } else if (value.kind != Value::Kind::absent && value.kind != Value::Kind::null) {
                append_scalar(output_, value);
            }
            if (columns_[at].type == Type::name) {
                output_.append(',');
                append_hex(output_, exact ? "" : value.text);
            }
            output_.append(at + 1 < values.size() ? ',' : '\n');
        }
        output_.end_row();
    }

    void finish() override { start(); }

private:
    void start() {
        if (started_) {
            return;
        }
        started_ = true;
        for (const Column& column : columns_) {
            output_.append(column.field);
            if (column.type == Type::name) {
                output_.append(fmt::format(",{}_hex", column.field));
            }
            output_.append(&column != &columns_.back() ? ',' : '\n');
        }
    }

    // Returns whether a CSV reader gets back exactly `text`. Semicolons are quoted too, since they
    // separate cells in much of the world.
    bool append_text(std::string_view text) {
        const bool formula = looks_like_formula(text);
        if (!formula && is_plain<'"', ',', ';'>(text)) {
            output_.append(text);
            return true;
        }
        const std::string shown = (formula ? "'" : "") + support::printable(text);
        output_.append('"');
        for (const char byte : shown) {
            output_.append(byte, byte == '"' ? 2 : 1);
        }
        output_.append('"');
        return shown == text;
    }

    Buffer& output_ = standard_output();
    std::vector<Column> columns_;
    bool started_ = false;
};

}  // namespace

std::unique_ptr<RowWriter> open_json(const std::vector<Column>& columns, bool as_array) {
    return std::make_unique<JsonWriter>(columns, as_array);
}

std::unique_ptr<RowWriter> open_csv(std::vector<Column> columns) {
    return std::make_unique<CsvWriter>(std::move(columns));
}

}  // namespace backlog::cli

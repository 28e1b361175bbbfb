// Rows that own their text and lists.
#pragma once

#include <backlog/commands.h>

#include <algorithm>
#include <memory>
#include <memory_resource>

#include "commands/rows/schemas.h"

namespace backlog::commands {

class Batch : public backlog_rows {
public:
    explicit Batch(const backlog_schema& of)
        : backlog_rows{&of},
          values_(std::make_unique_for_overwrite<backlog_value[]>(rows_max * of.field_count)) {
        values = values_.get();
    }

    // Takes a value for each field, unless it is full. Those that are not `shown` become absent.
    void add(std::span<const rows::Value> row, std::span<const uint8_t> shown) {
        backlog_value* place = &values_[count * row.size()];
        for (size_t at = 0; at < row.size(); ++at) {
            place[at] = shown[at] != 0
                            ? convert(row[at], count > 0 ? place + at - row.size() : nullptr)
                            : backlog_value{};
        }
        ++count;
    }

    [[nodiscard]] bool is_full() const {
        return count == rows_max || pool_bytes_ >= pool_bytes_max;
    }

private:
    using Kind = rows::Value::Kind;

    static constexpr size_t rows_max = 256;
    static constexpr size_t pool_bytes_max = 256 << 10;

    static_assert(static_cast<int>(Kind::absent) == BACKLOG_VALUE_ABSENT &&
                  static_cast<int>(Kind::null) == BACKLOG_VALUE_NULL &&
                  static_cast<int>(Kind::flag) == BACKLOG_VALUE_FLAG &&
                  static_cast<int>(Kind::number) == BACKLOG_VALUE_NUMBER &&
                  static_cast<int>(Kind::negative) == BACKLOG_VALUE_NEGATIVE);

    // A text that is the same as the one `above` it is kept once.
    backlog_value convert(const rows::Value& value, const backlog_value* above) {
        if (value.kind == Kind::numbers) {
            auto* list =
                static_cast<uint64_t*>(pool_.allocate(value.text.size(), alignof(uint64_t)));
            std::ranges::copy(value.numbers(), list);
            pool_bytes_ += value.text.size();
            return {BACKLOG_VALUE_NUMBERS,
                    static_cast<uint32_t>(value.numbers().size()),
                    {.numbers = list}};
        }
        if (value.kind != Kind::text) {
            return {static_cast<uint32_t>(value.kind),
                    0,
                    {.number = value.kind == Kind::negative ? 0 - value.number : value.number}};
        }
        if (above != nullptr && above->kind == BACKLOG_VALUE_TEXT &&
            value.text == std::string_view(above->as.text, above->length)) {
            return *above;
        }
        auto* text = static_cast<char*>(pool_.allocate(value.text.size() + 1, 1));
        text[value.text.copy(text, value.text.size())] = '\0';
        pool_bytes_ += value.text.size();
        return {BACKLOG_VALUE_TEXT, static_cast<uint32_t>(value.text.size()), {.text = text}};
    }

    std::unique_ptr<backlog_value[]> values_;
    std::pmr::monotonic_buffer_resource pool_{8 << 10};
    size_t pool_bytes_ = 0;
};

}  // namespace backlog::commands

// Chooses the writer for a format, and the columns that it shows.
#include <algorithm>
#include <cassert>

#include "query-cli/output/formats.h"

namespace backlog::cli {

namespace {

std::unique_ptr<RowWriter> open_format(Format format, std::vector<Column> columns) {
    if (format == Format::table) {
        return open_aligned(std::move(columns));
    }
    if (format == Format::csv) {
        return open_csv(std::move(columns));
    }
    return open_json(columns, format == Format::json);
}

class Projection final : public SchemaWriter {
public:
    Projection(Format format, std::span<const Column> columns, const Shown& shown);

    void write(std::span<const Value> values, const Value& label) override;
    void finish() override { writer_->finish(); }

private:
    std::vector<size_t> kept_;
    std::vector<Value> values_;
    std::unique_ptr<RowWriter> writer_;
};

Projection::Projection(Format format, std::span<const Column> columns, const Shown& shown) {
    std::vector<Column> kept;
    const auto keep = [&](std::string_view field) {
        const auto column = std::ranges::find(columns, field, &Column::field);
        assert(column != columns.end());
        if (std::ranges::count(shown.omitted, field) == 0) {
            kept_.push_back(column - columns.begin());
            kept.push_back(*column);
        }
    };
    if (format == Format::prometheus) {
        std::ranges::for_each(shown.metrics.labels, keep);
        std::ranges::for_each(shown.metrics.gauges, keep, &Gauge::field);
    } else if (format == Format::table && !shown.in_table.empty()) {
        std::ranges::for_each(shown.in_table, keep);
    } else {
        std::ranges::for_each(columns, keep, &Column::field);
    }
    if (format == Format::table && !shown.label.empty()) {
        kept.push_back({shown.label, Type::name});
    }
    values_.resize(kept.size());
    writer_ = format == Format::prometheus ? open_prometheus(shown.metrics)
                                           : open_format(format, std::move(kept));
}

void Projection::write(std::span<const Value> values, const Value& label) {
    values_.back() = label;
    std::ranges::transform(kept_, values_.begin(), [&](size_t at) { return values[at]; });
    writer_->write(values_);
}

}  // namespace

std::unique_ptr<SchemaWriter> open_projection(Format format, const rows::Schema& schema,
                                              const Shown& shown) {
    return std::make_unique<Projection>(format, schema.columns, shown);
}

}  // namespace backlog::cli

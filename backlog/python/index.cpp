// Binds backlog.h. Threads take turns at a handle, and none holds the GIL meanwhile.
#include <mutex>

#include "binding.h"

namespace backlog::python {
namespace {

using Number = uint64_t;

class Index {
public:
    Index(const std::string& directory, uint32_t flags) {
        const char* path = c_text(directory);
        const backlog_options options{.size = sizeof options, .flags = flags};
        raise_unless_ok(without_gil([&] { return backlog_open(path, &options, &handle_); }));
    }
    Index(const Index&) = delete;
    ~Index() { backlog_close(is_inherited() ? nullptr : handle_); }

    // Runs call(handle), which returns a status.
    template <typename Call>
    void read(Call&& call) {
        const auto refuse = [](const char* why) { return backlog_error_set(BACKLOG_INVALID, why); };
        raise_unless_ok(without_gil([&] {
            if (is_inherited()) {
                return refuse("the index was opened before fork(); open it again");
            }
            const std::scoped_lock turn(mutex_);
            if (handle_ == nullptr || is_in_call_) {
                return refuse(is_in_call_ ? "a signal handler may not use an index that is at work"
                                          : "the index is closed");
            }
            is_in_call_ = true;
            const backlog_status status = call(handle_);
            is_in_call_ = false;
            return status;
        }));
    }

    template <typename Call>
    void change(Call&& call) {
        ++changes;
        read(call);
    }

    // Runs call(handle, progress, context), which a signal can stop.
    template <typename Call>
    void work(Call&& call) {
        Reentry reentry;
        const backlog_progress heed = [](void* context, Number, Number) {
            return static_cast<Reentry*>(context)->run([] {});
        };
        read([&](backlog_index* index) {
            const backlog_status status = call(index, heed, &reentry);
            return status == BACKLOG_STOPPED ? BACKLOG_OK : status;
        });
        reentry.rethrow();
    }

    void close() {
        if (!std::exchange(is_closed_, true) && !is_inherited()) {
            change([&](backlog_index*) {
                backlog_close(std::exchange(handle_, nullptr));
                return BACKLOG_OK;
            });
        }
    }

    Number changes = 0;

private:
    // Then another thread may have been at work in it, and nothing of it can be trusted.
    [[nodiscard]] bool is_inherited() const { return process_ != ::getpid(); }

    const pid_t process_ = ::getpid();
    bool is_closed_ = false;
    std::recursive_mutex mutex_;  // For what follows.
    backlog_index* handle_ = nullptr;
    bool is_in_call_ = false;
};

// In the order of backlog.Reference.
using Reference = std::tuple<Number, Number, Number, Number, Number, Number, Number, uint32_t>;

template <auto update>
void update_references(Index& self, const std::vector<Reference>& given) {
    std::vector<backlog_reference> references;
    references.reserve(given.size());
    for (const auto& [start, length, inode, offset, line, skip, used, flags] : given) {
        references.push_back({start, length, inode, offset, skip, used, {line}, flags});
    }
    self.change(
        [&](backlog_index* index) { return update(index, references.data(), references.size()); });
}

// The answers of a query cannot wait for their reader, so a long one is asked again for each page.
struct Page {
    static constexpr size_t answers_max = 16384;
    static constexpr size_t holders_max = 1 << 20;

    // It begins with the extents at `start`, less the first `skipped` answers about those.
    Number start = 0;
    size_t skipped = 0;

    std::vector<std::pair<backlog_answer, size_t>> answers;  // Each with its place in `sets`.
    std::vector<std::vector<uint32_t>> sets;
    std::unordered_map<const backlog_holder_set*, size_t> places;
    size_t holders = 0;

    void take(const backlog_answer& answer) {
        if (answer.start < start || (answer.start == start && skipped > 0)) {
            skipped -= answer.start == start ? 1 : 0;
            return;
        }
        if (answers.size() == answers_max || holders >= holders_max) {
            throw Error(BACKLOG_STOPPED, "the page is full");
        }
        const auto [place, is_new] = places.try_emplace(answer.holders, sets.size());
        if (is_new) {
            std::vector<uint32_t>& ids = sets.emplace_back();
            for (const backlog_holder_span span : spans(answer.holders)) {
                for (uint32_t id = span.first; id < span.end; ++id) {
                    ids.push_back(id);
                }
            }
            holders += ids.size();
        }
        answers.emplace_back(answer, place->second);
    }
};

// Gives the answers, their sets of holder ids, and whether there are more.
py::tuple query_page(Index& self, Number first, Number length, bool whole_extent, Number start,
                     size_t skipped) {
    const Number passed = start > first ? start - first : 0;
    const backlog_range rest{first + passed, length - passed};
    Page page{.start = start, .skipped = skipped};
    bool has_more = false;
    self.read([&](backlog_index* index) {
        const backlog_status status = guard([&] {
            query(index, {&rest, 1}, whole_extent ? BACKLOG_QUERY_WHOLE_EXTENT : 0,
                  [&](const backlog_answer& answer) { page.take(answer); });
        });
        has_more = status == BACKLOG_STOPPED;
        return has_more ? BACKLOG_OK : status;
    });
    py::list answers;
    for (const auto& [each, set] : page.answers) {
        answers.append(py::make_tuple(each.start, each.length, each.inode, each.offset, each.skip,
                                      each.used, each.part_offset, each.part_length, each.flags,
                                      set));
    }
    return py::make_tuple(answers, page.sets, has_more);
}

std::vector<std::pair<Number, std::optional<Number>>> list_holders(Index& self) {
    std::vector<std::pair<Number, std::optional<Number>>> all;
    self.read([&](backlog_index* index) {
        return guard([&] {
            for (const auto& [line, version] : holders(index)) {
                all.emplace_back(line.id, version.number != BACKLOG_HEAD
                                              ? std::optional(version.number)
                                              : std::nullopt);
            }
        });
    });
    return all;
}

void bind_lines(py::class_<Index>& type) {
    using namespace py::literals;
    type.def(
        "create_line",
        [](Index& self, Number line) {
            self.change([&](auto* index) { return backlog_create_line(index, {line}); });
        },
        "line"_a);
    type.def(
        "drop_line",
        [](Index& self, Number line) {
            self.change([&](auto* index) { return backlog_drop_line(index, {line}); });
        },
        "line"_a);
    type.def(
        "snapshot",
        [](Index& self, Number line) {
            backlog_version kept{};
            self.change([&](auto* index) { return backlog_snapshot(index, {line}, &kept); });
            return kept.number;
        },
        "line"_a = 0);
    type.def(
        "drop_snapshot",
        [](Index& self, Number line, Number version) {
            self.change(
                [&](auto* index) { return backlog_drop_snapshot(index, {line}, {version}); });
        },
        "line"_a, "version"_a);
    type.def(
        "clone",
        [](Index& self, Number line, Number origin, Number version) {
            self.change(
                [&](auto* index) { return backlog_clone(index, {line}, {origin}, {version}); });
        },
        "line"_a, "origin"_a, "version"_a);
    type.def("clear", [](Index& self) { self.change(backlog_clear); });
}

void bind_upkeep(py::class_<Index>& type) {
    using namespace py::literals;
    type.def("checkpoint", [](Index& self) {
        backlog_version closed{};
        self.change([&](auto* index) { return backlog_checkpoint(index, &closed); });
        return closed.number;
    });
    type.def(
        "commit",
        [](Index& self, const std::optional<py::bytes>& host_state) {
            const std::string state = host_state ? std::string(*host_state) : "";
            self.read([&](auto* index) {
                return backlog_commit(index, host_state ? state.data() : nullptr, state.size());
            });
        },
        "host_state"_a = py::none());
    type.def("host_state", [](Index& self) {
        std::string state;
        self.read([&](auto* index) {
            size_t bytes = 0;
            const auto* first = static_cast<const char*>(backlog_host_state(index, &bytes));
            return guard([&] { state.assign(first, first + bytes); });
        });
        return py::bytes(state);
    });
    type.def("reload", [](Index& self) { self.change(backlog_reload); });
    type.def(
        "compact",
        [](Index& self, bool everything) {
            self.work([&](auto* index, backlog_progress heed, void* context) {
                return backlog_compact(
                    index, everything ? BACKLOG_COMPACT_ALL : BACKLOG_COMPACT_DUE, heed, context);
            });
        },
        "everything"_a = false);
    type.def("check", [](Index& self) { self.work(backlog_check); });
}

}  // namespace

void bind_index(py::module_& module) {
    py::class_<Index> type(module, "Index");
    type.def(py::init<const std::string&, uint32_t>())
        .def("close", &Index::close)
        .def_readonly("_changes", &Index::changes)
        .def("_add", update_references<backlog_add>)
        .def("_remove", update_references<backlog_remove>)
        .def("_page", query_page)
        .def("_holders", list_holders);
    type.def("_move", [](Index& self, const std::vector<std::array<Number, 3>>& given) {
        std::vector<backlog_move> moves;
        moves.reserve(given.size());
        for (const auto& [start, length, target] : given) {
            moves.push_back({{start, length}, target});
        }
        self.change(
            [&](auto* index) { return backlog_move_extents(index, moves.data(), moves.size()); });
    });
    bind_lines(type);
    bind_upkeep(type);
}

}  // namespace backlog::python

// Packs the emptiest groups, in growing batches, and tries to finish after each.
#include "btrfs/jobs/shrink/route.h"

namespace backlog::btrfs::shrink {
namespace {

constexpr size_t rounds_max = 32;
constexpr size_t growths_max = 4;
constexpr size_t squeezes_max = 12;

bool holds_metadata(const Group& group) {
    return group.kind() == Kind::metadata && group.used > 0 && !group.closed;
}

// Empty groups do not count: the kernel's cleaner deletes them, and data may then take their place.
bool lacks_reserve(const Model& model) {
    uint64_t free_bytes = 0;
    for (const Group& group : model.groups()) {
        free_bytes += holds_metadata(group) ? group.free_bytes() : 0;
    }
    return !model.is_mixed() && free_bytes < model.reserve_bytes();
}

// Whether one new chunk would hold all metadata and the reserve.
bool has_little_metadata(const Model& model, Goal goal) {
    uint64_t wanted = model.reserve_bytes();
    for (const Group& group : model.groups()) {
        wanted += holds_metadata(group) ? group.used : 0;
    }
    ChunkAllocator shrunk = model.allocator();
    shrunk.set_size(goal.device, goal.size);
    return wanted <= shrunk.stripe_bytes_max(model.type_of(Kind::metadata));
}

class Search {
public:
    Search(Model model, Goal goal)
        : model_(std::move(model)), goal_(goal), tried_(model_.groups().size()) {}

    Route run(size_t packed_min, bool metadata_first) {
        Shortage shortage;
        for (size_t round = 0; round < rounds_max; ++round) {
            const bool has_room = !metadata_first || grow_metadata();
            const bool may_finish = packed_.size() >= packed_min;
            if (!has_room) {
                shortage = {Kind::metadata};
            } else if (may_finish) {
                Route route = finish();
                if (!route.failure) {
                    return route;
                }
                shortage = *route.failure;
            }
            if (!pack(shortage.kind)) {
                if (may_finish) {
                    break;
                }
                packed_min = 0;
            }
        }
        return {.failure = shortage};
    }

private:
    // A rehearsal that goes on from the groups packed so far.
    struct Attempt {
        Model model;
        Route route;

        void relocate(size_t group) {
            if (!route.failure && !model.groups()[group].gone) {
                route.failure = model.relocate(group);
                route.steps.push_back({.group = group});
            }
        }
    };

    [[nodiscard]] std::optional<size_t> find_straddler(const Model& model) const {
        const std::vector<size_t> beyond = model.beyond(goal_);
        const auto is_below = [&](const Stripe& stripe) {
            return stripe.device == goal_.device && stripe.offset < goal_.size;
        };
        if (!beyond.empty() &&
            std::ranges::any_of(model.groups()[beyond.back()].chunk.stripes, is_below)) {
            return beyond.back();
        }
        return std::nullopt;
    }

    // Relocates the groups of these kinds that are in the way, and the straddler.
    [[nodiscard]] Attempt clear(std::initializer_list<Kind> kinds) const {
        Attempt attempt{model_, {.steps = packed_}};
        const auto clear_straddler = [&] {
            if (const auto group = find_straddler(attempt.model)) {
                attempt.relocate(*group);
            }
        };
        clear_straddler();
        for (const Kind kind : kinds) {
            for (const size_t group : model_.beyond(goal_)) {
                if (model_.groups()[group].kind() == kind) {
                    attempt.relocate(group);
                }
            }
            clear_straddler();
        }
        return attempt;
    }

    [[nodiscard]] Route resize(Attempt attempt) const {
        if (!attempt.route.failure) {
            attempt.route.failure = attempt.model.evacuate(goal_);
        }
        return attempt.route;
    }

    // Comes down in stages, each of which moves the farther half of what is left.
    [[nodiscard]] Route descend(Attempt attempt) const {
        Route route = resize(attempt);
        for (size_t stage = 0; stage < squeezes_max && route.failure && !attempt.route.failure;
             ++stage) {
            const std::vector<size_t> beyond = attempt.model.beyond(goal_);
            const Chunk& middle = attempt.model.groups()[beyond[(beyond.size() - 1) / 2]].chunk;
            const uint64_t size = (end_on(middle, goal_.device) - 1) / mib * mib;
            if (goal_.size == 0 || size <= std::max(goal_.size, device_bytes_min) ||
                attempt.model.evacuate({goal_.device, size})) {
                break;
            }
            attempt.route.steps.push_back({.squeeze_size = size});
            // Relocating metadata now would give it back the size that squeezing has taken.
            const auto group = find_straddler(attempt.model);
            if (group && attempt.model.groups()[*group].kind() == Kind::data) {
                attempt.relocate(*group);
            }
            route = resize(attempt);
        }
        return route;
    }

    [[nodiscard]] Route finish() const {
        Route route = resize({model_, {.steps = packed_}});
        if (route.failure) {
            route = descend(clear({}));
        }
        if (route.failure && route.failure->kind == Kind::system) {
            route = descend(clear({Kind::system}));
        }
        if (route.failure && route.failure->kind == Kind::metadata) {
            route = descend(clear({Kind::system, Kind::metadata}));
        }
        return route;
    }

    // Relocates metadata's groups, largest first, until it lies in a chunk with room for the
    // reserve. Returns false if there is no place for such a chunk yet.
    bool grow_metadata() {
        Attempt attempt{model_, {.steps = packed_}};
        for (size_t moves = 0; lacks_reserve(attempt.model); ++moves) {
            const std::vector<Group>& groups = attempt.model.groups();
            const auto largest = std::ranges::max_element(groups, {}, [](const Group& group) {
                return holds_metadata(group) ? group.chunk.length : 0;
            });
            attempt.relocate(static_cast<size_t>(largest - groups.begin()));
            if (attempt.route.failure || moves == growths_max) {
                return false;
            }
        }
        model_ = std::move(attempt.model);
        packed_ = std::move(attempt.route.steps);
        return true;
    }

    // Whether relocating a group that could stay may ease a shortage of `lacking`.
    [[nodiscard]] static bool is_worth_packing(const Model& model, size_t number, Kind lacking,
                                               const ChunkAllocator& shrunk) {
        const Group& group = model.groups()[number];
        const Kind kind = group.kind();
        if (group.closed || group.pinned || group.gone) {
            return false;
        }
        if (kind == Kind::data) {
            return lacking != kind || group.free_bytes() >= group.chunk.length / 32;
        }
        const uint64_t reserve = kind == Kind::metadata ? model.reserve_bytes() : mib;
        const bool spare = model.free_bytes(kind) >= group.chunk.length + reserve;
        const bool oversized =
            group.chunk.stripe_bytes() > shrunk.stripe_bytes_max(group.chunk.type);
        return lacking != kind && (spare || (oversized && group.used < group.free_bytes()));
    }

    // Returns false if there is nothing left to try.
    bool pack(Kind lacking) {
        ChunkAllocator shrunk = model_.allocator();
        shrunk.set_size(goal_.device, goal_.size);
        std::vector<size_t> candidates;
        for (size_t number = 0; number < tried_.size(); ++number) {
            const Group& group = model_.groups()[number];
            if (!tried_[number] && end_on(group.chunk, goal_.device) <= goal_.size &&
                is_worth_packing(model_, number, lacking, shrunk)) {
                candidates.push_back(number);
            }
        }
        std::ranges::stable_sort(candidates, {}, [&](size_t number) {
            const Group& group = model_.groups()[number];
            return static_cast<double>(group.used) / static_cast<double>(group.chunk.length);
        });
        // One at a time at first, and in the end doubling, so that few rounds cover any volume.
        const size_t done = packed_.size();
        const size_t batch = 1 + tried_.size() / 512 + done * done / (done + 16);
        candidates.resize(std::min(candidates.size(), batch));

        Attempt attempt{model_, {.steps = packed_}};
        for (const size_t number : candidates) {
            if (is_worth_packing(attempt.model, number, lacking, shrunk)) {
                attempt.relocate(number);
            }
            if (attempt.route.failure) {
                tried_[number] = true;
                return true;
            }
        }
        for (const size_t number : candidates) {
            tried_[number] = true;
        }
        model_ = std::move(attempt.model);
        packed_ = std::move(attempt.route.steps);
        return !candidates.empty();
    }

    Model model_;
    Goal goal_;
    std::vector<bool> tried_;  // By real group.
    std::vector<Step> packed_;
};

}  // namespace

Route find_route(const Model& model, Goal goal, size_t packed_min) {
    if (std::ranges::any_of(model.groups(), [&](const Group& group) {
            return group.pinned && end_on(group.chunk, goal.device) > goal.size;
        })) {
        return {.failure = Shortage{.pinned = true}};
    }
    if (!lacks_reserve(model) || model.beyond(goal).empty()) {
        return Search(model, goal).run(packed_min, false);
    }
    // Moving metadata is slow, so a volume that has much first tries to do without.
    if (!has_little_metadata(model, goal)) {
        if (Route route = Search(model, goal).run(packed_min, false); !route.failure) {
            return route;
        }
    }
    return Search(model, goal).run(packed_min, true);
}

Model follow(Model model, const Route& route, Goal goal) {
    for (const Step& step : route.steps) {
        std::ignore = step.group ? model.relocate(*step.group)
                                 : model.evacuate({goal.device, step.squeeze_size});
    }
    std::ignore = model.evacuate(goal);
    model.allocator().set_size(goal.device, goal.size);
    return model;
}

}  // namespace backlog::btrfs::shrink

#include "scenario.h"

#include <cstring>

#include "base/tests/allocation_faults.h"
#include "index/api/handle.h"

namespace backlog::test {
namespace {

constexpr uint64_t line_ids = 12;

}  // namespace

IndexHandle open_on(SimulatedDisk& disk, const StoreOptions& options) {
    auto directory = disk.directory();
    IndexHandle index;
    const AllocationFaults::Armed armed(true);
    check(guard([&] { index.reset(new backlog_index(std::move(directory), options)); }));
    return index;
}

const Commits::Commit& Commits::require_one(backlog_index* index) const {
    size_t bytes = 0;
    const void* state = backlog_host_state(index, &bytes);
    uint64_t id = 0;
    std::memcpy(&id, state, std::min(bytes, sizeof id));
    require(id == acknowledged.id || id == in_flight.id, "an acknowledged commit was lost");
    const Commit& found = id == acknowledged.id ? acknowledged : in_flight;
    require_equal(index, *found.model);
    return found;
}

Scenario::Scenario(uint64_t seed, SimulatedDisk& disk, const Commits& commits)
    : random_(seed),
      disk_(disk),
      options_{.access = Access::create,
               .write_store_bytes = random_.one_of({1, 700, 5000, 1 << 18}),
               .cache_bytes = random_.one_of({1, 1 << 18}),
               .partition_records = random_.one_of({1, 8, 40, 0})},
      slot_length_(random_.one_of({1, 8, 4096, 1 << 27})),
      slot_count_(random_.one_of({20, 200})),
      base_(random_.one_of({0, 1 << 20, UINT64_MAX - slot_count_ * slot_length_})),
      batch_max_(random_.one_of({3, 12, 12, 60})),
      commits_(commits) {}

template <typename Function, typename... Arguments>
void Scenario::call(Function function, Arguments... arguments) {
    const AllocationFaults::Armed armed(true);
    const backlog_status status = function(index_.get(), arguments...);
    const AllocationFaults::Armed disarmed(false);
    check(status);
}

void Scenario::open() {
    close();
    index_ = open_on(disk_, options_);
    const Commits::Commit found = commits_.require_one(index_.get());
    commits_ = {found, found};
    model_ = *found.model;
}

Reference Scenario::new_reference() {
    const uint64_t slot = random_.below(slot_count_);
    Reference reference{.start = base_ + slot * slot_length_,
                        .length = random_.one_of({slot_length_, 1 + random_.below(slot_length_)}),
                        .inode = random_.percent(3) ? UINT64_MAX : 1 + random_.below(4),
                        .offset = random_.below(3) * slot_length_};
    if (random_.percent(2)) {
        reference.length = (1 + random_.below(slot_count_ - slot)) * slot_length_;
    }
    if (random_.percent(25)) {
        reference.skip = random_.below(reference.length);
        reference.used = 1 + random_.below(reference.length - reference.skip);
    }
    if (random_.percent(10)) {
        reference.flags = random_.percent(50) ? uint32_t{BACKLOG_COMPRESSED} : 0x80000000;
        reference.used *= reference.flags == BACKLOG_COMPRESSED ? 3 : 1;
    }
    return reference;
}

void Scenario::update() {
    const bool adds = random_.percent(55);
    std::vector<backlog_reference> batch;
    for (uint64_t count = 1 + random_.below(batch_max_); count > 0; count--) {
        const uint64_t line = random_.pick(model_.closed).first;
        const Holder donor = adds ? random_.pick(model_.holders).first : Holder{line, BACKLOG_HEAD};
        const Model::Counts& known = model_.holders.at(donor);
        const bool is_new = known.empty() || random_.percent(adds ? 60 : 1);
        const Reference reference = is_new ? new_reference() : random_.pick(known).first;
        model_.update(line, reference, adds ? +1 : -1);
        batch.push_back(reference.in_line(line));
    }
    call(adds ? backlog_add : backlog_remove, batch.data(), batch.size());
}

std::optional<uint64_t> Scenario::unused_line() {
    const uint64_t line = random_.below(line_ids);
    const auto next = model_.holders.lower_bound({line, 0});
    const bool used = next != model_.holders.end() && next->first.first == line;
    return used ? std::nullopt : std::optional(line);
}

void Scenario::reshape() {
    const auto [line, version] = random_.pick(model_.holders).first;
    const auto fresh = unused_line();
    if (version != BACKLOG_HEAD && fresh) {
        call(backlog_clone, backlog_line{*fresh}, backlog_line{line}, backlog_version{version});
        model_.start_line(*fresh, model_.holders.at({line, version}));
    } else if (fresh && random_.percent(5)) {
        call(backlog_create_line, backlog_line{*fresh});
        model_.start_line(*fresh, {});
    } else if (const Holder kept{random_.pick(model_.closed).first, model_.last_checkpoint};
               kept.second > 0 && !model_.holders.contains(kept)) {
        call(backlog_snapshot, backlog_line{kept.first}, nullptr);
        model_.holders[kept] = model_.closed.at(kept.first);
    }
}

void Scenario::drop() {
    const auto [line, version] = random_.pick(model_.holders).first;
    if (random_.below(25) == 0) {
        call(backlog_clear);
        call(backlog_create_line, backlog_line{0});
        model_ = {.last_checkpoint = model_.last_checkpoint};
    } else if (random_.below(12) > model_.holders.size()) {
        return;
    } else if (version != BACKLOG_HEAD) {
        call(backlog_drop_snapshot, backlog_line{line}, backlog_version{version});
        model_.holders.erase({line, version});
    } else if (model_.closed.size() > 1) {
        call(backlog_drop_line, backlog_line{line});
        model_.holders.erase({line, version});
        model_.closed.erase(line);
    }
}

// Swaps two stretches of slots, or moves one onto the other, whether or not that is allowed.
void Scenario::move() {
    const uint64_t slots = 1 + random_.below(3);
    const uint64_t length = slots * slot_length_;
    const uint64_t source = base_ + random_.below(slot_count_ - slots + 1) * slot_length_;
    const uint64_t target = base_ + random_.below(slot_count_ - slots + 1) * slot_length_;
    const bool swaps =
        std::max(source, target) - std::min(source, target) >= length && random_.percent(50);
    const auto within = [&](const Reference& extent, uint64_t start) {
        return extent.start >= start && extent.start + extent.length <= start + length;
    };
    bool allowed = true;
    for (const uint64_t start : {source, target}) {
        for (const Row& row : model_.rows({start, length}, BACKLOG_QUERY_WHOLE_EXTENT)) {
            allowed &= within(row.reference, source) || (swaps && within(row.reference, target));
        }
    }
    const backlog_move moves[] = {{{source, length}, target}, {{target, length}, source}};
    try {
        call(backlog_move_extents, moves, swaps ? 2 : 1);
    } catch (const Error& error) {
        if (allowed || (error.status() != BACKLOG_INVALID && error.status() != BACKLOG_EXISTS)) {
            throw;
        }
        return;
    }
    require(allowed, "a move onto a held extent, or of part of one, was let through");
    const uint64_t parked = uint64_t{1} << 62;
    model_.move(source, length, parked);
    if (swaps) {
        model_.move(target, length, source);
    }
    model_.move(parked, length, target);
}

void Scenario::commit() {
    if (model_.checkpoint_has_updates) {
        model_.close_checkpoint();
    }
    commits_.in_flight = {random_.next(), std::make_shared<Model>(model_)};
    // A long state overflows the commit's header page.
    std::vector<uint64_t> state(random_.percent(10) ? 1200 : 1, commits_.in_flight.id);
    call(backlog_commit, state.data(), state.size() * sizeof state[0]);
    commits_.acknowledged = commits_.in_flight;
}

void Scenario::compact() {
    commit();
    uint64_t steps_left = random_.percent(30) ? random_.below(3) : UINT64_MAX;
    const backlog_progress stop_early = [](void* left, uint64_t, uint64_t) {
        return (*static_cast<uint64_t*>(left))-- == 0 ? 1 : 0;
    };
    try {
        call(backlog_compact, random_.percent(50) ? BACKLOG_COMPACT_ALL : BACKLOG_COMPACT_DUE,
             stop_early, &steps_left);
    } catch (const Error& error) {
        if (error.status() != BACKLOG_STOPPED) {
            throw;
        }
    }
}

void Scenario::compare() {
    std::vector<backlog_range> ranges{every_address};
    for (int count = 0; count < 6; count++) {
        ranges.push_back({base_ + random_.below(slot_count_ * slot_length_),
                          random_.one_of({1, 1, 1 + random_.below(9 * slot_length_), UINT64_MAX})});
    }
    require_equal(index_.get(), model_, ranges, static_cast<uint32_t>(random_.below(2)));
}

void Scenario::run(int steps) {
    open();
    for (; steps > 0; steps--) {
        step();
    }
    commit();
}

void Scenario::step() {
    const uint64_t roll = random_.below(100);
    if (roll < 38) {
        update();
    } else if (roll < 48) {
        call(backlog_checkpoint, nullptr);
        model_.close_checkpoint();
    } else if (roll < 64) {
        reshape();
    } else if (roll < 76) {
        drop();
    } else if (roll < 82) {
        move();
    } else if (roll < 90) {
        commit();
    } else if (roll < 94) {
        compact();
    } else if (roll < 99) {
        compare();
    } else {
        open();
    }
}

}  // namespace backlog::test

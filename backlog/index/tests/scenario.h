// A random history, applied to an index through the C API and to the model alike. Few addresses,
// inodes and line ids force reuse, overrides, zombies, and moves onto space that was used before.
#pragma once

#include "base/tests/simulated_disk.h"
#include "index/store/store.h"
#include "model.h"

namespace backlog::test {

IndexHandle open_on(SimulatedDisk& disk, const StoreOptions& options = {.access = Access::create});

// What a crash may leave. Each commit's host state is the number that `id` gives.
struct Commits {
    struct Commit {
        uint64_t id = 0;
        std::shared_ptr<const Model> model = std::make_shared<Model>();
    };

    Commit acknowledged;
    Commit in_flight;

    // Throws unless the index equals one of the two, and returns that one.
    const Commit& require_one(backlog_index* index) const;
};

class Scenario {
public:
    // The seed also picks the budgets: often a write store of a few records, and tiny partitions.
    Scenario(uint64_t seed, SimulatedDisk& disk, const Commits& commits = {});

    // Opens the index, afresh if it is open, and goes on from whichever commit it holds.
    void open();
    void close() { index_.reset(); }

    // One random operation. A failure of the index is thrown as a backlog::Error.
    void step();
    void commit();
    // Opens the index, takes that many steps, and commits.
    void run(int steps);
    void compare();

    [[nodiscard]] const Commits& commits() const { return commits_; }
    [[nodiscard]] backlog_index* index() const { return index_.get(); }

private:
    template <typename Function, typename... Arguments>
    void call(Function function, Arguments... arguments);

    Reference new_reference();
    std::optional<uint64_t> unused_line();
    void update();
    void reshape();
    void drop();
    void move();
    void compact();

    Random random_;
    SimulatedDisk& disk_;
    StoreOptions options_;
    uint64_t slot_length_;
    uint64_t slot_count_;
    uint64_t base_;
    uint64_t batch_max_;
    IndexHandle index_;
    Model model_;
    Commits commits_;
};

}  // namespace backlog::test

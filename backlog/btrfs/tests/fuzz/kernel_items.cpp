// Fuzzes a patched kernel's items, past their checksums. A short input is a state item, and a
// longer one is a run. A run that is accepted is replayed into an index, which must then be sound.
#include <cassert>

#include "btrfs/feed/kernel/replay.h"
#include "btrfs/tests/kernel_forge.h"
#include "fuzz.h"
#include "index/tests/scenario.h"

using namespace backlog;
using namespace backlog::btrfs::kernel;

std::vector<std::string> fuzz::seeds() {
    test::Random random(1);
    return {forged::make_state(1, 3, 9),
            forged::make_run(random, 0, {1, 256, 0}),
            forged::make_run(random, 3),
            forged::make_run(random, 3, {1, 256, 0}, 1 << 30),
            forged::make_run(random, 300),
            forged::make_run(random, 20, {2, 256, 5, 2, 257, 256, 3, 256, 0, 1, 256, 0})};
}

void fuzz::run(std::string_view input) {
    std::string item(input);
    if (item.size() < 100) {
        forged::seal_head(item, item.size());
        const State state = parse_state(item);
        assert(state.first_run >= 1 && state.first_run <= state.end.run);
        assert(stale_reason(state) != nullptr);
        return;
    }
    forged::seal_run(item);
    auto run = parse_run(forged::number, item);

    test::SimulatedDisk disk(1);
    const IndexHandle index =
        test::open_on(disk, {.access = Access::create, .write_store_bytes = 1 << 16});
    check(backlog_create_line(index.get(), {5}));
    try {
        Replay(index.get(), {forged::number, forged::previous_checksum}).apply(std::move(run));
    } catch (const BrokenLog&) {
        return;
    } catch (const Error& error) {
        // Only a BrokenLog makes the importer fall back on the trees.
        throw std::logic_error(error.what());
    }
    const backlog_status committed = backlog_commit(index.get(), nullptr, 0);
    assert(committed == BACKLOG_OK);
    const backlog_range all[] = {every_address};
    query(index.get(), all, 0, [](const backlog_answer&) {});
}

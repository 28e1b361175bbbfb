// The C API on a real directory: refusals, locks, and readers beside a writer.
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "base/core.h"
#include "model.h"

namespace backlog::test {
namespace {

namespace fs = std::filesystem;

class Api : public testing::Test {
protected:
    Api() {
        std::string pattern = fs::temp_directory_path() / "backlog-test-XXXXXX";
        folder = mkdtemp(pattern.data());
        path = folder / "index";
    }
    ~Api() override { fs::remove_all(folder); }

    IndexHandle create() { return open(path, {.flags = BACKLOG_OPEN_CREATE}); }

    static backlog_status try_open(const std::string& where, uint32_t flags) {
        return guard([&] { open(where, {.flags = flags}); });
    }

    static void expect_refusal(backlog_status got, backlog_status wanted, const char* words) {
        EXPECT_EQ(got, wanted) << words;
        EXPECT_NE(std::string(backlog_error_message()).find(words), std::string::npos)
            << backlog_error_message();
    }

    fs::path folder;
    fs::path path;
};

TEST_F(Api, OnlyWhatIsCommittedSurvives) {
    Model model;
    {
        const IndexHandle index = create();
        const Reference kept{10, 5, 1};
        const backlog_reference references[] = {kept.in_line(0), Reference{20, 5, 2}.in_line(0)};
        check(backlog_add(index.get(), references, 1));
        check(backlog_commit(index.get(), "state", 5));
        check(backlog_commit(index.get(), nullptr, 0));
        model.update(0, kept, +1);
        model.close_checkpoint();
        check(backlog_add(index.get(), references + 1, 1));
        check(backlog_checkpoint(index.get(), nullptr));
        check(backlog_snapshot(index.get(), {0}, nullptr));
    }
    const IndexHandle index = open(path);
    require_equal(index.get(), model);
    size_t bytes = 0;
    const char* state = static_cast<const char*>(backlog_host_state(index.get(), &bytes));
    EXPECT_EQ(std::string(state, bytes), "state");
}

TEST_F(Api, LinesThatAClearForgetsDoNotShiftLaterOnes) {
    const IndexHandle index = create();
    check(backlog_create_line(index.get(), {5}));
    check(backlog_clear(index.get()));
    Model model;
    for (uint64_t line = 0; line < 2; line++) {
        const Reference reference{100 + line};
        const backlog_reference added = reference.in_line(line);
        check(backlog_create_line(index.get(), {line}));
        check(backlog_add(index.get(), &added, 1));
        model.start_line(line, {});
        model.update(line, reference, +1);
    }
    check(backlog_commit(index.get(), "state", 5));
    model.close_checkpoint();
    require_equal(open(path).get(), model);

    size_t bytes = 0;
    const void* state = backlog_host_state(index.get(), &bytes);
    check(backlog_compact(index.get(), BACKLOG_COMPACT_DUE, nullptr, nullptr));
    EXPECT_EQ(backlog_host_state(index.get(), &bytes), state);
    expect_refusal(backlog_compact(index.get(), 7, nullptr, nullptr), BACKLOG_INVALID, "kind 7");
}

TEST_F(Api, ABadBatchIsRefusedWhole) {
    const IndexHandle index = create();
    const std::pair<backlog_reference, const char*> cases[] = {
        {{.start = 1, .length = 0}, "extent is empty"},
        {{.start = UINT64_MAX, .length = 1}, "past the last address"},
        {{.length = 4, .skip = 1}, "window is empty"},
        {{.length = 4, .skip = 2, .used = 3}, "past its extent"},
        {{.length = 4, .skip = UINT64_MAX, .used = 2}, "past its extent"},
        {{.length = 4, .offset = UINT64_MAX}, "past the last file offset"},
        {{.length = 4, .flags = 8}, "unknown flags"},
        {{.length = 4, .reserved = 1}, "unknown flags"},
    };
    for (const auto& [bad, words] : cases) {
        const backlog_reference batch[] = {{.length = 1}, bad};
        expect_refusal(backlog_add(index.get(), batch, 2), BACKLOG_INVALID, words);
    }
    const backlog_reference batch[] = {{.length = 1}, {.length = 1, .line = {9}}};
    expect_refusal(backlog_remove(index.get(), batch, 2), BACKLOG_NOT_FOUND, "no line 9");
    expect_refusal(backlog_add(index.get(), nullptr, 1), BACKLOG_INVALID, "is null");
    EXPECT_EQ(stats(index.get()).write_store_records, 0U);
    EXPECT_EQ(backlog_add(index.get(), batch, 1), BACKLOG_OK);
}

TEST_F(Api, ImpossibleCallsAreRefusedAndChangeNothing) {
    const IndexHandle handle = create();
    backlog_index* index = handle.get();
    expect_refusal(backlog_snapshot(index, {0}, nullptr), BACKLOG_INVALID, "close a checkpoint");
    check(backlog_checkpoint(index, nullptr));
    check(backlog_snapshot(index, {0}, nullptr));
    expect_refusal(backlog_snapshot(index, {0}, nullptr), BACKLOG_EXISTS, "already has");
    expect_refusal(backlog_clone(index, {0}, {0}, {1}), BACKLOG_EXISTS, "line 0 exists");
    expect_refusal(backlog_clone(index, {1}, {0}, {2}), BACKLOG_NOT_FOUND, "version 2");
    expect_refusal(backlog_clone(index, {1}, {0}, {BACKLOG_HEAD}), BACKLOG_INVALID, "not a head");
    expect_refusal(backlog_drop_snapshot(index, {0}, {BACKLOG_HEAD}), BACKLOG_INVALID,
                   "not a head");
    expect_refusal(backlog_drop_line(index, {3}), BACKLOG_NOT_FOUND, "no line 3");
    expect_refusal(backlog_compact(index, BACKLOG_COMPACT_ALL, nullptr, nullptr), BACKLOG_INVALID,
                   "commit before");
    expect_refusal(backlog_commit(index, "", BACKLOG_HOST_STATE_BYTES_MAX + 1), BACKLOG_INVALID,
                   "the limit");
    const backlog_move overlapping[] = {{{0, 10}, 100}, {{20, 10}, 105}};
    expect_refusal(backlog_move_extents(index, overlapping, 2), BACKLOG_INVALID, "overlaps");
    const backlog_range empty{5, 0};
    expect_refusal(guard([&] { query_rows(index, {&empty, 1}, 0); }), BACKLOG_INVALID, "is empty");
    check(backlog_commit(index, nullptr, 0));
    EXPECT_EQ(holders(open(path).get()).size(), 2U);
    expect_refusal(backlog_checkpoint(open(path).get(), nullptr), BACKLOG_INVALID, "reading only");
}

TEST_F(Api, AVisitorMayStopButNotInterfere) {
    const IndexHandle index = create();
    const backlog_reference reference{.length = 1};
    check(backlog_add(index.get(), &reference, 1));
    const backlog_answer_visitor interfere = [](void* context, const backlog_answer*, size_t) {
        return backlog_clear(static_cast<backlog_index*>(context)) == BACKLOG_INVALID ? 1 : 0;
    };
    EXPECT_EQ(backlog_query(index.get(), &every_address, 1, 0, interfere, index.get()),
              BACKLOG_STOPPED);
    const backlog_answer_visitor thrower = [](void*, const backlog_answer*, size_t) -> int {
        throw 7;
    };
    EXPECT_EQ(backlog_query(index.get(), &every_address, 1, 0, thrower, nullptr), BACKLOG_INTERNAL);
    EXPECT_EQ(query_rows(index.get(), {&every_address, 1}, 0)[0].size(), 1U);
}

TEST_F(Api, OptionsOfALaterReleaseAreTakenIfUnset) {
    struct {
        backlog_options known{.size = sizeof(backlog_options) + 8, .flags = BACKLOG_OPEN_CREATE};
        uint64_t later = 1;
    } options;
    backlog_index* index = nullptr;
    expect_refusal(backlog_open(path.c_str(), &options.known, &index), BACKLOG_UNSUPPORTED,
                   "option");
    options.later = 0;
    EXPECT_EQ(backlog_open(path.c_str(), &options.known, &index), BACKLOG_OK);
    backlog_close(index);
}

TEST_F(Api, ThereIsOneWriter) {
    IndexHandle first = create();
    expect_refusal(try_open(path, BACKLOG_OPEN_WRITE), BACKLOG_BUSY, "another writer");
    expect_refusal(backlog_destroy(path.c_str()), BACKLOG_BUSY, "another writer");
    std::thread second(
        [&] { EXPECT_EQ(try_open(path, BACKLOG_OPEN_WRITE | BACKLOG_OPEN_WAIT), BACKLOG_OK); });
    first.reset();
    second.join();
}

TEST_F(Api, AChildThatClosesAWriterLeavesItsRunsAndItsLock) {
    IndexHandle writer = open(path, {.flags = BACKLOG_OPEN_CREATE, .write_store_bytes = 4096});
    for (uint64_t start = 0; start < 1000; start++) {
        const backlog_reference reference{.start = start, .length = 1};
        check(backlog_add(writer.get(), &reference, 1));
    }
    if (fork() == 0) {
        writer.reset();
        _exit(0);
    }
    wait(nullptr);
    EXPECT_EQ(try_open(path, BACKLOG_OPEN_WRITE), BACKLOG_BUSY);
    check(backlog_commit(writer.get(), nullptr, 0));
    writer.reset();
    size_t answers = 0;
    query(open(path, {}).get(), {&every_address, 1}, 0, [&](const backlog_answer&) { answers++; });
    EXPECT_EQ(answers, 1000);
}

TEST_F(Api, OtherPeoplesFilesAreLeftAlone) {
    expect_refusal(try_open(path, 0), BACKLOG_NOT_FOUND, "no index");
    std::ofstream(folder / "thesis") << "years of work";
    expect_refusal(try_open(folder, BACKLOG_OPEN_CREATE), BACKLOG_INVALID, "holds other files");
    expect_refusal(try_open(folder / "thesis", BACKLOG_OPEN_CREATE), BACKLOG_INVALID, "directory");
    EXPECT_EQ(backlog_destroy(folder.c_str()), BACKLOG_OK);
    EXPECT_TRUE(fs::exists(folder / "thesis"));

    create();
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
    std::ofstream(path / "notes") << "mine";
    fs::create_directory_symlink(path, folder / "link");
    expect_refusal(try_open(folder / "link/", BACKLOG_OPEN_WRITE), BACKLOG_PERMISSION, "symbolic");
    EXPECT_EQ(backlog_destroy(path.c_str()), BACKLOG_OK);
    EXPECT_EQ(std::distance(fs::directory_iterator(path), {}), 1);
}

TEST_F(Api, SomeoneElsesDirectoryIsNotWritten) {
    fs::create_directory(path);
    const bool given_away = chown(path.c_str(), geteuid() + 1, getegid()) == 0;
    expect_refusal(try_open(given_away ? path : "/", BACKLOG_OPEN_CREATE), BACKLOG_PERMISSION,
                   "belongs to user");
}

TEST_F(Api, ANewerFormatIsRefused) {
    create();
    std::vector<uint8_t> bytes(fs::file_size(path / "backlog-manifest"));
    std::fstream file(path / "backlog-manifest", std::ios::in | std::ios::out | std::ios::binary);
    file.read(reinterpret_cast<char*>(bytes.data()), bytes.size());
    bytes[8]++;
    bl_store(&bytes[bytes.size() - 8], bl_xxh64(bytes.data(), bytes.size() - 8, 0));
    file.seekp(0).write(reinterpret_cast<char*>(bytes.data()), bytes.size()).flush();
    expect_refusal(try_open(path, BACKLOG_OPEN_CREATE), BACKLOG_UNSUPPORTED, "format version 2");
}

// Commit n adds 50 references of inode n, and removes those of inode n - 3.
constexpr uint64_t commit_count = 120;

void write_commits(backlog_index* index) {
    for (uint64_t commit = 1; commit <= commit_count; commit++) {
        for (uint64_t block = 0; block < 50; block++) {
            const auto added = Reference{block, 1, commit}.in_line(0);
            const auto removed = Reference{block, 1, commit - 3}.in_line(0);
            check(backlog_add(index, &added, 1));
            check(backlog_remove(index, &removed, commit > 3 ? 1 : 0));
        }
        check(backlog_commit(index, nullptr, 0));
        if (commit % 3 == 0) {
            check(backlog_compact(index, BACKLOG_COMPACT_ALL, nullptr, nullptr));
        }
    }
}

// Returns whether every view, up to the last commit, was whole.
bool read_commits(const std::string& path) {
    return guard([&] {
               IndexHandle reader = open(path);
               for (uint64_t round = 0, seen = 0; seen < commit_count; round++) {
                   round % 2 == 0 ? check(backlog_reload(reader.get())) : void(reader = open(path));
                   const uint64_t commit = backlog_last_checkpoint(reader.get()).number;
                   require(commit >= std::exchange(seen, commit), "a view went back");
                   const auto rows = query_rows(reader.get(), {&every_address, 1}, 0)[0];
                   require(rows.size() == 50 * std::min<uint64_t>(commit, 3),
                           "a view is not whole");
                   for (const Row& row : rows) {
                       require(commit - row.reference.inode < 3, "a view mixes commits");
                   }
               }
           }) == BACKLOG_OK;
}

TEST_F(Api, ReadersInThreadsAndProcessesSeeWholeCommits) {
    create();
    const pid_t child = fork();
    if (child == 0) {
        _exit(read_commits(path) ? 0 : 1);
    }
    std::vector<std::jthread> readers(2);
    for (auto& reader : readers) {
        reader = std::jthread([&] { EXPECT_TRUE(read_commits(path)) << backlog_error_message(); });
    }
    write_commits(open(path, {.flags = BACKLOG_OPEN_WRITE, .partition_records = 20}).get());
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

TEST_F(Api, ACompactionThatRunsOutOfDescriptorsLeavesTheIndexOpenable) {
#ifdef __clang__
#if __has_feature(undefined_behavior_sanitizer)
    GTEST_SKIP() << "the sanitizer needs spare descriptors to check a virtual call";
#endif
#endif
    auto index = open(path, {.flags = BACKLOG_OPEN_CREATE, .partition_records = 1});
    for (uint64_t start = 0; start < 100; start++) {
        const backlog_reference reference{.start = start, .length = 1};
        check(backlog_add(index.get(), &reference, 1));
    }
    check(backlog_commit(index.get(), nullptr, 0));
    rlimit usual{};
    getrlimit(RLIMIT_NOFILE, &usual);
    const rlimit few{64, usual.rlim_max};
    setrlimit(RLIMIT_NOFILE, &few);
    EXPECT_EQ(backlog_compact(index.get(), BACKLOG_COMPACT_ALL, nullptr, nullptr), BACKLOG_IO);
    index.reset();
    EXPECT_NO_THROW(EXPECT_EQ(stats(open(path).get()).from_records, 100U));
    setrlimit(RLIMIT_NOFILE, &usual);
}

}  // namespace
}  // namespace backlog::test

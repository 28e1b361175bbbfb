// The promises of commands.h, on an index of plain references. Python's tests hold each command's
// rows against the program's.
#include <backlog/commands.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <backlog/backlog.hpp>

#include <filesystem>
#include <set>
#include <thread>

namespace backlog {
namespace {

using testing::HasSubstr;
using CursorHandle = std::unique_ptr<backlog_cursor, decltype(&backlog_cursor_close)>;
using RowsHandle = std::unique_ptr<backlog_rows, decltype(&backlog_rows_free)>;

// Far more than a cursor holds.
constexpr uint64_t reference_count = 30'000;

class Commands : public testing::Test {
protected:
    void SetUp() override {
        folder = testing::TempDir() + "backlog-commands-XXXXXX";
        ASSERT_NE(mkdtemp(folder.data()), nullptr);
        const IndexHandle index = open(folder + "/db", {.flags = BACKLOG_OPEN_CREATE});
        for (uint64_t number = 0; number < reference_count; ++number) {
            const backlog_reference reference{.start = 10 * number, .length = 4, .inode = number};
            check(backlog_add(index.get(), &reference, 1));
        }
        check(backlog_commit(index.get(), nullptr, 0));
        check(backlog_session_open((folder + "/db").c_str(), nullptr, 0, &session));
    }

    void TearDown() override {
        backlog_session_close(session);
        std::filesystem::remove_all(folder);
    }

    CursorHandle run(const char* command, const std::vector<backlog_argument>& arguments,
                     backlog_listener listener = {}) const {
        listener.size = sizeof listener;
        backlog_cursor* cursor = nullptr;
        check(backlog_session_run(session, command, arguments.data(), arguments.size(), &listener,
                                  &cursor));
        return {cursor, backlog_cursor_close};
    }

    static RowsHandle next(const CursorHandle& cursor) {
        backlog_rows* rows = nullptr;
        check(backlog_cursor_next(cursor.get(), &rows));
        return {rows, backlog_rows_free};
    }

    // Reads to the end.
    static backlog_status outcome(const CursorHandle& cursor) {
        return guard([&] {
            while (next(cursor)) {
            }
        });
    }

    std::string folder;
    backlog_session* session = nullptr;
};

TEST_F(Commands, RowsOutliveTheirCursorAndThatItsSession) {
    CursorHandle cursor = run("owners", {{nullptr, "0+1E"}});
    backlog_session_close(std::exchange(session, nullptr));
    std::vector<RowsHandle> all;
    while (RowsHandle rows = next(cursor)) {
        all.push_back(std::move(rows));
    }
    EXPECT_EQ(next(cursor), nullptr);
    EXPECT_EQ(backlog_cursor_is_negative(cursor.get()), 0);
    cursor.reset();

    uint64_t number = 0;
    for (const RowsHandle& rows : all) {
        EXPECT_STREQ(rows->schema->name, "Reference");
        for (size_t row = 0; row < rows->count; ++row) {
            ASSERT_EQ(backlog_rows_get(rows.get(), row, "inode")->as.number, number++);
            ASSERT_EQ(backlog_rows_get(rows.get(), row, "version")->kind, BACKLOG_VALUE_NULL);
        }
        EXPECT_EQ(backlog_rows_get(rows.get(), rows->count, "inode"), nullptr);
        EXPECT_EQ(backlog_rows_get(rows.get(), 0, "colour"), nullptr);
    }
    EXPECT_EQ(number, reference_count);
    EXPECT_GT(all.size(), 1);
}

TEST_F(Commands, ANegativeAnswerIsNoFailureAndIsExplainedOnTheCallersThread) {
    static thread_local std::string heard;
    const CursorHandle cursor =
        run("owners", {{nullptr, "5"}},
            {.notice = [](void*, const char* message) { heard = message; }});
    EXPECT_EQ(next(cursor), nullptr);
    EXPECT_EQ(backlog_cursor_is_negative(cursor.get()), 1);
    EXPECT_THAT(heard, HasSubstr("5 has no owner"));
}

TEST_F(Commands, AFieldThatDoesNotApplyIsAbsent) {
    const RowsHandle rows = next(run("stats", {}));
    EXPECT_EQ(backlog_rows_get(rows.get(), 0, "uuid")->kind, BACKLOG_VALUE_ABSENT);
    EXPECT_EQ(backlog_rows_get(rows.get(), 0, "compaction_due")->kind, BACKLOG_VALUE_FLAG);
    EXPECT_EQ(backlog_rows_get(rows.get(), 0, "heads")->as.number, 1);
}

TEST_F(Commands, WhatIsNotDeclaredIsRefusedAtOnce) {
    const auto refusal = [&](const char* command, const std::vector<backlog_argument>& arguments) {
        EXPECT_EQ(guard([&] { run(command, arguments); }), BACKLOG_INVALID);
        return std::string(backlog_error_message());
    };
    EXPECT_THAT(refusal("browse", {}), HasSubstr("choose from overview"));
    EXPECT_THAT(refusal(nullptr, {}), HasSubstr("`command` is null"));
    EXPECT_THAT(refusal("usage", {{"colour", "red"}}), HasSubstr("it has files, depth"));
    EXPECT_THAT(refusal("usage", {{"sort", "age"}}), HasSubstr("not 'age'"));
    EXPECT_THAT(refusal("usage", {{"depth", nullptr}}), HasSubstr("needs a value"));
    EXPECT_THAT(refusal("usage", {{"depth", "1"}, {"depth", "2"}}), HasSubstr("only once"));
    EXPECT_THAT(refusal("pack", {{"apply", "false"}}), HasSubstr("takes no value"));
    EXPECT_THAT(refusal("shrink", {}), HasSubstr("SIZE is missing"));
    EXPECT_THAT(refusal("stats", {{nullptr, "x"}}), HasSubstr("too many"));
    EXPECT_THAT(refusal("owners", {{nullptr, nullptr}}), HasSubstr("is null"));
}

TEST_F(Commands, AFailureNamesParametersAndStays) {
    const CursorHandle cursor = run("usage", {{"depth", "1"}});
    for (int time = 0; time < 2; ++time) {
        EXPECT_EQ(outcome(cursor), BACKLOG_INVALID);
        EXPECT_THAT(backlog_error_message(),
                    HasSubstr("`depth` applies to the ranking of `files`"));
    }
    EXPECT_EQ(outcome(run("owners", {{nullptr, "--length"}})), BACKLOG_INVALID);
    EXPECT_THAT(backlog_error_message(), HasSubstr("'--length'"));
}

TEST_F(Commands, ACursorThatIsAheadCanBeCancelledOrClosed) {
    const CursorHandle cursor = run("owners", {{nullptr, "0+1E"}});
    EXPECT_NE(next(cursor), nullptr);
    std::thread([&] { backlog_cursor_cancel(cursor.get()); }).join();
    EXPECT_EQ(outcome(cursor), BACKLOG_STOPPED);
    EXPECT_NE(next(run("owners", {{nullptr, "0+1E"}})), nullptr);
}

TEST_F(Commands, ProgressCanCancelEachKindOfWait) {
    const backlog_listener stopper{
        .progress = [](void*, const char*, uint64_t, uint64_t) { return 1; }};
    const std::string pipe = folder + "/pipe";
    ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    EXPECT_EQ(outcome(run("owners", {{"from_file", pipe.c_str()}}, stopper)), BACKLOG_STOPPED);
    const IndexHandle writer = open(folder + "/db", {.flags = BACKLOG_OPEN_WRITE});
    EXPECT_EQ(outcome(run("compact", {}, stopper)), BACKLOG_STOPPED);
}

TEST_F(Commands, ThreadsShareASession) {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
        thread = std::jthread([&] {
            for (int time = 0; time < 20; ++time) {
                EXPECT_EQ(next(run("owners", {{nullptr, "10"}, {"length", "30"}}))->count, 3);
            }
        });
    }
}

TEST(Descriptions, EachFormIsChosenByOneOfItsCommandsParameters) {
    size_t number = 0;
    for (; const backlog_command* command = backlog_describe_command(number); ++number) {
        std::set<std::string_view> names;
        for (const backlog_command* each : {command, backlog_describe_session()}) {
            for (const auto& parameter : std::span(each->parameters, each->parameter_count)) {
                EXPECT_TRUE(names.insert(parameter.name).second) << parameter.name;
            }
        }
        for (const backlog_form& form : std::span(command->forms, command->form_count)) {
            EXPECT_TRUE(form.parameter == nullptr || names.contains(form.parameter));
            EXPECT_GT(form.schema->field_count, 0);
        }
    }
    EXPECT_GE(number, 17);
}

}  // namespace
}  // namespace backlog

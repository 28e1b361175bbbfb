// Fuzzes the reading and checking of event logs: any bytes give events or a refusal.
#include <backlog/backlog.hpp>

#include <cassert>

#include "fsim/events/checker.h"
#include "fsim/events/event.h"
#include "fuzz.h"
#include "pipe.h"
#include "support/text.h"

std::vector<std::string> fuzz::seeds() {
    return {
        "add 0 100 8 257 0 # A comment.\ncp\nsnapshot 0\nclone 1 0 1\nremove 1 0x64 8 257 0\n"
        "move 100 8 1.5KiB\ndrop-snapshot 0 1\ndrop-line 1\ncompact\n",
        std::string("\xff\xfe"
                    "c\0p\0\r\0\n\0",
                    10)};
}

void fuzz::run(std::string_view input) {
    backlog::support::LineReader log(pipe_of(input), "log");
    fsim::EventParser parser;
    fsim::EventChecker checker(nullptr);
    try {
        while (const auto text = log.next()) {
            if (const auto event = parser.parse(*text, log.line_number())) {
                checker.check(*event);
            }
        }
    } catch (const backlog::Error& error) {
        assert(backlog::support::printable(error.what()) == error.what());
        throw;
    }
}

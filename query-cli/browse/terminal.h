// The full screen and its keys. However the program ends, short of SIGKILL, the terminal is left
// as it was found.
#pragma once

#include <chrono>
#include <csignal>
#include <optional>
#include <span>
#include <string>

struct screen;

namespace backlog::cli {

// A byte that was typed, or one of these.
using Key = int;

namespace keys {
enum : Key {
    tab = '\t',
    enter = '\n',
    escape = 27,
    backspace = 127,
    up = 256,
    down,
    left,
    right,
    page_up,
    page_down,
    home,
    end,
    none  // The screen needs drawing, as after a change of size.
};
}  // namespace keys

// Colour only ever repeats what the text says.
enum class Style { plain, band, heading, selected, directory, deleted, marked };

struct Line {
    std::string text;  // Any bytes.
    Style style = Style::plain;
};

class Terminal {
public:
    // Why there can be no full screen, or nothing.
    static std::optional<std::string> obstacle();

    // Signals must be deferred already, or ncurses would take them.
    Terminal();
    Terminal(const Terminal&) = delete;
    ~Terminal();

    [[nodiscard]] size_t width() const;
    [[nodiscard]] size_t height() const;

    void draw(std::span<const Line> page);

    // May give up early. Throws after a signal, and if the terminal has gone.
    std::optional<Key> read(std::chrono::milliseconds patience);

private:
    std::optional<Key> take_key();

    screen* screen_;
    int empty_reads_ = 0;
};

// Makes this thread, and any that it starts meanwhile, leave waiting the signals in whose handlers
// ncurses draws.
class HeldScreenSignals {
public:
    HeldScreenSignals();
    HeldScreenSignals(const HeldScreenSignals&) = delete;
    ~HeldScreenSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

}  // namespace backlog::cli

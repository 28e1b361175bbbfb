// The only file that includes ncurses, whose macros take common words.
#include "query-cli/browse/terminal.h"

#include <fmt/core.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>
#include <backlog/backlog.hpp>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "query-cli/browse/cells.h"
#include "query-cli/signals.h"
#include "support/progress.h"
#include "support/text.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <term.h>
#undef tab

namespace backlog::cli {
namespace {

constexpr int escape_delay_ms = 25;
constexpr int empty_reads_max = 100;
// Any other signal ends a program that does not handle it.
constexpr std::array harmless_signals{SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN,
                                      SIGTTOU, SIGURG,  SIGWINCH};

constexpr std::array<std::pair<int, Key>, 14> key_codes{{{KEY_UP, keys::up},
                                                         {KEY_DOWN, keys::down},
                                                         {KEY_LEFT, keys::left},
                                                         {KEY_RIGHT, keys::right},
                                                         {KEY_PPAGE, keys::page_up},
                                                         {KEY_NPAGE, keys::page_down},
                                                         {KEY_HOME, keys::home},
                                                         {KEY_END, keys::end},
                                                         {KEY_ENTER, keys::enter},
                                                         {'\r', keys::enter},
                                                         {KEY_BACKSPACE, keys::backspace},
                                                         {'\b', keys::backspace},
                                                         {KEY_BTAB, keys::tab},
                                                         {'\f', keys::none}}};

// Terminals send these whatever TERM says.
constexpr std::array<std::pair<const char*, int>, 10> common_sequences{{{"\033[A", KEY_UP},
                                                                        {"\033[B", KEY_DOWN},
                                                                        {"\033[C", KEY_RIGHT},
                                                                        {"\033[D", KEY_LEFT},
                                                                        {"\033[H", KEY_HOME},
                                                                        {"\033OH", KEY_HOME},
                                                                        {"\033[1~", KEY_HOME},
                                                                        {"\033[F", KEY_END},
                                                                        {"\033OF", KEY_END},
                                                                        {"\033[4~", KEY_END}}};

// For a signal handler, where endwin() is not safe.
termios found_modes;
std::array<char, 256> leaving_codes;
size_t leaving_length = 0;

void leave_abruptly() {
    tcsetattr(STDOUT_FILENO, TCSANOW, &found_modes);
    // A terminal that takes no output must not keep the program alive.
    pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT};
    if (poll(&output, 1, 0) > 0) {
        [[maybe_unused]] const ssize_t written =
            write(STDOUT_FILENO, leaving_codes.data(), leaving_length);
    }
}

void on_fatal_signal(int number) {
    leave_abruptly();
    std::signal(number, SIG_DFL);
    std::raise(number);
}

void replace_fatal_handlers(void (*from)(int), void (*to)(int)) {
    for (int number = 1; number < NSIG; ++number) {
        struct sigaction current {};
        if (std::ranges::count(harmless_signals, number) == 0 &&
            sigaction(number, nullptr, &current) == 0 && current.sa_handler == from) {
            std::signal(number, to);
        }
    }
}

void prepare_to_leave() {
    leaving_length = 0;
    for (const char* code : {exit_attribute_mode, cursor_normal, keypad_local, exit_ca_mode}) {
        if (code != nullptr) {
            tputs(code, 1, [](int byte) {
                if (leaving_length < leaving_codes.size()) {
                    leaving_codes[leaving_length++] = static_cast<char>(byte);
                }
                return byte;
            });
        }
    }
    before_dying(leave_abruptly);
    replace_fatal_handlers(SIG_DFL, on_fatal_signal);
}

// A style's colour pair has its number. One that is not set up has no colour.
void choose_colours() {
    const char* refusal = std::getenv("NO_COLOR");
    if ((refusal == nullptr || *refusal == '\0') && has_colors() && start_color() == OK) {
        const short background = use_default_colors() == OK ? -1 : COLOR_BLACK;
        init_pair(static_cast<short>(Style::directory), COLOR_CYAN, background);
        init_pair(static_cast<short>(Style::deleted), COLOR_RED, background);
        init_pair(static_cast<short>(Style::marked), COLOR_GREEN, background);
    }
}

int attributes_of(Style style) {
    const int colour = COLOR_PAIRS > 0 ? COLOR_PAIR(static_cast<int>(style)) : 0;
    switch (style) {
    case Style::band:
    case Style::selected:
        return A_REVERSE;
    case Style::heading:
        return A_BOLD;
    case Style::marked:
        return colour | static_cast<int>(A_BOLD);
    case Style::directory:
    case Style::deleted:
        return colour;
    case Style::plain:
        break;
    }
    return A_NORMAL;
}

}  // namespace

std::optional<std::string> Terminal::obstacle() {
    if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) {
        return "its input or its output is not one";
    }
    const char* type = std::getenv("TERM");
    if (type == nullptr || *type == '\0') {
        return "TERM is not set";
    }
    int found = 0;
    if (setupterm(type, STDOUT_FILENO, &found) != OK) {
        return fmt::format("TERM={} is not known here", support::in_quotes(type));
    }
    const bool can_move = cursor_address != nullptr;
    del_curterm(cur_term);
    if (!can_move) {
        return fmt::format("TERM={} has no full screen", support::in_quotes(type));
    }
    return std::nullopt;
}

HeldScreenSignals::HeldScreenSignals() {
    sigset_t of_screen;
    sigemptyset(&of_screen);
    sigaddset(&of_screen, SIGTSTP);
    sigaddset(&of_screen, SIGWINCH);
    pthread_sigmask(SIG_BLOCK, &of_screen, &before_);
}

Terminal::Terminal() {
    support::erase_progress();
    adopt_locale();
    tcgetattr(STDOUT_FILENO, &found_modes);
    // These would freeze the size. So would use_env(false), whatever use_tioctl() is told.
    unsetenv("LINES");
    unsetenv("COLUMNS");
    screen_ = newterm(nullptr, stdout, stdin);
    if (screen_ == nullptr) {
        throw Error(BACKLOG_IO, "cannot set the terminal up");
    }
    prepare_to_leave();
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    typeahead(-1);
    if (std::getenv("ESCDELAY") == nullptr) {
        set_escdelay(escape_delay_ms);
    }
    for (const auto& [sequence, code] : common_sequences) {
        if (key_defined(sequence) == 0) {
            define_key(sequence, code);
        }
    }
    choose_colours();
}

Terminal::~Terminal() {
    endwin();
    before_dying(nullptr);
    replace_fatal_handlers(on_fatal_signal, SIG_DFL);
    delscreen(screen_);
}

size_t Terminal::width() const {
    return static_cast<size_t>(getmaxx(stdscr));
}

size_t Terminal::height() const {
    return static_cast<size_t>(getmaxy(stdscr));
}

void Terminal::draw(std::span<const Line> page) {
    erase();
    for (size_t row = 0; row < std::min(page.size(), height()); ++row) {
        attrset(attributes_of(page[row].style));
        mvaddstr(static_cast<int>(row), 0, fit(page[row].text, width()).c_str());
    }
    // ncurses ignores Ctrl-Z while it writes, which would lose one that is not held.
    const HeldScreenSignals held;
    refresh();
}

std::optional<Key> Terminal::take_key() {
    stop_if_interrupted();
    const int code = getch();
    if (code == ERR) {
        return std::nullopt;
    }
    empty_reads_ = 0;
    if (code == '\f') {
        clearok(curscr, true);
    }
    for (const auto& [known, key] : key_codes) {
        if (code == known) {
            return key;
        }
    }
    return code < KEY_MIN ? code : keys::none;
}

std::optional<Key> Terminal::read(std::chrono::milliseconds patience) {
    // ncurses may have read ahead, so it is asked first.
    if (const std::optional<Key> key = take_key(); key || patience.count() == 0) {
        return key;
    }
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    const bool is_ready = poll(&input, 1, static_cast<int>(patience.count())) > 0;
    const std::optional<Key> key = take_key();
    // With SIGHUP ignored, the only sign is input that is always ready and never there.
    if (is_ready && !key && ++empty_reads_ > empty_reads_max) {
        throw Error(BACKLOG_IO, "the terminal has gone away");
    }
    return key;
}

}  // namespace backlog::cli

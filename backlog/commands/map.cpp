// `map`: writes the volume's layout and space as one HTML page.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "commands/common/output.h"
#include "commands/common/source.h"
#include "commands/map/page.h"

namespace backlog::commands {
namespace {

// /dev/stdout and a shell's /dev/fd/63 are links, and nobody else can have put them there.
bool is_own_descriptor(const std::string& path) {
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    return path == "/dev/stdout" || folder == "/dev/fd" || folder == "/proc/self/fd";
}

// A map is only ever written over another, so a slip cannot destroy a user's file or a device.
void check_replaceable(const std::string& path, const struct stat& status) {
    if (S_ISLNK(status.st_mode)) {
        refuse(fmt::format("{} is a symbolic link; choose another --output", path));
    }
    const bool is_stream = S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode);
    if (!is_stream && !(S_ISREG(status.st_mode) && (status.st_size == 0 || is_map(path)))) {
        refuse(fmt::format("{} exists, and is not an earlier map; choose another --output", path));
    }
}

void check_output(const std::string& path) {
    struct stat status {};
    const int follow = is_own_descriptor(path) ? 0 : AT_SYMLINK_NOFOLLOW;
    if (path != "-" && fstatat(AT_FDCWD, path.c_str(), &status, follow) == 0) {
        check_replaceable(path, status);
    }
}

void write_file(const std::string& path, std::string_view text) {
    check_output(path);  // Indexing may have taken long.
    const int follow = is_own_descriptor(path) ? 0 : O_NOFOLLOW;
    const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | follow, 0600);
    int failure = file < 0 ? errno : 0;
    while (failure == 0 && !text.empty()) {
        const ssize_t written = write(file, text.data(), text.size());
        failure = written < 0 ? errno : 0;
        text.remove_prefix(written < 0 ? 0 : static_cast<size_t>(written));
    }
    if (file >= 0 && close(file) != 0 && failure == 0) {
        failure = errno;
    }
    if (failure != 0) {
        throw Error(BACKLOG_IO, fmt::format("cannot write {}: {}", path, strerror(failure)));
    }
}

Exit run_map(const Arguments& arguments) {
    const std::optional<std::string> path = arguments.value("--output");
    if (!path) {
        refuse("map needs --output FILE.html, or --output - for standard output");
    }
    check_output(*path);
    const Rules rules(arguments);
    const Source source(arguments);
    std::ignore = source.paths(arguments);
    const std::string page =
        render_map(source.volume(), rules,
                   {.path = arguments.operands.empty() ? nullptr : arguments.operands[0].c_str(),
                    .has_names = !arguments.has("--no-names")});
    if (*path == "-") {
        output().document(page);
    } else {
        write_file(*path, page);
    }
    return Exit::done;
}

}  // namespace

Command map_command() {
    std::vector<Option> options = Rules::unordered_after(
        {{"--output", "FILE", "Where the page goes. - is standard output."},
         {"--no-names", "",
          "Leave out the names of files, directories and subvolumes, the volume's label and UUID, "
          "and the commands, so that the page can be shown to others."}});
    return {
        .name = "map",
        .operands = "[PATH]",
        .summary = "Draw the files, devices and subvolumes as one HTML page",
        .description =
            "The page has a treemap of the largest paths in all snapshots, each device's layout, "
            "and the space of each subvolume. Tick snapshots to see what deleting them would free, "
            "and the commands. It spares the same snapshots as 'reclaim'. A PATH, or a SOURCE "
            "below its mount point, limits the treemap to what lies there.\n\n"
            "The page uses no network. It holds names, so a new file is private to its owner.",
        .options = std::move(options),
        .examples = {{"Draw the volume that holds /home", "/home --output home.html"},
                     {"Make a page to send to someone", "/home --no-names --output home.html"}},
        .run = run_map,
    };
}

}  // namespace backlog::commands

// Fuzzes the trace players: any bytes give a refusal, or operations that are within limits.
#include <fmt/core.h>
#include <lzma.h>
#include <zlib.h>
#include <backlog/backlog.hpp>

#include <array>
#include <cassert>
#include <cmath>

#include "fsim/model/file_system.h"
#include "fsim/trace/trace.h"
#include "fuzz.h"
#include "pipe.h"
#include "support/text.h"

namespace {

// Asserts what the simulator relies on.
class CheckingTarget : public fsim::TraceTarget {
public:
    [[nodiscard]] uint64_t block_bytes() const override { return 4096; }
    void advance_to(double seconds) override {
        assert(std::isfinite(seconds) && seconds >= seconds_);
        seconds_ = seconds;
    }

    uint32_t create_file() override { return ++files_; }

    void write(uint32_t inode, uint32_t offset, uint32_t blocks) override {
        assert(inode >= 1 && inode <= files_);
        assert(blocks >= 1 && blocks <= fsim::file_blocks_max - offset);
    }

    void truncate(uint32_t inode, uint32_t /*blocks*/) override {
        assert(inode >= 1 && inode <= files_);
    }

private:
    double seconds_ = 0;
    uint32_t files_ = 0;
};

std::string nfs_trace() {
    const std::string attributes = "ftype 1 nlink 1 size 5000 used 5000";
    const std::vector<std::array<std::string, 3>> exchanges{
        {"create", "fh d1 name \"a\" size 0", "fh aa " + attributes},
        {"lookup", "fh d1 fn \"b c\"", "fh bb " + attributes},
        {"write", "fh aa off 4000 count 4000 stable U", attributes + " count 4000"},
        {"write", "fh bb begoff 0 offset 0 tcount 9", ""},
        {"setattr", "fh aa size 600000000000", ""},
        {"link", "fh aa fh2 d1 name \"c\"", ""},
        {"rename", "fh d1 name \"c\" fh2 d1 name2 \"b c\"", ""},
        {"remove", "fh d1 name \"a\"", ""}};
    std::string text;
    int xid = 0;
    for (const auto& [procedure, arguments, results] : exchanges) {
        text += fmt::format(
            "{0}.5 4.3ff 9.801 U C3 {0} 7 {1} {2} con = 82 len = 97\n"
            "{0}.6 9.801 4.3ff U R3 {0} 7 {1} OK {3} status=0 pl = 0\n",
            xid += 30, procedure, arguments, results);
    }
    return text;
}

std::string gzip(std::string text) {
    std::string packed(text.size() + 100, '\0');
    z_stream stream{.next_in = reinterpret_cast<Bytef*>(text.data()),
                    .avail_in = static_cast<uInt>(text.size()),
                    .next_out = reinterpret_cast<Bytef*>(packed.data()),
                    .avail_out = static_cast<uInt>(packed.size())};
    deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 1, Z_DEFAULT_STRATEGY);
    deflate(&stream, Z_FINISH);
    packed.resize(stream.total_out);
    deflateEnd(&stream);
    return packed;
}

std::string xz(const std::string& text) {
    std::string packed(lzma_stream_buffer_bound(text.size()), '\0');
    size_t bytes = 0;
    const lzma_ret result = lzma_easy_buffer_encode(
        0, LZMA_CHECK_NONE, nullptr, reinterpret_cast<const uint8_t*>(text.data()), text.size(),
        reinterpret_cast<uint8_t*>(packed.data()), &bytes, packed.size());
    assert(result == LZMA_OK);
    return packed.substr(0, bytes);
}

}  // namespace

std::vector<std::string> fuzz::seeds() {
    const std::string table =
        "A title\nversion;time;op;size;lbn\n1;100;2a;512;7\n1;115,5;\"28\";4096.0;8\n";
    return {nfs_trace(), table, gzip(table), xz(table),
            "128166372000000000,web,0,Write,8192,4096,100\n"};
}

void fuzz::run(std::string_view input) {
    try {
        fsim::Trace trace(pipe_of(input), "trace", {.strict = input.size() % 8 == 0});
        CheckingTarget target;
        const fsim::TraceResult result = trace.play(target);
        assert(result.counts.records > 0);
    } catch (const backlog::Error& error) {
        assert(backlog::support::printable(error.what()) == error.what());
        throw;
    }
}

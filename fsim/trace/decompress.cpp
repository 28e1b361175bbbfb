#include "fsim/trace/decompress.h"

#include <fmt/core.h>
#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace fsim {
namespace {

using backlog::Error;
using backlog::support::ByteSource;
using namespace std::string_view_literals;

// Four times what `xz -9` needs.
constexpr uint64_t xz_memory_bytes_max = 256 << 20;
constexpr size_t input_bytes = 1 << 16;

enum class Status : uint8_t { within_stream, between_streams, damaged };

class Decoder {
public:
    Decoder() = default;
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    virtual ~Decoder() = default;

    // Takes what it can off the front of both. An empty `input` means that there is no more.
    virtual Status decode(std::string_view& input, std::span<char>& output) = 0;
};

class PlainDecoder : public Decoder {
public:
    Status decode(std::string_view& input, std::span<char>& output) override {
        const size_t bytes = input.copy(output.data(), output.size());
        input.remove_prefix(bytes);
        output = output.subspan(bytes);
        return Status::between_streams;
    }
};

class GzipDecoder : public Decoder {
public:
    GzipDecoder() {
        if (inflateInit2(&stream_, 16 + MAX_WBITS) != Z_OK) {  // 16 asks for gzip's framing.
            throw std::bad_alloc();
        }
    }
    ~GzipDecoder() override { inflateEnd(&stream_); }

    Status decode(std::string_view& input, std::span<char>& output) override {
        if (ended_) {
            // Tapes and tar pad a stream with zeros.
            input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
            if (input.empty()) {
                return Status::between_streams;
            }
            inflateReset(&stream_);
        }
        stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
        stream_.avail_in = static_cast<uInt>(input.size());
        stream_.next_out = reinterpret_cast<Bytef*>(output.data());
        stream_.avail_out = static_cast<uInt>(output.size());
        const int result = inflate(&stream_, Z_NO_FLUSH);
        input.remove_prefix(input.size() - stream_.avail_in);
        output = output.last(stream_.avail_out);
        ended_ = result == Z_STREAM_END;
        if (ended_) {
            return Status::between_streams;
        }
        return result == Z_OK || result == Z_BUF_ERROR ? Status::within_stream : Status::damaged;
    }

private:
    z_stream stream_{};
    bool ended_ = false;
};

class XzDecoder : public Decoder {
public:
    XzDecoder() {
        if (lzma_stream_decoder(&stream_, xz_memory_bytes_max, LZMA_CONCATENATED) != LZMA_OK) {
            throw std::bad_alloc();
        }
    }
    ~XzDecoder() override { lzma_end(&stream_); }

    Status decode(std::string_view& input, std::span<char>& output) override {
        stream_.next_in = reinterpret_cast<const uint8_t*>(input.data());
        stream_.avail_in = input.size();
        stream_.next_out = reinterpret_cast<uint8_t*>(output.data());
        stream_.avail_out = output.size();
        const lzma_ret result = lzma_code(&stream_, input.empty() ? LZMA_FINISH : LZMA_RUN);
        input.remove_prefix(input.size() - stream_.avail_in);
        output = output.last(stream_.avail_out);
        if (result == LZMA_STREAM_END) {
            return Status::between_streams;
        }
        return result == LZMA_OK || result == LZMA_BUF_ERROR ? Status::within_stream
                                                             : Status::damaged;
    }

private:
    lzma_stream stream_{};
};

class Unpacker {
public:
    Unpacker(ByteSource source, std::string name, std::function<void()> on_cut)
        : source_(std::move(source)), name_(std::move(name)), on_cut_(std::move(on_cut)) {}

    size_t read(std::span<char> buffer) {
        if (!decoder_) {
            choose_decoder();
        }
        std::span<char> output = buffer;
        while (!finished_ && output.size() == buffer.size()) {
            if (input_.empty() && !exhausted_) {
                input_ = {storage_.data(), fill(0)};
            }
            const bool at_end = input_.empty();
            const Status status = decoder_->decode(input_, output);
            if (status == Status::damaged) {
                refuse(
                    "the compressed data is damaged, or needs over 256 MiB to unpack; check it "
                    "with gzip -t or xz -t, and pipe in what they can unpack");
            }
            finished_ = at_end && output.size() == buffer.size();
            if (finished_ && status == Status::within_stream) {
                on_cut_();
            }
        }
        return buffer.size() - output.size();
    }

private:
    size_t fill(size_t from) {
        const size_t bytes = source_(storage_.data() + from, storage_.size() - from);
        exhausted_ = bytes == 0;
        return bytes;
    }

    void choose_decoder() {
        constexpr std::string_view xz_magic = "\xfd\x37zXZ\0"sv;
        while (input_.size() < xz_magic.size() && !exhausted_) {
            input_ = {storage_.data(), input_.size() + fill(input_.size())};
        }
        for (const auto& [magic, tool] : {std::pair{"\x28\xb5\x2f\xfd"sv, "zstd -dc"},
                                          {"BZh"sv, "bzip2 -dc"},
                                          {"PK\x03\x04"sv, "unzip -p"}}) {
            if (input_.starts_with(magic)) {
                refuse(
                    fmt::format("only gzip and xz are unpacked here; pipe it in through {}", tool));
            }
        }
        if (input_.starts_with("\x1f\x8b")) {
            decoder_ = std::make_unique<GzipDecoder>();
        } else if (input_.starts_with(xz_magic)) {
            decoder_ = std::make_unique<XzDecoder>();
        } else {
            decoder_ = std::make_unique<PlainDecoder>();
        }
    }

    [[noreturn]] void refuse(const std::string& reason) const {
        throw Error(BACKLOG_INVALID, fmt::format("{}: {}", name_, reason));
    }

    ByteSource source_;
    std::string name_;
    std::function<void()> on_cut_;
    std::unique_ptr<Decoder> decoder_;
    std::vector<char> storage_ = std::vector<char>(input_bytes);
    std::string_view input_;  // The part of `storage_` that is not decoded yet.
    bool exhausted_ = false;
    bool finished_ = false;
};

}  // namespace

ByteSource decompress(ByteSource source, const std::string& name, std::function<void()> on_cut) {
    auto stream = std::make_shared<Unpacker>(std::move(source), name, std::move(on_cut));
    return [stream](char* buffer, size_t capacity) { return stream->read({buffer, capacity}); };
}

}  // namespace fsim

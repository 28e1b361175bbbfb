// Fuzzes the journal of a defragmentation, past its checksums. An input is records' bodies, each
// after a byte with its length. What is accepted must be fit for the mover.
#include "btrfs/jobs/defrag/journal.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>
#include <cassert>

#include "fuzz.h"

using namespace backlog::btrfs;

std::vector<std::string> fuzz::seeds() {
    const defrag::Twins twins{{{{256, 257, 9}, true}, {{5, 300, 9}, false}}, {{4096, 0, 8192}}};
    ByteWriter begun;
    begun.varint(1);
    defrag::Batch{8192, 8192, 0, true, {twins}}.encode(begun);
    defrag::Batch{40 << 20, 4096, 3, false, {twins, twins}}.encode(begun);
    ByteWriter out;
    out.text(begun.take());
    out.text("\2\1\7\10");
    out.text("\3\1");
    return {out.take()};
}

void fuzz::run(std::string_view input) {
    ByteWriter file;
    file.raw("BLdfrag1");
    for (ByteReader in(input); !in.done();) {
        const size_t length = in.byte();
        const Bytes body = in.raw(std::min(length, in.unread().size()));
        file.fixed(length);
        file.fixed(XXH64(body.data(), body.size(), 0));
        file.raw(body);
    }
    static const struct Scratch {
        std::string path = "/dev/shm/backlog-fuzz-" + std::to_string(::getpid());
        ~Scratch() { ::unlink(path.c_str()); }
    } scratch;
    const int error =
        write_at(open_path(scratch.path, O_WRONLY | O_CREAT | O_TRUNC), 0, file.take());
    assert(error == 0);

    const defrag::Journal journal(scratch.path);
    for (const auto& [number, entry] : journal.unfinished()) {
        assert(entry.batch.cuts().back() == entry.batch.length);
        assert(!entry.batch.twins.at(0).owners.empty() && !entry.batch.twins[0].transfers.empty());
    }
}

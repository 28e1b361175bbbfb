// A batch's cuts, and its form in the journal.
#include "btrfs/jobs/defrag/batch.h"

#include <algorithm>

namespace backlog::btrfs::defrag {

std::vector<uint64_t> Batch::cuts() const {
    std::vector<uint64_t> cuts{length};
    for (uint64_t at = request_bytes_max; at < length; at += request_bytes_max) {
        cuts.push_back(at);
    }
    if (std::ranges::any_of(twins, [](const Twins& group) {
            return std::ranges::any_of(group.owners, &Owner::read_only);
        })) {
        for (const Twins& group : twins) {
            for (const Transfer& transfer : group.transfers) {
                cuts.insert(cuts.end(), {transfer.at, transfer.at + transfer.length});
            }
        }
    }
    std::ranges::sort(cuts);
    cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
    return cuts;
}

void Batch::encode(ByteWriter& out) const {
    const auto put = [&](auto... values) { (out.varint(values), ...); };
    put(length, stored, compression, has_checksums, twins.size());
    for (const Twins& group : twins) {
        put(group.owners.size());
        for (const auto& [file, read_only] : group.owners) {
            put(file.subvolume, file.inode, file.generation, read_only);
        }
        put(group.transfers.size());
        for (const Transfer& transfer : group.transfers) {
            put(transfer.offset, transfer.at, transfer.length);
        }
    }
}

Batch Batch::decode(ByteReader& in) {
    Batch batch{in.varint(), in.varint(), static_cast<uint8_t>(in.varint()), in.varint() != 0};
    batch.twins.resize(in.count());
    if (batch.twins.empty() || batch.length > batch_bytes_max) {
        ByteReader::malformed();
    }
    for (Twins& group : batch.twins) {
        group.owners.resize(in.count());
        for (Owner& owner : group.owners) {
            owner = {{in.varint(), in.varint(), static_cast<uint32_t>(in.varint())},
                     in.varint() != 0};
        }
        group.transfers.resize(in.count());
        if (group.owners.empty() || group.transfers.empty()) {
            ByteReader::malformed();
        }
        for (Transfer& transfer : group.transfers) {
            transfer = {in.varint(), in.varint(), in.varint()};
            if (transfer.at > batch.length || transfer.length > batch.length - transfer.at ||
                transfer.offset > INT64_MAX) {
                ByteReader::malformed();
            }
        }
    }
    return batch;
}

}  // namespace backlog::btrfs::defrag

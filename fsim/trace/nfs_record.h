// One line of nfsdump text, the format of the Harvard NFS traces, in versions 2 and 3:
//
//   TIME SOURCE DESTINATION U|T C3|R3|C2|R2 XID NUMBER PROCEDURE [STATUS] (KEY VALUE)* TRAILER
//
// Only the keys that decide which blocks a file has are kept. A record's views point into its line.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "fsim/trace/faults.h"

namespace fsim {

// Each is the first of its key. Later ones describe the directory.
struct NfsNumbers {
    std::optional<uint64_t> offset;
    std::optional<uint64_t> count;
    std::optional<uint64_t> size;
    std::optional<uint64_t> used;
    std::optional<uint64_t> type;
    std::optional<uint64_t> links;
};

struct NfsRecord {
    double time = 0;
    std::string_view client;
    std::string_view server_host;
    bool is_call = false;
    uint64_t xid = 0;
    std::string_view procedure;
    bool succeeded = false;         // Of a reply.
    std::optional<uint64_t> error;  // Of a reply that failed.
    std::string_view handle;
    std::string_view second_handle;
    std::string_view name;  // With its quotes and escapes, which are the same for equal names.
    std::string_view second_name;
    NfsNumbers numbers;
};

std::variant<NfsRecord, Fault> parse_nfs_record(std::string_view text);

}  // namespace fsim

// What a backlog_index is.
#pragma once

#include "index/query/query.h"

struct backlog_index {
    backlog_index(std::unique_ptr<backlog::RawDirectory> directory,
                  const backlog::StoreOptions& options)
        : store(std::move(directory), options) {}

    backlog::Store store;
    backlog::QueryEngine queries{store};
    // Set during a call that has a callback, which must not change what the call is reading.
    bool busy = false;
};

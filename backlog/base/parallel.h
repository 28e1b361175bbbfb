// Shares numbered jobs among threads, in ascending order.
#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace backlog::btrfs {

// Calls work(worker, job) once for each job. The calling thread is worker 0. The first exception
// stops the rest, and is thrown again once all workers have ended.
template <typename Work>
void run_parallel(size_t workers, size_t jobs, Work&& work) {
    std::atomic<size_t> next = 0;
    std::mutex mutex;
    std::exception_ptr thrown;
    const auto serve = [&](size_t worker) {
        try {
            for (size_t job = next++; job < jobs; job = next++) {
                work(worker, job);
            }
        } catch (...) {
            next = jobs;
            const std::scoped_lock lock(mutex);
            thrown = thrown ? thrown : std::current_exception();
        }
    };
    {
        std::vector<std::jthread> threads;
        for (size_t worker = 1; worker < std::min(workers, jobs); ++worker) {
            try {
                threads.emplace_back(serve, worker);
            } catch (const std::system_error&) {
                break;  // Fewer threads do the same work.
            }
        }
        serve(0);
    }
    if (thrown) {
        std::rethrow_exception(thrown);
    }
}

}  // namespace backlog::btrfs

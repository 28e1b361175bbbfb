// Shares numbered jobs among threads, in ascending order.
#pragma once

#include <sched.h>
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

namespace backlog::btrfs {

// How many threads are worth starting for work that keeps a core busy.
inline size_t count_workers() {
    constexpr int workers_max = 4;
    cpu_set_t cores;
    return ::sched_getaffinity(0, sizeof cores, &cores) == 0
               ? std::clamp(CPU_COUNT(&cores), 1, workers_max)
               : workers_max;
}

// Calls serve(worker), which must not throw, on up to so many threads. The caller's is worker 0.
template <typename Serve>
void run_on_threads(size_t workers, const Serve& serve) {
    std::vector<std::jthread> threads;
    for (size_t worker = 1; worker < workers; ++worker) {
        try {
            threads.emplace_back(serve, worker);
        } catch (const std::exception&) {
            break;  // Fewer threads do the same work.
        }
    }
    serve(0);
}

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
    run_on_threads(std::min(workers, jobs), serve);
    if (thrown) {
        std::rethrow_exception(thrown);
    }
}

// Calls make(worker, job) once for each job, a few jobs ahead of use(job, made), which the calling
// thread calls in order. That thread is worker 0, and makes a job itself sooner than wait.
template <typename Make, typename Use>
void run_in_order(size_t workers, size_t jobs, Make&& make, Use&& use) {
    using Made = decltype(make(workers, jobs));
    std::vector<std::optional<Made>> ready(4 * workers);
    std::mutex mutex;
    std::condition_variable changed;
    size_t next = 0;
    size_t used = 0;
    std::exception_ptr thrown;
    const auto serve = [&](size_t worker) {
        std::unique_lock lock(mutex);
        const auto unlocked = [&](const auto& work) {
            lock.unlock();
            work();
            lock.lock();
        };
        try {
            while (!thrown && (worker == 0 ? used : next) < jobs) {
                if (std::optional<Made>& first = ready[used % ready.size()]; worker == 0 && first) {
                    unlocked([&] { use(used, *std::exchange(first, std::nullopt)); });
                    ++used;
                } else if (next < std::min(jobs, used + ready.size())) {
                    std::optional<Made> made;
                    const size_t job = next++;
                    unlocked([&] { made = make(worker, job); });
                    ready[job % ready.size()] = std::move(made);
                } else {
                    changed.wait(lock);
                    continue;
                }
                changed.notify_all();
            }
        } catch (...) {
            if (!lock) {
                lock.lock();
            }
            thrown = thrown ? thrown : std::current_exception();
            changed.notify_all();
        }
    };
    run_on_threads(workers, serve);
    if (thrown) {
        std::rethrow_exception(thrown);
    }
}

}  // namespace backlog::btrfs

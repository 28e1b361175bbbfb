// Registers the benchmarks with Google Benchmark.
#pragma once

#include <benchmark/benchmark.h>

#include <string>

namespace bench {

template <typename... Arguments>
void enter(const std::string& name, int iterations, Arguments... arguments) {
    // The iterations are fixed because each trial of another count would load the index again.
    benchmark::RegisterBenchmark(name.c_str(), arguments...)
        ->Iterations(iterations)
        ->MeasureProcessCPUTime()
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond);
}

void register_works();
void register_extents();
void register_clone_chains();

}  // namespace bench

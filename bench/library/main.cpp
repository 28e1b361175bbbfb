// backlog-bench: Google Benchmark's flags and output. A wrong answer ends the run with status 2.
#include <benchmark/benchmark.h>

#include <iostream>

#include "works.h"

int main(int argc, char** argv) {
    try {
        benchmark::Initialize(&argc, argv);
        if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
            return 2;
        }
        bench::register_works();
        bench::register_extents();
        bench::register_clone_chains();
        benchmark::RunSpecifiedBenchmarks();
        benchmark::Shutdown();
        return 0;
    } catch (const std::exception& error) {
        std::cerr << "backlog-bench: " << error.what() << '\n';
        return 2;
    }
}

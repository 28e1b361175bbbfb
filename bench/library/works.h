// Registers the benchmarks with Google Benchmark.
#pragma once

namespace bench {

void register_works();
void register_clone_chains();

}  // namespace bench

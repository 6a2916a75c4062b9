// The counters of hls_sim.h, and the model of the memory system behind them.
#pragma once

#include "hls_sim.h"
#include "warp.hpp"

#include <array>
#include <map>
#include <string>
#include <tuple>

namespace hlssim {

using LineCounts = std::array<uint64_t, HLS_SIM_TEXTURE_FETCHES + 1>;

struct Counts {
    /// By kernel, file and line.
    std::map<std::tuple<std::string, std::string, uint32_t>, LineCounts> lines;
    std::map<hls_sim_counter, uint64_t> totals;
};

void count_global_request(LineCounts& counts, const Request& request);
void count_shared_request(LineCounts& counts, const Request& request);

} // namespace hlssim

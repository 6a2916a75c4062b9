// The functions of hls_sim.h.
#include "driver.hpp"

using namespace hlssim;

namespace {

uint64_t count(Driver& driver, hls_sim_counter counter) {
    uint64_t total = driver.counts.totals[counter];
    if (counter < std::tuple_size_v<LineCounts>)
        for (const auto& [where, counts] : driver.counts.lines) total += counts[counter];
    for (const auto& [handle, context] : driver.contexts) {
        if (counter == HLS_SIM_LIVE_ALLOCATIONS) total += context.memory.region_count();
        if (counter == HLS_SIM_LIVE_BYTES) total += context.memory.bytes_used();
        if (counter == HLS_SIM_LIVE_MODULES) total += context.modules.size();
        if (counter == HLS_SIM_LIVE_TEXTURES) total += context.textures.size();
    }
    return total;
}

void forget(Driver& driver, uint64_t address, uint64_t bytes) {
    for (auto& [handle, context] : driver.contexts) {
        const Region* region = context.memory.near(address);
        if (!region || !region->contains(address, bytes)) continue;
        if (context.fault) return;
        context.enqueue(all_streams, [&memory = context.memory, address, bytes] {
            if (const Region* unless_freed = memory.near(address))
                unless_freed->set_initialized(address - unless_freed->base, bytes, false);
        });
        return;
    }
    // This call returns nothing, so the next one reports the mistake.
    Context& context = driver.current();
    context.fault = {Status::IllegalAddress, fmt::format("hls_sim_forget: {} bytes cannot start at {}", bytes,
                                                         context.memory.describe(address))};
}

} // namespace

uint64_t hls_sim_count(hls_sim_counter counter) {
    uint64_t total = 0;
    enter(__func__, [&](Driver& driver) { total = count(driver, counter); });
    return total;
}

void hls_sim_reset_counts() {
    enter(__func__, [](Driver& driver) { driver.counts = {}; });
}

void hls_sim_visit_lines(void (*visit)(void* user, const hls_sim_line* line), void* user) {
    Counts snapshot; // so that `visit` may call the simulator
    enter(__func__, [&](Driver& driver) { snapshot = driver.counts; });
    for (const auto& [where, counts] : snapshot.lines) {
        const auto& [kernel, file, number] = where;
        const hls_sim_line line{kernel.c_str(), file.c_str(), number, counts.data()};
        visit(user, &line);
    }
}

void hls_sim_forget(uint64_t address, uint64_t bytes) {
    if (bytes != 0) enter(__func__, [&](Driver& driver) { forget(driver, address, bytes); });
}

void hls_sim_set_step_limit(uint64_t steps) {
    enter(
        __func__, [&](Driver& driver) { driver.step_limit = steps == 0 ? default_step_limit : steps; }, Needs::Nothing);
}

#include "tools/bench.hpp"

#include "tools/errors.hpp"
#include "tools/shapes.hpp"
#include "tools/workload.hpp"

#include <hls/profile.h>
#include <nlohmann/json.hpp>

namespace hlsc {
namespace {

constexpr double warm_up_seconds = 0.1;
constexpr double sample_seconds = 0.005; // long enough to hide the clock, and the wait for a GPU
constexpr double total_seconds = 1;
constexpr size_t fewest_samples = 5;

struct Timing {
    std::vector<double> samples; ///< seconds for one call, in rising order
    int64_t calls_per_sample = 1;
    uint64_t layout_copies = 0;

    double milliseconds(double quantile) const {
        return 1000 * samples[std::lround(quantile * static_cast<double>(samples.size() - 1))];
    }
};

Timing measure(const Executable& executable, Workload& workload) {
    const auto seconds_for = [&](int64_t calls) { return workload.seconds_for(executable, calls); };
    Timing timing;
    const uint64_t copies_before = hls_layout_copies();
    seconds_for(1);
    timing.layout_copies = hls_layout_copies() - copies_before;

    for (double spent = 0; spent < warm_up_seconds;) {
        const double seconds = seconds_for(timing.calls_per_sample);
        if (seconds < sample_seconds) timing.calls_per_sample *= 2;
        spent += seconds;
    }
    hls_profile_reset();
    for (double spent = 0; spent < total_seconds || timing.samples.size() < fewest_samples;) {
        const double seconds = seconds_for(timing.calls_per_sample);
        timing.samples.push_back(seconds / static_cast<double>(timing.calls_per_sample));
        spent += seconds;
    }
    std::ranges::sort(timing.samples);
    return timing;
}

std::string json_report(const Pipeline& pipeline, const Target& target, const Arguments& arguments,
                        const Timing& timing) {
    using Json = nlohmann::ordered_json;
    Json regions = Json::object();
    for (size_t i = 0; i < arguments.size(); ++i) {
        if (!pipeline.parameters[i].is_buffer()) continue;
        Json& ranges = regions[pipeline.parameters[i].name] = Json::array();
        for (const Extent& range : arguments[i].buffer.region)
            ranges.push_back({{"min", range.min}, {"extent", range.extent}});
    }
    Json report{{"algorithm", pipeline.name},
                {"target", target.device == Device::Cuda ? "cuda" : "cpu"},
                {"processor", target.processor},
                {"threads", hls_num_threads()},
                {"regions", regions},
                {"median_ms", timing.milliseconds(0.5)},
                {"min_ms", timing.milliseconds(0)},
                {"lower_quartile_ms", timing.milliseconds(0.25)},
                {"upper_quartile_ms", timing.milliseconds(0.75)},
                {"samples", timing.samples.size()},
                {"calls_per_sample", timing.calls_per_sample},
                {"layout_copies", timing.layout_copies}};
    const auto add_profile = [](void* json, const hls_profile_t* profile) {
        const auto calls = static_cast<double>(profile->calls);
        Json& funcs = (*static_cast<Json*>(json))["funcs"];
        for (const hls_func_profile_t& func : std::span(profile->funcs, profile->func_count))
            funcs.push_back({{"name", func.name},
                             {"ms", 1000 * func.seconds / calls},
                             {"threads", func.threads},
                             {"allocations", static_cast<double>(func.allocations) / calls},
                             {"peak_bytes", func.peak_bytes},
                             {"local_bytes", func.local_bytes}});
        (*static_cast<Json*>(json))["peak_bytes"] = profile->peak_bytes;
    };
    hls_profile_visit(add_profile, &report);
    return report.dump(2) + "\n";
}

std::string text_report(const Pipeline& pipeline, const Target& target, const Arguments& arguments,
                        const Timing& timing) {
    const std::string where = target.device == Device::Cuda
                                  ? "on the GPU, with the buffers resident"
                                  : fmt::format("for {}, threads: {}", target.processor, hls_num_threads());
    std::string text =
        fmt::format("{}: {:.4g} ms a call (median of {} samples; quartiles {:.4g} and {:.4g}; best {:.4g})\n"
                    "  {}\n  {}\n",
                    pipeline.name, timing.milliseconds(0.5), timing.samples.size(), timing.milliseconds(0.25),
                    timing.milliseconds(0.75), timing.milliseconds(0), describe_call(pipeline, arguments), where);
    if (timing.layout_copies > 0)
        text += fmt::format("  layout copies: {} in each call, because the code was compiled for other strides\n",
                            timing.layout_copies);
    std::string profile(hls_profile_report(nullptr, 0), ' ');
    hls_profile_report(profile.data(), profile.size() + 1);
    return text + profile;
}

} // namespace

std::string bench(const Compilation& compilation, const Algorithm& algorithm, std::vector<Given> given, bool json) {
    const Pipeline& pipeline = algorithm.pipeline();
    Workload workload(algorithm, std::move(given));
    const Executable executable(compilation, algorithm); // the profile lasts as long
    const Timing timing = measure(executable, workload);
    return (json ? json_report : text_report)(pipeline, compilation.target, workload.arguments(), timing);
}

} // namespace hlsc

#include "tools/bench.hpp"

#include "lower/lowered.hpp"
#include "tools/errors.hpp"
#include "tools/executable.hpp"
#include "tools/random.hpp"
#include "tools/shapes.hpp"

#include <chrono>
#include <cstring>
#include <dlfcn.h>
#include <hls/profile.h>
#include <nlohmann/json.hpp>
#include <numeric>

namespace hlsc {
namespace {

constexpr double warm_up_seconds = 0.1;
constexpr double sample_seconds = 0.005; // long enough to hide the clock, and the wait for a GPU
constexpr double total_seconds = 1;
constexpr size_t fewest_samples = 5;

/// The range of the first given buffer's dimension with this name.
std::optional<Extent> given_range(const Pipeline& pipeline, const std::vector<Given>& given, const std::string& name) {
    for (size_t i = 0; i < given.size(); ++i) {
        if (!given[i].region && !given[i].data) continue;
        const Region& region = given[i].region ? *given[i].region : given[i].data->region;
        for (size_t d = 0; d < region.size(); ++d)
            if (pipeline.parameters[i].dimensions[d].name == name) return region[d];
    }
    return std::nullopt;
}

/// About a million points: a long signal, or a square picture.
Region usual_region(const Pipeline& pipeline, const std::vector<Given>& given, const Parameter& parameter) {
    const auto is_axis = [](const Dimension& dimension) { return !dimension.demanded && dimension.name != "c"; };
    const bool signal = std::ranges::all_of(pipeline.parameters, [](auto& p) { return p.dimensions.size() <= 1; });
    Region region;
    int axes = 0;
    for (const Dimension& dimension : parameter.dimensions) {
        const int64_t extent = signal ? 1 << 20 : is_axis(dimension) && ++axes <= 2 ? 1024 : 3;
        region.push_back(given_range(pipeline, given, dimension.name).value_or(Extent{0, extent}));
    }
    return region;
}

/// An estimate stands in for a scalar that is not given, and for a buffer's region if no buffer is.
std::vector<Given> with_estimates(const Program& program, std::vector<Given> given) {
    const bool has_sizes = std::ranges::any_of(given, [](const Given& g) { return g.region || g.data; });
    for (size_t i = 0; i < given.size(); ++i) {
        const Parameter& parameter = program.pipeline.parameters[i];
        const std::span<const Expr> estimate = program.estimate_of(parameter);
        if (estimate.empty()) continue;
        if (!parameter.is_buffer()) given[i].scalar = given[i].scalar.value_or(Value{estimate[0]->payload});
        if (!parameter.is_buffer() || has_sizes) continue;
        given[i].region.emplace();
        for (const Expr extent : estimate) given[i].region->push_back({0, extent->payload});
    }
    return given;
}

/// The same elements, with the strides that `plan` assumes wherever they leave the elements apart.
Array laid_out(const Array& array, const Buffer& plan, bool keeps_elements) {
    std::vector<size_t> order(array.region.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t d) { return plan.strides[d] == 0 ? INT64_MAX : plan.strides[d]; });
    const int64_t multiple = std::max<int64_t>(plan.alignment / array.type.bytes(), 1);
    std::vector<int64_t> strides(order.size());
    int64_t span = 1;
    for (const size_t d : order) {
        strides[d] = plan.strides[d] >= span ? plan.strides[d] : (span + multiple - 1) / multiple * multiple;
        if (strides[d] > INT32_MAX) return array;
        span += strides[d] * std::max<int64_t>(array.region[d].extent - 1, 0);
    }
    if (strides == array.strides) return array;

    Array result = Array::allocate(array.type, {{0, span}});
    result.region = array.region;
    result.strides = std::move(strides);
    if (keeps_elements)
        for_each_point(array.region,
                       [&](Point point) { std::memcpy(result.at(point), array.at(point), array.type.bytes()); });
    return result;
}

Arguments make_arguments(const Algorithm& algorithm, const std::vector<Given>& on_command_line) {
    const Pipeline& pipeline = algorithm.pipeline();
    const std::vector<Given> given = with_estimates(algorithm.program, on_command_line);
    Arguments arguments = given_arguments(pipeline, given);
    for (size_t i = 0; i < given.size(); ++i) {
        const Parameter& parameter = pipeline.parameters[i];
        if (!parameter.is_buffer()) arguments[i].scalar = scalar_or_default(parameter, given[i]);
        if (!given[i].region && !given[i].data) arguments[i].buffer.region = usual_region(pipeline, given, parameter);
    }
    apply_demands(pipeline, given, arguments);
    apply_default_regions(pipeline, given, arguments);
    fit_inputs(algorithm, given, Fit::Grow, arguments);
    allocate_buffers(pipeline, arguments);

    Random random(1);
    auto plan = algorithm.lowered->buffers.begin();
    for (size_t i = 0; i < given.size(); ++i) {
        if (!pipeline.parameters[i].is_buffer()) continue;
        arguments[i].buffer = laid_out(arguments[i].buffer, *plan++, given[i].data.has_value());
        if (pipeline.parameters[i].kind == Parameter::Kind::Input && !given[i].data)
            fill(arguments[i].buffer, DataKind::Picture, random);
    }
    return arguments;
}

void must_succeed(int code) {
    if (code != 0) fail("{}", hls_last_error());
}

void refuse_simulator() {
    const char* driver = std::getenv("HLS_CUDA_DRIVER");
    void* library = driver != nullptr ? dlopen(driver, RTLD_LAZY) : nullptr;
    if (library != nullptr && dlsym(library, "hls_sim_count") != nullptr)
        fail("HLS_CUDA_DRIVER names the simulator, which gives no timings");
}

struct Timing {
    std::vector<double> samples; ///< seconds for one call, in rising order
    int64_t calls_per_sample = 1;
    uint64_t layout_copies = 0;

    double milliseconds(double quantile) const {
        return 1000 * samples[std::lround(quantile * static_cast<double>(samples.size() - 1))];
    }
};

Timing measure(const Executable& executable, PackedArguments& arguments) {
    const auto seconds_for = [&](int64_t calls) {
        const auto start = std::chrono::steady_clock::now();
        for (int64_t i = 0; i < calls; ++i) must_succeed(executable.call(arguments));
        // All share one stream, so waiting for one is waiting for all.
        const auto resident = std::ranges::find_if(arguments.buffers(), &hls_buffer_t::device);
        if (resident != arguments.buffers().end()) must_succeed(hls_device_sync(nullptr, &*resident));
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };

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
    const bool on_gpu = compilation.target.device == Device::Cuda;
    if (on_gpu) refuse_simulator();
    DataFiles files;
    load_inputs(pipeline, given, files);
    const Arguments arguments = make_arguments(algorithm, given);

    const Executable executable(compilation, algorithm);
    PackedArguments packed(pipeline, arguments);
    if (on_gpu)
        for (hls_buffer_t& buffer : packed.buffers())
            must_succeed(hls_copy_to_device(nullptr, &buffer, hls_cuda_device_interface()));
    return (json ? json_report : text_report)(pipeline, compilation.target, arguments, measure(executable, packed));
}

} // namespace hlsc

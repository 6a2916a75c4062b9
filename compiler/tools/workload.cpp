#include "tools/workload.hpp"

#include "lower/lowered.hpp"
#include "tools/errors.hpp"
#include "tools/random.hpp"
#include "tools/shapes.hpp"

#include <chrono>
#include <cstring>
#include <dlfcn.h>
#include <numeric>

namespace hlsc {
namespace {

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

} // namespace

Workload::Workload(const Algorithm& algorithm, std::vector<Given> given) {
    const bool on_gpu = algorithm.lowered->target.device == Device::Cuda;
    if (on_gpu) refuse_simulator();
    load_inputs(algorithm.pipeline(), given, files_);
    arguments_ = make_arguments(algorithm, given);
    packed_ = std::make_unique<PackedArguments>(algorithm.pipeline(), arguments_);
    if (on_gpu)
        for (hls_buffer_t& buffer : packed_->buffers())
            must_succeed(hls_copy_to_device(nullptr, &buffer, hls_cuda_device_interface()));
}

double Workload::seconds_for(const Executable& executable, int64_t calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t i = 0; i < calls; ++i) must_succeed(executable.call(*packed_));
    // All share one stream, so waiting for one is waiting for all.
    const auto resident = std::ranges::find_if(packed_->buffers(), &hls_buffer_t::device);
    if (resident != packed_->buffers().end()) must_succeed(hls_device_sync(nullptr, &*resident));
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

} // namespace hlsc

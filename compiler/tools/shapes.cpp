#include "tools/shapes.hpp"

#include "tools/errors.hpp"

#include <algorithm>

namespace hlsc {

Arguments given_arguments(const Pipeline& pipeline, const std::vector<Given>& given) {
    Arguments arguments(given.size());
    for (size_t i = 0; i < given.size(); ++i) {
        const Parameter& parameter = pipeline.parameters[i];
        arguments[i].scalar = given[i].scalar.value_or(Value{});
        arguments[i].buffer = given[i].data.value_or(Array{parameter.type, Region(parameter.dimensions.size())});
        if (given[i].region) arguments[i].buffer.region = *given[i].region;
    }
    return arguments;
}

void apply_demands(const Pipeline& pipeline, const std::vector<Given>& given, Arguments& arguments) {
    for (size_t i = 0; i < given.size(); ++i) {
        const Parameter& input = pipeline.parameters[i];
        if (input.kind != Parameter::Kind::Input || given[i].region) continue;
        for (size_t d = 0; d < input.dimensions.size(); ++d) {
            if (!input.dimensions[d].demanded) continue;
            const Extent demanded = Entry(pipeline, arguments).extent(*input.dimensions[d].demanded);
            Extent& range = arguments[i].buffer.region[d];
            if (!given[i].data || range.extent == demanded.extent) range = demanded;
        }
    }
}

void apply_default_regions(const Pipeline& pipeline, const std::vector<Given>& given, Arguments& arguments) {
    Entry entry(pipeline, arguments);
    for (size_t i = 0; i < given.size(); ++i) {
        const Parameter& output = pipeline.parameters[i];
        if (output.kind != Parameter::Kind::Output || given[i].region) continue;
        for (size_t d = 0; d < output.dimensions.size(); ++d)
            if (const auto& range = output.dimensions[d].default_range)
                arguments[i].buffer.region[d] = entry.extent(*range);
    }
}

void fit_inputs(const Algorithm& algorithm, const std::vector<Given>& given, Fit fit, Arguments& arguments) {
    const Pipeline& pipeline = algorithm.pipeline();
    Entry entry(pipeline, arguments);
    if (entry.failed_check(algorithm.bounds)) return;
    for (size_t i = 0; i < given.size(); ++i) {
        const Parameter& input = pipeline.parameters[i];
        if (input.kind != Parameter::Kind::Input || given[i].region || given[i].data) continue;
        const std::optional<Region> needed = entry.region(algorithm.bounds.boxes[input.func]);
        if (!needed || !within_limits(*needed)) continue;
        Region& region = arguments[i].buffer.region;
        for (size_t d = 0; d < region.size(); ++d) {
            constexpr int64_t widest_gap = 1024; // nothing reads the elements between the two
            const Extent both = hull(region[d], (*needed)[d]);
            const bool is_far = both.extent - region[d].extent - (*needed)[d].extent > widest_gap;
            region[d] = fit == Fit::Exact || is_far ? (*needed)[d] : both;
        }
    }
    apply_demands(pipeline, given, arguments);
}

bool within_limits(const Region& region) {
    return std::ranges::all_of(region, [](Extent range) {
        return range.min >= -coordinate_limit && range.end() <= coordinate_limit && range.extent <= INT32_MAX;
    });
}

void allocate_buffers(const Pipeline& pipeline, Arguments& arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Parameter& parameter = pipeline.parameters[i];
        Array& array = arguments[i].buffer;
        if (!within_limits(array.region))
            fail("{} would cover {}, but each dimension must lie within plus or minus 2^30", parameter.name,
                 to_string(array.region));
        if (parameter.is_buffer() && array.data == nullptr) array = Array::allocate(array.type, array.region);
    }
}

std::string describe_call(const Pipeline& pipeline, const Arguments& arguments) {
    std::string text;
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Parameter& parameter = pipeline.parameters[i];
        text += (i == 0 ? "" : " ") + parameter.name;
        text += parameter.is_buffer() ? to_string(arguments[i].buffer.region)
                                      : "=" + to_string(parameter.type, arguments[i].scalar);
    }
    return text;
}

} // namespace hlsc

#include "arguments.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <map>

namespace hlsc::testing {
namespace {

constexpr int64_t most_elements = 1 << 26, most_elements_in_search = 1 << 17;
constexpr uint8_t blank = 0xa5;

bool is_float(hls_type_t type) { return type.code == hls_type_float || type.code == hls_type_bfloat; }

int fraction_bits(hls_type_t type) {
    if (type.code == hls_type_bfloat) return 7;
    return type.bits == 16 ? 10 : type.bits == 32 ? 23 : 52;
}

/// The bits of a float type's 1.
uint64_t float_one(hls_type_t type) {
    const int exponent_bits = type.bits - 1 - fraction_bits(type);
    return ((uint64_t(1) << (exponent_bits - 1)) - 1) << fraction_bits(type);
}

bool is_nan(hls_type_t type, uint64_t bits) {
    if (!is_float(type)) return false;
    const uint64_t infinity = 2 * float_one(type) + (uint64_t(1) << fraction_bits(type));
    return (bits & ~(uint64_t(1) << (type.bits - 1))) > infinity;
}

/// Ordinary data keeps sums finite and loops short: floats from 1/16 to 16 of either sign, integers of up to 12 bits.
uint64_t random_bits(hls_type_t type, const Shape& shape, std::mt19937_64& random) {
    const bool extreme = shape.extreme;
    const uint64_t bits = random(), choice = random();
    if (type.bits == 1) return bits & 1;
    if (is_float(type)) {
        if (extreme && choice % 4 == 0) return choice % 32 == 0 ? 0 : bits;
        const uint64_t octave = uint64_t(1) << fraction_bits(type), sign = (choice >> 63) << (type.bits - 1);
        return (shape.approx ? 0 : sign) | (float_one(type) - 4 * octave + bits % (8 * octave));
    }
    // The lowest value of each narrower type too, since programs cast their inputs.
    if (extreme && choice % 5 == 0) return ~uint64_t(0) << (std::min(8 << choice / 5 % 4, int(type.bits)) - 1);
    if (extreme) return uint64_t(int64_t(bits) >> (choice % 64));
    return type.code == hls_type_int ? uint64_t(int64_t(bits) >> 52) : bits >> 52;
}

/// A scalar with no default may have limits, so the attempts go through several small values.
uint64_t guess_scalar(hls_type_t type, size_t turn) {
    constexpr uint64_t integers[] = {3, 1, 8, 2, 0, 16, 100};
    if (type.bits == 1) return turn % 2;
    if (is_float(type)) return float_one(type) - (turn % 4 * 3 << (fraction_bits(type) - 2));
    return integers[turn % std::size(integers)];
}

int guess_extent(const std::string& name, int position, const Shape& shape, int attempt) {
    const int multiple = 1 << attempt % 4; // in case the algorithm requires one
    if (name == "x" || name == "y") position = name == "y";
    const int extent = position == 0 ? shape.width : position == 1 ? shape.height : 3;
    return (extent + multiple - 1) / multiple * multiple;
}

uint64_t element_bits(const Argument& argument, size_t index) {
    uint64_t bits = 0;
    std::memcpy(&bits, &argument.bytes[index * argument.element_size()], argument.element_size());
    return bits;
}

double as_number(hls_type_t type, uint64_t bits) {
    const int spare = 64 - type.bits;
    if (!is_float(type)) return type.code == hls_type_int ? double(int64_t(bits << spare) >> spare) : double(bits);
    // In a double's fields, the number needs only its exponent's bias changed.
    const uint64_t size = bits << spare << 1 >> 1 >> spare,
                   infinity = 2 * float_one(type) + (1ULL << fraction_bits(type));
    if (size >= infinity) return NAN;
    const int bias = int(float_one(type) >> fraction_bits(type));
    const double magnitude = std::ldexp(std::bit_cast<double>(size << (52 - fraction_bits(type))), 1023 - bias);
    return size == bits ? magnitude : -magnitude;
}

/// The rule of `hlsc verify`: a part of the largest magnitude in `scale`, rounded up for integers.
double allowance(const Argument& output, const Argument& scale, double tolerance) {
    double largest = 0;
    for (size_t i = 0; i < scale.bytes.size() / scale.element_size(); i++)
        largest = std::fmax(largest, std::fabs(as_number(scale.about->type, element_bits(scale, i))));
    return is_float(output.about->type) ? tolerance * largest : std::ceil(tolerance * std::max(largest, 1.0));
}

/// Such as "dst(5, -2)". An element of the padding is named as if its row went on.
std::string element_name(const Argument& argument, size_t index) {
    std::string coordinates;
    for (size_t d = argument.dims.size(); d-- > 0;) {
        const hls_dimension_t& dim = argument.dims[d];
        coordinates.insert(0, (d ? ", " : "") + std::to_string(dim.min + int64_t(index / dim.stride)));
        index %= dim.stride;
    }
    return std::string(argument.about->name) + "(" + coordinates + ")";
}

std::string hexadecimal(uint64_t bits) {
    char text[24];
    std::snprintf(text, sizeof text, "0x%llx", static_cast<unsigned long long>(bits));
    return text;
}

} // namespace

Arguments::Arguments(const hls_metadata_t& metadata, const Shape& shape, int attempt)
    : shape_(shape), random_(attempt) {
    std::map<std::string, int> extents; // dimensions with one name get one range
    for (int i = 0; i < metadata.argument_count; i++) {
        const hls_argument_t& about = metadata.arguments[i];
        Argument& argument = arguments_.emplace_back(Argument{&about});
        for (int d = 0; d < about.rank; d++) {
            const std::string name = about.dimension_names[d];
            const int extent = extents.try_emplace(name, guess_extent(name, d, shape, attempt)).first->second;
            argument.dims.push_back({d < 2 ? shape.origin : 0, extent, 0, 0});
        }
        if (!argument.is_scalar()) continue;
        const uint64_t guess = guess_scalar(about.type, i + attempt);
        argument.bytes.resize(argument.element_size());
        std::memcpy(argument.bytes.data(), about.default_value ? about.default_value : &guess, argument.bytes.size());
    }
}

void Arguments::try_numbers(const std::vector<int>& numbers) {
    searching_ = true;
    for (Argument& argument : arguments_) {
        for (hls_dimension_t& dim : argument.dims) {
            if (random_() % 3 == 0) dim.extent = std::max(numbers[random_() % numbers.size()], 1);
        }
        const hls_type_t type = argument.about->type;
        if (!argument.is_scalar() || is_float(type) || type.bits == 1 || random_() % 3 == 0) continue;
        const uint64_t value = numbers[random_() % numbers.size()];
        std::memcpy(argument.bytes.data(), &value, argument.bytes.size());
    }
}

// This is what NAME_bounds asks, but that function has a signature of its own for each algorithm.
void Arguments::take_suggested_ranges(const hls_pipeline_t& pipeline, hls_argument_kind_t kind) {
    std::vector<hls_view_t> views(arguments_.size());
    std::vector<void*> pointers;
    size_t intervals = 0;
    for (Argument& argument : arguments_) {
        hls_view_t& view = views[pointers.size()];
        view.range = argument.dims.data();
        pointers.push_back(argument.is_scalar() ? static_cast<void*>(argument.bytes.data()) : &view);
        if (!argument.is_scalar()) intervals += std::max<size_t>(argument.dims.size(), 1);
    }
    std::vector<hls_interval_t> needed(intervals), suggested(intervals);
    pipeline.regions(pointers.data(), needed.data(), suggested.data());

    const hls_interval_t* region = suggested.data();
    for (Argument& argument : arguments_) {
        if (argument.is_scalar()) continue;
        for (size_t d = 0; d < argument.dims.size() && argument.about->kind == kind; d++) {
            const auto [min, max] = region[d];
            if (min > max || min < -most_elements || max > most_elements) continue;
            hls_dimension_t& dim = argument.dims[d];
            if (searching_ && dim.min <= min && max < dim.min + dim.extent && random_() % 2) continue;
            dim = {int32_t(min), int32_t(max - min + 1), 0, 0};
        }
        region += std::max<size_t>(argument.dims.size(), 1);
    }
}

bool Arguments::allocate() {
    for (Argument& argument : arguments_) {
        if (argument.is_scalar()) continue;
        int64_t count = 1;
        for (hls_dimension_t& dim : argument.dims) {
            dim.stride = int32_t(std::max<int64_t>(count, 1));
            count *= dim.extent + (&dim == argument.dims.data() ? shape_.row_padding : 0);
            if (count > (searching_ ? most_elements_in_search : most_elements)) return false;
        }
        const size_t size = argument.element_size();
        argument.bytes.assign(count * size, blank);
        for (int64_t i = 0; i < count && argument.about->kind == hls_argument_input; i++) {
            const uint64_t bits = random_bits(argument.about->type, shape_, random_);
            std::memcpy(&argument.bytes[i * size], &bits, size);
        }
    }
    return true;
}

int Arguments::call(const hls_metadata_t& metadata) {
    std::vector<hls_buffer_t> buffers(arguments_.size());
    std::vector<void*> pointers;
    for (Argument& argument : arguments_) {
        hls_buffer_t& buffer = buffers[pointers.size()];
        buffer =
            hls_buffer_wrap(argument.bytes.data(), argument.about->type, argument.about->rank, argument.dims.data());
        pointers.push_back(argument.is_scalar() ? static_cast<void*>(argument.bytes.data()) : &buffer);
    }
    return metadata.call(nullptr, pointers.data());
}

// Inputs and padding are compared too, since nothing may write them.
std::string Arguments::difference_from(const Arguments& expected) const {
    for (size_t a = 0; a < arguments_.size(); a++) {
        const Argument& argument = arguments_[a];
        const hls_type_t type = argument.about->type;
        const bool is_approx = shape_.approx && argument.about->kind == hls_argument_output;
        const double allowed = !is_approx        ? 0
                               : shape_.filtered ? allowance(argument, expected.arguments_[0], 1.0 / 64)
                                                 : allowance(argument, expected.arguments_[a], 1e-4);
        for (size_t i = 0; i < argument.bytes.size() / argument.element_size(); i++) {
            const uint64_t got = element_bits(argument, i), want = element_bits(expected.arguments_[a], i);
            if (got == want || (is_nan(type, got) && is_nan(type, want))) continue;
            if (is_approx && std::fabs(as_number(type, got) - as_number(type, want)) <= allowed) continue;
            return element_name(argument, i) + " has the bits " + hexadecimal(got) + ", not " + hexadecimal(want);
        }
    }
    return "";
}

std::string Arguments::describe() const {
    std::string text;
    for (const Argument& argument : arguments_) {
        text += (text.empty() ? "" : " ") + std::string(argument.about->name);
        if (argument.is_scalar()) text += "=" + hexadecimal(element_bits(argument, 0));
        for (const hls_dimension_t& dim : argument.dims) {
            text += "[" + std::to_string(dim.min) + ".." + std::to_string(dim.min + dim.extent) + "]";
        }
    }
    return text;
}

} // namespace hlsc::testing

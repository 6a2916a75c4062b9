#include "tools/verify/trial.hpp"

#include "lower/lowered.hpp"

#include <algorithm>
#include <cstring>
#include <fmt/format.h>
#include <numeric>

namespace hlsc {
namespace {

constexpr int64_t most_spaced_rows = 2048;
constexpr int64_t most_spare_elements = 1 << 24;

/// What is asked of a buffer's strides.
struct Arrangement {
    std::vector<int64_t> fixed; ///< by dimension, with 0 for any
    int64_t multiple = 1;       ///< of the others, in elements
};

/// Innermost first: the dimensions with fixed strides, then the rest, in any order if none is fixed.
std::vector<size_t> draw_order(const std::vector<int64_t>& fixed, Random& random) {
    std::vector<size_t> order(fixed.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t d) { return std::pair(fixed[d] == 0 ? INT64_MAX : fixed[d], d); });
    if (std::ranges::count(fixed, 0) == std::ssize(fixed) && !random.one_in(3))
        for (size_t i = 1; i < order.size(); ++i) std::swap(order[i], order[random.index(i + 1)]);
    return order;
}

/// A fixed stride is left out where it would make elements overlap, or the buffer huge.
std::vector<int64_t> draw_strides(Type type, const Region& region, const Arrangement& asked, bool dense,
                                  Random& random) {
    const std::vector<size_t> order = draw_order(asked.fixed, random);
    std::vector<int64_t> strides(region.size());
    int64_t stride = 1;
    int64_t rows = volume(region);
    bool may_space = !dense && random.one_in(2);
    for (const size_t d : order) {
        const int64_t extent = std::max<int64_t>(region[d].extent, 1);
        const int64_t fixed = asked.fixed[d];
        const bool is_free = fixed < stride || (fixed - stride) * rows > most_spare_elements;
        if (!is_free) {
            stride = fixed;
        } else if (d == order[0]) {
            stride = dense ? 1 : random.between(1, 3);
        } else if (may_space && rows <= most_spaced_rows) {
            // Each row then meets a guard page of its own.
            const auto page = static_cast<int64_t>(page_bytes()) / type.bytes();
            stride = (stride / page + 3) * page;
            may_space = false;
        } else if (!dense && random.one_in(2)) {
            stride += random.between(1, 7);
        }
        if (is_free) stride = (stride + asked.multiple - 1) / asked.multiple * asked.multiple;
        strides[d] = is_free && !dense && random.one_in(d == order[0] ? 2 : 4) ? -stride : stride;
        stride *= extent;
        rows /= extent;
    }
    return strides;
}

Region hull(const Region& a, const Region& b) {
    Region both;
    for (size_t d = 0; d < a.size(); ++d) both.push_back(hull(a[d], b[d]));
    return both;
}

} // namespace

Trial::Trial(const Algorithm& algorithm, const Arguments& shapes, bool accepted, Style style, Random& random)
    : pipeline_(algorithm.pipeline()), arguments_(shapes) {
    if (style.in_place) choose_shared(random);
    Entry entry(pipeline_, shapes);
    for (size_t i = 0; i < shapes.size(); ++i) {
        const Parameter& parameter = pipeline_.parameters[i];
        if (!parameter.is_buffer() || (shared_ && shared_->output == i)) continue;
        const Array& shape = shapes[i].buffer;
        if (parameter.kind == Parameter::Kind::Output) {
            GuardedArray& memory = allocate(i, shape.region, shape.region, style, random);
            if (accepted) memory.allow_writes(shape.region);
            continue;
        }

        const auto needed = accepted ? entry.region(algorithm.bounds.boxes[parameter.func]) : std::nullopt;
        const bool shares = shared_ && shared_->input == i;
        const Region& other = shapes[shares ? shared_->output : i].buffer.region;
        const Region whole = hull(shape.region, other);
        GuardedArray& memory = allocate(i, whole, needed.value_or(whole), style, random);
        if (needed) memory.allow_reads(*needed);
        if (shares) arguments_[shared_->output].buffer = memory.array().crop(other);
        if (shares && accepted) memory.allow_writes(other);

        const Array& input = arguments_[i].buffer;
        if (shape.data == nullptr)
            fill(input, style.data, random);
        else
            for_each_point(shape.region,
                           [&](Point at) { std::memcpy(input.at(at), shape.at(at), shape.type.bytes()); });
    }
}

void Trial::choose_shared(Random& random) {
    std::vector<Shared> pairs;
    for (size_t input = 0; input < arguments_.size(); ++input)
        for (size_t output = 0; output < arguments_.size(); ++output) {
            const Array& a = arguments_[input].buffer;
            const Array& b = arguments_[output].buffer;
            if (pipeline_.parameters[input].kind != Parameter::Kind::Input ||
                pipeline_.parameters[output].kind != Parameter::Kind::Output || a.type != b.type ||
                a.region.size() != b.region.size() || volume(a.region) == 0 || volume(b.region) == 0)
                continue;
            const bool close = volume(hull(a.region, b.region)) / 4 <= volume(a.region) + volume(b.region);
            if (close) pairs.push_back({input, output});
        }
    if (!pairs.empty()) shared_ = random.pick(pairs);
}

GuardedArray& Trial::allocate(size_t parameter, const Region& region, const Region& used, Style style, Random& random) {
    Array& buffer = arguments_[parameter].buffer;
    const auto edge = random.one_in(3) ? GuardedArray::Edge::First : GuardedArray::Edge::Last;
    const Buffer& compiled =
        *std::ranges::find(style.layout->buffers, pipeline_.parameters[parameter].func, &Buffer::func);
    Arrangement asked{compiled.strides, std::max<int64_t>(compiled.alignment / buffer.type.bytes(), 1)};
    if (style.strays) asked.multiple = 1;
    if (style.strays && random.one_in(2)) std::ranges::fill(asked.fixed, 0);
    const std::vector<int64_t> strides = draw_strides(buffer.type, region, asked, style.dense, random);
    allocations_.push_back({pipeline_.parameters[parameter].name,
                            {buffer.type, region, strides, used, edge, asked.multiple * buffer.type.bytes()}});
    GuardedArray& memory = allocations_.back().memory;
    buffer = memory.array().crop(buffer.region);
    return memory;
}

std::string Trial::description() const {
    std::string text;
    for (size_t i = 0; i < arguments_.size(); ++i) {
        const Parameter& parameter = pipeline_.parameters[i];
        const Array& buffer = arguments_[i].buffer;
        if (parameter.is_buffer())
            text += fmt::format("\n    {}{} with strides ({})", parameter.name, to_string(buffer.region),
                                fmt::join(buffer.strides, ", "));
        else
            text += fmt::format("\n    {} = {}", parameter.name, to_string(parameter.type, arguments_[i].scalar));
        if (shared_ && shared_->output == i) text += ", in the memory of " + pipeline_.parameters[shared_->input].name;
    }
    return text;
}

std::optional<std::string> Trial::watch(const std::function<void()>& call) {
    std::vector<GuardedArray*> arrays;
    for (Allocation& allocation : allocations_) arrays.emplace_back(&allocation.memory)->arm();
    watch_faults(arrays, fmt::format("hlsc: error: {} crashed on this call:{}\n", pipeline_.name, description()), call);

    std::optional<std::string> damage;
    for (Allocation& allocation : allocations_)
        if (const auto found = allocation.memory.disarm())
            damage = fmt::format("in {}, the compiled code {}", allocation.name, *found);
    return damage;
}

} // namespace hlsc

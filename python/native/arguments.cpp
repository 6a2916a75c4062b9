// From Python's arguments to buffers with ranges. An array's axes are its dimensions backward, unless they are named.
#include "call.hpp"
#include "errors.hpp"

#include <algorithm>
#include <numeric>

namespace hlsc::python {
namespace {

/// As its axes come by default.
std::string axis_names(const hls_argument_t& argument) {
    const std::span names(argument.dimension_names, argument.rank);
    return fmt::to_string(fmt::join(names.rbegin(), names.rend(), " "));
}

const char* text_of(nb::handle name) {
    const char* text = PyUnicode_AsUTF8(name.ptr());
    if (text != nullptr) return text;
    PyErr_Clear();
    throw BadArgument(hls_error_generic, "{} is not a name", nb::repr(name).c_str());
}

int dimension_named(const hls_argument_t& argument, std::string_view name) {
    return static_cast<int>(std::find(argument.dimension_names, argument.dimension_names + argument.rank, name) -
                            argument.dimension_names);
}

int32_t to_coordinate(int64_t value, const hls_argument_t& argument, int dimension) {
    if (value >= -hls_coordinate_limit && value <= hls_coordinate_limit) return static_cast<int32_t>(value);
    throw BadArgument(hls_error_extent_too_large, "{}.{} must lie within plus or minus 2^30, but would reach {}",
                      argument.name, argument.dimension_names[dimension], value);
}

int32_t to_coordinate(nb::handle value, const hls_argument_t& argument, int dimension) {
    constexpr hls_argument_t integer{.name = "an extent or an origin", .type = {hls_type_int, 64, 1}};
    return to_coordinate(static_cast<int64_t>(to_scalar(value, integer)), argument, dimension);
}

} // namespace

Call::Call(const Function& function, const nb::tuple& positional, const nb::dict& named)
    : function_(function), arguments_(function.arguments()), slots_(arguments_.size()),
      dimensions_(2 * function.dimensions), orders_(function.dimensions), pointers_(arguments_.size()) {
    assign(positional, named);
    for (size_t i = 0, at = 0; i < slots_.size(); at += arguments_[i++].rank) {
        Slot& slot = slots_[i];
        const hls_argument_t& argument = arguments_[i];
        if (!slot.value && argument.kind != hls_argument_output && argument.default_value == nullptr)
            throw BadArgument(hls_error_null_argument, "the argument {} is missing", argument.name);
        if (argument.kind == hls_argument_scalar) {
            slot.scalar =
                slot.value ? to_scalar(slot.value, argument) : *static_cast<const uint64_t*>(argument.default_value);
            pointers_[i] = &slot.scalar;
            continue;
        }
        slot.dimensions = std::span(dimensions_).subspan(2 * at, argument.rank);
        slot.whole_dimensions = std::span(dimensions_).subspan(2 * at + argument.rank, argument.rank);
        slot.order = std::span(orders_).subspan(at, argument.rank);
        pointers_[i] = &slot.buffer;
        bind_buffer(slot, argument);
        if (argument.kind == hls_argument_input && !first_input_) first_input_ = i;
        if (!slot.whole) continue;
        wholes_.resize(slots_.size());
        wholes_[i] = slot.whole_dimensions.data();
    }
    apply_declared_ranges();
}

void Call::assign(const nb::tuple& positional, const nb::dict& named) {
    if (positional.size() > slots_.size())
        throw BadArgument(hls_error_generic, "it takes at most {} arguments, but was given {}", slots_.size(),
                          positional.size());
    for (size_t i = 0; i < positional.size(); ++i) slots_[i].value = positional[i];
    for (const auto [key, value] : named) {
        const std::string_view name = text_of(key);
        const auto position = [&](std::string_view wanted) -> size_t {
            return std::ranges::find(arguments_, wanted, &hls_argument_t::name) - arguments_.begin();
        };
        size_t i = position(name);
        if (i == slots_.size() && name.ends_with('_')) i = position(name.substr(0, name.size() - 1)); // as in `lambda_`
        if (i == slots_.size() && name == "stream") {
            if (!value.is_none()) stream_ = nb::borrow(value);
        } else if (i == slots_.size()) {
            std::vector<const char*> names;
            for (const hls_argument_t& argument : arguments_) names.push_back(argument.name);
            throw BadArgument(hls_error_generic, "it has no parameter {}, only {}", name, fmt::join(names, ", "));
        } else if (std::exchange(slots_[i].value, nb::borrow(value))) {
            throw BadArgument(hls_error_generic, "{} is given twice", name);
        }
    }
}

void Call::bind_buffer(Slot& slot, const hls_argument_t& argument) {
    if (slot.value && slot.value.type().is(function_.axes_type)) {
        const auto part = [axes = nb::borrow<nb::tuple>(slot.value)](size_t i) {
            return axes[i].is_none() ? nb::object() : nb::object(axes[i]);
        };
        slot.names = part(1);
        slot.origin = part(2);
        slot.whole = part(3);
        slot.value = part(0);
        if (!slot.value) slot.value = nb::none();
    }
    slot.buffer = hls_buffer_wrap(nullptr, argument.type, argument.rank, slot.dimensions.data());
    slot.view.range = (slot.whole ? slot.whole_dimensions : slot.dimensions).data();
    if (argument.kind == hls_argument_output && slot.value && slot.value.is_none()) slot.value.reset();
    slot.is_made = argument.kind == hls_argument_output && (!slot.value || PyTuple_Check(slot.value.ptr()));
    if (!slot.is_made) borrow(slot, argument);

    const int rank = !slot.is_made ? slot.memory.rank
                     : slot.value  ? static_cast<int>(nb::len(slot.value))
                                   : argument.rank;
    if (rank != argument.rank)
        throw BadArgument(hls_error_bad_rank, "{} must have rank {}, with the axes \"{}\", but has rank {}",
                          argument.name, argument.rank, axis_names(argument), rank);
    order_axes(slot, argument);
    for (int axis = 0; axis < rank; ++axis) {
        const int d = slot.order[axis];
        const auto coordinate = [&](const auto& value) { return to_coordinate(value, argument, d); };
        if (slot.value)
            slot.dimensions[d].extent =
                slot.is_made ? coordinate(nb::object(slot.value[axis])) : coordinate(slot.memory.extent(axis));
        if (slot.origin) slot.dimensions[d].min = coordinate(nb::object(slot.origin[axis]));
        if (slot.whole)
            slot.whole_dimensions[d] = {coordinate(nb::object(slot.whole[axis][0])),
                                        coordinate(nb::object(slot.whole[axis][1]))};
    }
    if (!slot.is_made) describe_memory(slot, argument);
}

void Call::order_axes(Slot& slot, const hls_argument_t& argument) {
    std::iota(slot.order.rbegin(), slot.order.rend(), 0);
    if (!slot.names) return slot.is_made ? follow_first_input(slot, argument) : void();
    std::vector<std::string_view> names;
    for (const nb::handle name : slot.names) names.emplace_back(text_of(name));
    const std::span dimensions(argument.dimension_names, argument.rank);
    if (!std::ranges::is_permutation(names, dimensions, {}, {},
                                     [](const char* name) { return std::string_view(name); }))
        throw BadArgument(hls_error_bad_rank, "the axes of {} are \"{}\" in some order, but are named \"{}\"",
                          argument.name, axis_names(argument), fmt::join(names, " "));
    std::ranges::transform(names, slot.order.begin(),
                           [&](std::string_view name) { return dimension_named(argument, name); });
}

/// The axes that both have come in the input's order, and the others stay where they are.
void Call::follow_first_input(Slot& slot, const hls_argument_t& argument) {
    if (!first_input_ || !slots_[*first_input_].names) return;
    const hls_argument_t& input = arguments_[*first_input_];
    auto place = slot.order.begin();
    for (const int theirs : slots_[*first_input_].order) {
        const int ours = dimension_named(argument, input.dimension_names[theirs]);
        if (ours == argument.rank) continue;
        while (dimension_named(input, argument.dimension_names[*place]) == input.rank) ++place;
        *place++ = ours;
    }
}

nb::handle Call::exchange() {
    if (!exchange_)
        exchange_ = function_.exchange_type(function_.pipeline->metadata.name, stream_ ? stream_ : nb::none());
    return exchange_;
}

void Call::borrow(Slot& slot, const hls_argument_t& argument) {
    Memory& memory = slot.memory;
    const bool is_output = argument.kind == hls_argument_output;
    if (!slot.value.type().is(function_.numpy_array_type) && nb::isinstance(slot.value, function_.numpy_array_type) &&
        nb::hasattr(slot.value, "mask"))
        throw BadArgument(hls_error_bad_type, "{} is masked, and a pipeline would ignore that; pass its .filled()",
                          argument.name);
    if (!memory.borrow_buffer(slot.value)) {
        nb::object loan = exchange().attr("lend")(slot.value, argument.name, is_output);
        // NumPy can pass bfloat16 only as its bits.
        if (memory.borrow_buffer(loan))
            memory.type = {hls_type_bfloat, 16, 1};
        else
            memory.borrow_capsule(std::move(loan), argument.name);
    }
    if (!memory.type || memory.type->code != argument.type.code || memory.type->bits != argument.type.bits)
        throw BadArgument(hls_error_bad_type, "{} must hold {}, but holds {}", argument.name, dtype_name(argument.type),
                          memory.type_name());
    if (is_output && memory.is_read_only)
        throw BadArgument(hls_error_generic, "{} is an output, but its array is read-only", argument.name);
    if (memory.gpu != on_host && gpu_ != on_host && memory.gpu != gpu_)
        throw BadArgument(hls_error_wrong_interface, "{} is on GPU {}, but an earlier array is on GPU {}",
                          argument.name, memory.gpu, gpu_);
    gpu_ = std::max(gpu_, memory.gpu);
    if (!memory.has_whole_strides()) memory.borrow_buffer(slot.copy = function_.numpy_ascontiguousarray(slot.value));
}

void Call::describe_memory(Slot& slot, const hls_argument_t& argument) {
    for (int axis = 0; axis < argument.rank; ++axis) {
        const int64_t stride = slot.memory.stride(axis);
        const bool fits = stride == static_cast<int32_t>(stride);
        if (!fits && slot.memory.extent(axis) > 1)
            throw BadArgument(hls_error_buffer_too_large, "{} has a stride of {} elements, which does not fit 32 bits",
                              argument.name, stride);
        slot.dimensions[slot.order[axis]].stride = fits ? static_cast<int32_t>(stride) : 0;
    }
    if (slot.memory.gpu == on_host)
        slot.buffer.host = slot.memory.data;
    else if (slot.memory.data != nullptr)
        check(hls_cuda_wrap(nullptr, &slot.buffer, reinterpret_cast<uint64_t>(slot.memory.data)));
}

std::vector<void*> Call::views() {
    std::vector<void*> views = pointers_;
    for (size_t i = 0; i < slots_.size(); ++i)
        if (arguments_[i].kind != hls_argument_scalar) views[i] = &slots_[i].view;
    return views;
}

/// An array has no origin of its own, so it gets the one that the algorithm declares. That may follow from an earlier
/// one.
void Call::apply_declared_ranges() {
    std::vector<void*> views = this->views();
    std::vector<int64_t> ranges(2 * function_.dimensions);
    function_.declared_ranges(views.data(), ranges.data());

    const int64_t* range = ranges.data();
    for (size_t i = 0; i < slots_.size(); ++i)
        for (int d = 0; d < arguments_[i].rank; ++d, range += 2) {
            const hls_argument_t& argument = arguments_[i];
            hls_dimension_t& dimension = slots_[i].dimensions[d];
            if (!slots_[i].value && range[1] < 0)
                throw BadArgument(hls_error_null_argument,
                                  "{0}.{1} has no default range, so pass {0}, as an array or a shape", argument.name,
                                  argument.dimension_names[d]);
            if (!slots_[i].value) dimension.extent = to_coordinate(range[1], argument, d);
            if (slots_[i].origin || dimension.min == range[0]) continue;
            dimension.min = to_coordinate(range[0], argument, d);
            if (argument.kind == hls_argument_input) function_.declared_ranges(views.data(), ranges.data());
        }
}

} // namespace hlsc::python

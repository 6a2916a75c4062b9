// One call from Python: its arguments as the runtime takes them, and the results that it makes.
#pragma once

#include "function.hpp"
#include "memory.hpp"

namespace hlsc::python {

class Call {
public:
    /// Borrows the arrays, and gives every buffer its ranges. Throws BadArgument.
    Call(const Function& function, const nb::tuple& positional, const nb::dict& named);

    /// The output, or a tuple of several.
    nb::object run();
    /// For each buffer, and each of its axes: the name, the origin, the extent, and the start and end of what is
    /// needed. No element is touched.
    nb::dict measure() { return describe(find_needs()); }
    /// The same with no checks, for ranges that are made up.
    nb::dict probe();

private:
    struct Slot {
        nb::object value;                ///< without the Axes around it
        nb::object names, origin, whole; ///< of that Axes, where it has them
        nb::object copy;                 ///< that stands in for an array with strides in fractions of an element
        Memory memory;
        bool is_made = false; ///< an output that the call allocates
        uint64_t scalar = 0;
        hls_buffer_t buffer{};
        hls_view_t view{};
        std::span<hls_dimension_t> dimensions, whole_dimensions;
        std::span<int> order; ///< the dimension of each axis
    };

    void assign(const nb::tuple& positional, const nb::dict& named);
    void bind_buffer(Slot& slot, const hls_argument_t& argument);
    void order_axes(Slot& slot, const hls_argument_t& argument);
    void follow_first_input(Slot& slot, const hls_argument_t& argument);
    void borrow(Slot& slot, const hls_argument_t& argument);
    void describe_memory(Slot& slot, const hls_argument_t& argument);
    void apply_declared_ranges();
    std::vector<hls_interval_t> find_needs();
    /// The arguments as the object's own functions take them.
    std::vector<void*> views();
    nb::dict describe(std::span<const hls_interval_t> rest) const;
    void allocate(Slot& slot, size_t number);
    nb::handle exchange();

    const Function& function_;
    std::span<const hls_argument_t> arguments_;
    std::vector<Slot> slots_;
    std::vector<hls_dimension_t> dimensions_;
    std::vector<int> orders_;
    std::vector<void*> pointers_;
    std::vector<const hls_dimension_t*> wholes_; ///< empty unless an input is a part
    std::optional<size_t> first_input_;
    int gpu_ = on_host;
    nb::object stream_;
    nb::object exchange_; ///< null while every array has been NumPy's
};

} // namespace hlsc::python

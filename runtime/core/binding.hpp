// How a buffer argument reaches the body: in place where the plan allows it, and otherwise through a private copy.
#pragma once

#include "core/buffer.hpp"

#include <span>

namespace hlsrt {

class Binding {
public:
    /// `needed` and `window` have room for max(rank, 1) entries.
    Binding(const hls_argument_t& argument, const hls_plan_t& plan, hls_buffer_t& buffer, const hls_interval_t* needed,
            hls_window_t* window)
        : view{{}, buffer.dim, window}, argument(argument), plan(&plan), buffer(buffer), needed_(needed),
          window_(window) {}

    Named named() const { return {buffer, argument.name, argument.dimension_names}; }
    bool is_output() const { return argument.kind == hls_argument_output; }
    /// The region that the body touches, and whether there is any.
    Layout needed() const { return {argument.type, argument.rank, needed_}; }
    bool is_needed() const;

    /// Whether the plan's layout takes a copy, and whether there could be one.
    bool needs_copy() const;
    bool can_be_copied() const;

    int bind_output(hls_call_t& call);
    /// The outputs among `all` are bound already.
    int bind_input(hls_call_t& call, std::span<const Binding> all);
    /// Leaves an output's results in the caller's buffer, and sets its flags.
    int deliver(hls_call_t& call);
    void release(hls_call_t& call);

    hls_view_t view;
    const hls_argument_t& argument;
    const hls_plan_t* plan;
    hls_buffer_t& buffer;

private:
    enum class Kind { Unused, InPlace, Private };

    bool fits_plan(const Layout& own) const;
    bool is_aligned(const Layout& own) const;
    void align_window();
    bool is_written(const Layout& own, std::span<const Binding> all) const;
    void bind_unused();
    void bind_in_place(const Layout& own);
    int bind_private(hls_call_t& call, uint32_t side);
    Layout private_layout(uint32_t side) const;

    const hls_interval_t* needed_;
    hls_window_t* window_;
    Kind kind_ = Kind::Unused;
};

} // namespace hlsrt

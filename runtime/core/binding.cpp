#include "core/binding.hpp"

#include "core/copy.hpp"
#include "core/storage.hpp"

#include <algorithm>

namespace hlsrt {
namespace {

constexpr uint32_t both_sides = hls_side_host | hls_side_device;

thread_local uint64_t layout_copies;

bool contains(const Layout& outer, const Layout& inner) {
    for (int d = 0; d < outer.rank; ++d) {
        const Layout::Dimension &a = outer.dims[d], &b = inner.dims[d];
        if (b.min < a.min || b.extent > a.min + a.extent - b.min) return false;
    }
    return true;
}

} // namespace

bool Binding::is_needed() const {
    return std::all_of(needed_, needed_ + std::max(argument.rank, 1), [](hls_interval_t i) { return i.min <= i.max; });
}

/// The code counts from the mins of the ranges, which in a part of an input lie outside its memory.
bool Binding::is_aligned(const Layout& own) const {
    uint64_t address = own.address;
    for (int d = 0; d < own.rank; ++d) {
        if (needed_[d].min == view.range[d].min && needed_[d].max == view.range[d].min) continue;
        address -= uint64_t(own.dims[d].min - view.range[d].min) * own.dims[d].stride;
        if (plan->strides[d] ? plan->strides[d] != buffer.dim[d].stride : own.dims[d].stride % plan->alignment != 0)
            return false;
    }
    return address % plan->alignment == 0;
}

bool Binding::needs_copy() const {
    const bool reachable = plan->sides != both_sides && has_side(buffer, plan->sides);
    return plan->sides && is_needed() && !fits_plan(Layout(buffer, reachable ? plan->sides : uint32_t(hls_side_host)));
}

bool Binding::can_be_copied() const {
    Layout layout = needed();
    return !is_needed() || layout.pack(plan->strides, plan->alignment) == UINT64_MAX ||
           (layout.first_offset() == 0 && overlap(layout) == Overlap::No);
}

/// A stride does not matter where only one coordinate is needed.
bool Binding::fits_plan(const Layout& own) const {
    if ((own.address & (own.element - 1)) || plan->touches_words || (plan->alignment && !is_aligned(own))) return false;
    for (int d = 0; plan->strides && d < own.rank; ++d) {
        if (plan->strides[d] && plan->strides[d] != buffer.dim[d].stride && needed_[d].min != needed_[d].max)
            return false;
    }
    return true;
}

/// Whether the body could write `own` through an output. A private output is delivered only after the last read.
bool Binding::is_written(const Layout& own, std::span<const Binding> all) const {
    return std::any_of(all.begin(), all.end(), [&](const Binding& other) {
        if (!other.is_output() || other.kind_ != Kind::InPlace) return false;
        const Layout written(other.buffer, other.plan->sides);
        if (overlap(own, written) == Overlap::No) return false;
        Layout read = own;
        read.intersect(needed());
        return overlap(read, written) != Overlap::No;
    });
}

void Binding::bind_unused() {
    for (int d = 0; d < argument.rank; ++d) window_[d] = {buffer.dim[d].min, plan->strides ? plan->strides[d] : 0};
}

void Binding::bind_in_place(const Layout& own) {
    kind_ = Kind::InPlace;
    uint64_t address = own.address;
    for (int d = 0; d < own.rank; ++d) {
        window_[d] = {buffer.dim[d].min, buffer.dim[d].stride};
        if (!plan->strides || !plan->strides[d] || plan->strides[d] == window_[d].stride) continue;
        address += (needed_[d].min - window_[d].min) * own.dims[d].stride;
        window_[d] = {needed_[d].min, plan->strides[d]};
    }
    if (own.side == hls_side_host) {
        view.storage.host = reinterpret_cast<uint8_t*>(address);
    } else {
        view.storage.device = address;
    }
    current_sides(view.storage).store(own.side, std::memory_order_relaxed);
}

/// Starts the dense dimension early, so that the element at the caller's mins would lie on a boundary.
void Binding::align_window() {
    const int64_t element = element_size(argument.type);
    uint64_t bytes = 0;
    for (int d = 0; d < argument.rank; ++d)
        bytes += uint64_t(window_[d].min - view.range[d].min) * window_[d].stride * element;
    bytes %= plan->alignment;
    window_[std::find(plan->strides, plan->strides + argument.rank, 1) - plan->strides].min -= int64_t(bytes) / element;
    view.storage.bytes += bytes;
}

/// With both sides, the body allocates each at its first use.
int Binding::bind_private(hls_call_t& call, uint32_t side) {
    kind_ = Kind::Private;
    if (!can_be_copied()) {
        return call.fail(hls_error_constraint,
                         "the region needed of %s does not fit the strides that it was compiled "
                         "for",
                         argument.name);
    }
    Layout layout = needed();
    view.storage.bytes = layout.pack(plan->strides, plan->alignment);
    for (int d = 0; d < layout.rank; ++d) window_[d] = {layout.dims[d].min, layout.dims[d].stride / layout.element};
    if (plan->alignment && view.storage.bytes < INT64_MAX) align_window();
    if (plan->touches_words && view.storage.bytes < INT64_MAX) view.storage.bytes = (view.storage.bytes + 3) / 4 * 4;
    return side == both_sides ? 0 : hls_storage_use(&call, &view.storage, side, true, argument.name);
}

Layout Binding::private_layout(uint32_t side) const {
    Layout layout = needed();
    for (int d = 0; d < layout.rank; ++d) layout.dims[d].stride = window_[d].stride * layout.element;
    place(layout, view.storage, side);
    for (int d = 0; d < layout.rank; ++d)
        layout.address += (layout.dims[d].min - window_[d].min) * layout.dims[d].stride;
    return layout;
}

int Binding::bind_output(hls_call_t& call) {
    if (!plan->sides || !is_needed()) {
        bind_unused();
        return 0;
    }
    const bool reachable = plan->sides != both_sides && has_side(buffer, plan->sides);
    const Layout own(buffer, reachable ? plan->sides : uint32_t(hls_side_host));
    if (!fits_plan(own)) {
        layout_copies += !own.empty();
    } else if (reachable && contains(own, needed())) {
        bind_in_place(own);
        return 0;
    }
    return bind_private(call, plan->sides);
}

int Binding::bind_input(hls_call_t& call, std::span<const Binding> all) {
    if (!plan->sides || !is_needed()) {
        bind_unused();
        return 0;
    }
    // A body that uses both sides starts from one that needs no transfer.
    uint32_t side = plan->sides;
    if (side == both_sides) side = buffer.host && !dirty(buffer, hls_side_device) ? hls_side_host : hls_side_device;
    const uint32_t source = has_side(buffer, side) ? side : other_side(side);
    if (const int error = make_current(call, named(), source)) return error;

    const Layout own(buffer, source);
    if (!fits_plan(own)) {
        ++layout_copies;
    } else if (source == plan->sides && !is_written(own, all)) {
        bind_in_place(own);
        return 0;
    }
    if (const int error = bind_private(call, side)) return error;
    return copy(call, own, private_layout(side), argument.name);
}

int Binding::deliver(hls_call_t& call) {
    if (kind_ == Kind::Unused) return 0;
    uint32_t target = plan->sides;
    if (kind_ == Kind::Private) {
        const bool on_device = current_sides(view.storage) & hls_side_device;
        const uint32_t source = on_device ? hls_side_device : hls_side_host;
        target = has_side(buffer, source) ? source : other_side(source);
        const Layout own(buffer, target);
        if (own.empty() || !current_sides(view.storage)) return 0;
        if (const int error = copy(call, private_layout(source), own, argument.name)) return error;
    }
    mark_written(buffer, target);
    return 0;
}

void Binding::release(hls_call_t& call) {
    if (kind_ == Kind::Private) hls_storage_release(&call, &view.storage);
}

} // namespace hlsrt

uint64_t hls_layout_copies() { return hlsrt::layout_copies; }

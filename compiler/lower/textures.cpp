// Gives each kernel that reads a `texture()` a twin that fetches from textures. The first stays, for buffers that no
// texture can hold.
//
// A texture covers the part of the needed region that lies within the boundary condition's range, so that its edges are
// that condition's. It runs after tiles, whose wide copies stay copies, and merges, which may change a layout.
// Partitioning then finds no clamps to make an interior for.
#include "arith/conditions.hpp"
#include "ir/limits.hpp"
#include "lower/layout.hpp"
#include "lower/passes.hpp"
#include "lower/texels.hpp"

#include <cmath>
#include <fmt/core.h>
#include <numeric>

namespace hlsc {
namespace {

constexpr int64_t most_planes = 4, most_copied_launches = 8;
/// Past this many in a kernel, boundary conditions stay arithmetic, so that no more windows are needed.
constexpr size_t usual_textures = 32;
/// Up to here, a half can be added to a whole number in f32.
constexpr int64_t largest_offset = 1 << 22;

using Shapes = std::map<BufferId, TextureShape>;

int64_t longest(const Box& box, size_t d) { return largest_value_of(box.dims[d].extent()); }

/// `order` has the dimensions as they are stored. Channels come after the others, however they are stored.
TextureShape shape_of(Box box, std::vector<size_t> order) {
    if (order.size() <= 2) return {std::move(box), std::move(order)};
    std::ranges::stable_partition(order, [&](size_t d) { return longest(box, d) > most_planes; });
    Limits planes = exactly(1);
    for (const size_t d : std::span(order).subspan(2)) planes = planes * exactly(longest(box, d));
    const auto end_of_axes = planes.max <= most_planes ? order.begin() + 2 : order.end();
    return {std::move(box), {order.begin(), end_of_axes}, {end_of_axes, order.end()}};
}

Shapes find_shapes(const Lowered& lowered, const Schedule& schedule) {
    Graph& graph = lowered.graph();
    Shapes shapes;
    for (BufferId id = 0; id < lowered.buffers.size() && lowered.buffers[id].parameter != nullptr; ++id) {
        const FuncId func = lowered.buffers[id].func;
        if (schedule.of[func].storage.texture == nullptr || !lowered.bounds.boxes[func].needed) continue;
        std::vector<size_t> order;
        for (const StorageAxis& axis : schedule.of[func].storage.axes) order.push_back(axis.dimension);
        // The schedule may compute less of an output than the algorithm's region.
        const Box& computed = lowered.buffers[id].region;
        shapes[id] = shape_of(computed.needed ? computed : lowered.bounds.boxes[func], std::move(order));
    }
    for (const Stmt& stmt : lowered.body) {
        const auto* allocate = stmt.as<Allocate>();
        const Buffer* buffer = allocate != nullptr ? &lowered.buffers[allocate->buffer] : nullptr;
        if (buffer == nullptr || !buffer->region.needed || schedule.of[buffer->func].storage.texture == nullptr)
            continue;
        Box box{buffer->region.needed};
        for (const Expr extent : allocate->unpadded) box.dims.push_back({graph.index(0), extent - 1});
        std::vector<size_t> order(box.dims.size());
        std::iota(order.begin(), order.end(), 0);
        shapes[allocate->buffer] = shape_of(std::move(box), std::move(order));
    }
    return shapes;
}

/// The largest value of the type, which the hardware gives as 1. Nothing if it cannot filter the type faithfully.
std::optional<double> filter_scale(Type type) {
    if (type == types::f32 || type == types::f16) return 1;
    return type == types::u8 || type == types::u16 ? std::optional<double>(Limits::of(type).max) : std::nullopt;
}

/// The float that an index was cut from, if that is a whole number.
Expr whole_float(Expr index) {
    if (!index || index->op != Op::Cast) return {};
    Expr integer = index[0];
    if (integer->op == Op::Min && as_integer(integer[1]) > 2 * largest_offset) integer = integer[0];
    if (integer->op != Op::Cast || integer->type != types::i32 || integer[0]->type != types::f32) return {};
    const Expr real = integer[0];
    const std::optional<double> step = real->op == Op::Sub ? as_real(real[1]) : std::nullopt;
    return (step && *step == std::floor(*step) ? real[0] : real)->op == Op::Floor ? real : Expr();
}

class FetchMaker {
public:
    FetchMaker(const Lowered& lowered, const Shapes& shapes, TexelMatcher matcher)
        : lowered_(lowered), graph_(lowered.graph()), shapes_(shapes), matcher_(std::move(matcher)),
          fetches_([this](Expr e, Rewriter&) { return e->reads ? fetch_for(e) : e; }) {}

    void convert(Block& block) {
        for (Stmt& stmt : block) {
            const auto* store = stmt.as<Store>();
            if ((store != nullptr && store->width == 1 && !store->is_async) || stmt.as<If>() != nullptr)
                rewrite_own(stmt, fetches_);
            for (Block* inner : blocks_in(stmt)) convert(*inner);
        }
    }

    /// Each of many launches may need little of a texture, and would pay for a copy of it all.
    std::vector<Texture> take_textures(int64_t launches) {
        for (Texture& texture : textures_) {
            texture.could_filter = exact_blends_.contains(texture.buffer);
            texture.may_copy = launches <= most_copied_launches;
        }
        return std::move(textures_);
    }

private:
    Expr real(double value) const { return graph_.real(types::f32, value); }
    static Expr to_real(Expr index) { return build(Op::Cast, types::f32, {index}); }
    static Expr sum(Expr a, Expr b) { return build(Op::Add, types::f32, {a, b}); }
    Expr reciprocal(Expr a) const { return build(Op::Div, types::f32, {real(1), a}); }
    /// Exact, but perhaps one period off.
    Expr remainder(Expr a, Expr period) const {
        const Expr periods = build(Op::Floor, types::f32, {build(Op::Mul, types::f32, {a, reciprocal(period)})});
        return build(Op::Fma, types::f32, {periods, build(Op::Neg, types::f32, {period}), a});
    }
    static bool is_periodic(std::optional<Outside> outside) {
        return outside == Outside::Wrap || outside == Outside::Mirror;
    }
    static bool is_approx(Expr e) { return e->op != Op::Fma || (e->approx && is_approx(e[2]) && is_approx(e[0][0])); }

    Expr fetch_for(Expr e) {
        const bool has_room = textures_.size() < usual_textures;
        if (const std::optional<Texels> blend = e->op == Op::Fma && has_room ? matcher_.blend(e) : std::nullopt) {
            const std::optional<double> scale = filter_scale(lowered_.buffers[blend->buffer].type);
            if (scale && !is_approx(e)) exact_blends_.insert(blend->buffer);
            if (scale && is_approx(e))
                return scale == 1 ? fetch(*blend, true) : build(Op::Mul, e->type, {fetch(*blend, true), real(*scale)});
        }
        std::optional<Texels> texel = matcher_.point(e);
        if (!texel || (!has_room && e->op != Op::Load)) return {};
        if (!has_room) {
            texel->outside.reset();
            for (size_t d = 0; d < e->args.size(); ++d) texel->coordinates[d] = {e[d]};
        }
        return fetch(*texel, false);
    }

    Expr fetch(const Texels& texels, bool filters) {
        const TextureShape& shape = shapes_.at(texels.buffer);
        Texture texture{.buffer = texels.buffer,
                        .window = shape.box,
                        .axes = shape.axes,
                        .outside = texels.outside,
                        .filters = filters};
        std::vector<Interval>& window = texture.window.dims;
        Expr& is_usable = texture.window.needed;
        for (size_t d = 0; d < window.size(); ++d) {
            const auto& [position, low, high, fraction] = texels.coordinates[d];
            if (low && is_periodic(texels.outside))
                is_usable = both(is_usable, both(at_most(window[d].min, low), at_most(high, window[d].max)));
            window[d] = {low ? max(low, window[d].min) : window[d].min,
                         high ? min(high, window[d].max) : window[d].max};
        }
        const std::span axes(shape.axes);
        const Expr x = position_along(axes.first(std::min<size_t>(axes.size(), 1)), texels, texture);
        const Expr y = position_along(axes.subspan(std::min<size_t>(axes.size(), 1)), texels, texture);
        const Type type = filters ? types::f32 : lowered_.buffers[texels.buffer].type;
        const Expr handle = handle_of(texture, texels, shape.planes);
        return or_zero(fetches_(texels.condition), graph_.make(Op::Fetch, type, {handle, x, y}, filters ? 1 : 0));
    }

    /// The hardware's coordinate along the dimensions that share one side of the texture.
    Expr position_along(std::span<const size_t> dimensions, const Texels& texels, Texture& texture) {
        Expr number = graph_.index(0), count = graph_.index(1);
        for (const size_t d : dimensions) {
            number = number + (texels.coordinates[d].position - texture.window.dims[d].min) * count;
            count = count * texture.window.dims[d].extent();
        }
        const Expr fraction = dimensions.empty() ? Expr() : texels.coordinates[dimensions[0]].fraction;
        // Far from the texture, an f32 has too few bits for a fraction. So whole periods are taken off first.
        const bool repeats =
            !dimensions.empty() && texels.coordinates[dimensions[0]].low && is_periodic(texture.outside);
        const Expr period = texture.outside == Outside::Mirror ? count * 2 : count;
        const Expr moving = fraction ? matcher_.moving_part(number) : Expr();
        Expr position;
        if (const Expr whole = whole_float(moving)) {
            const Expr offset = repeats ? (number - moving) % period : number - moving;
            texture.window.needed = both(texture.window.needed, both(is_non_negative(offset + largest_offset),
                                                                     is_non_negative(-offset + largest_offset)));
            const auto near = [&](Expr place) { return repeats ? remainder(place, to_real(period)) : place; };
            const bool is_rest = fraction->op == Op::Sub && fraction[1] == whole;
            position = sum(is_rest ? near(fraction[0]) : sum(near(whole), fraction), sum(to_real(offset), real(0.5)));
        } else {
            position =
                sum(to_real(repeats ? number % period : number), fraction ? sum(fraction, real(0.5)) : real(0.5));
        }
        if (texture.outside.value_or(Outside::Clamp) != Outside::Clamp)
            position = build(Op::Mul, types::f32, {position, reciprocal(to_real(count))});
        return fetches_(position);
    }

    Expr handle_of(Texture texture, const Texels& texels, std::span<const size_t> planes) {
        if (planes.empty()) return add(std::move(texture));
        const size_t d = planes[0];
        const Interval range = texture.window.dims[d];
        const Expr plane = fetches_(texels.coordinates[d].position) - range.min;
        Expr handle;
        const int64_t last = std::clamp<int64_t>(plane->limits.max, 0, longest(texture.window, d) - 1);
        for (int64_t k = last; k >= std::clamp<int64_t>(plane->limits.min, 0, last); --k) {
            texture.window.dims[d].min = texture.window.dims[d].max = min(range.min + k, range.max);
            const Expr own = handle_of(texture, texels, planes.subspan(1));
            handle = handle ? select(at_most(plane, graph_.index(k)), own, handle) : own;
        }
        return handle;
    }

    Expr add(Texture texture) {
        const auto is_same = [](const Interval& a, const Interval& b) { return a.min == b.min && a.max == b.max; };
        for (Texture& other : textures_)
            if (other.buffer == texture.buffer && other.filters == texture.filters &&
                other.outside.value_or(Outside::Clamp) == texture.outside.value_or(Outside::Clamp) &&
                std::ranges::equal(other.window.dims, texture.window.dims, is_same)) {
                other.window.needed = both(other.window.needed, texture.window.needed);
                if (!other.outside) other.outside = texture.outside;
                return other.handle;
            }
        texture.handle = graph_.variable(
            fmt::format("{}.texture{}", lowered_.buffers[texture.buffer].name, textures_.size()), types::u64);
        return textures_.emplace_back(std::move(texture)).handle;
    }

    const Lowered& lowered_;
    Graph& graph_;
    const Shapes& shapes_;
    TexelMatcher matcher_;
    Rewriter fetches_;
    std::vector<Texture> textures_;
    std::set<BufferId> exact_blends_;
};

std::vector<Expr> variables_in(const Kernel& kernel) {
    std::vector<Expr> variables, expressions;
    for_each_stmt(kernel.body, [&](const Stmt& stmt) {
        if (const auto* loop = stmt.as<For>()) variables.push_back(loop->variable);
        std::ranges::copy(expressions_in(stmt), std::back_inserter(expressions));
    });
    visit(expressions, [&](Expr e) {
        if (e->op == Op::Fold) {
            variables.push_back(Fold::of(e).variable);
            std::ranges::copy(Fold::of(e).accumulators, std::back_inserter(variables));
        }
        return e->reads;
    });
    return variables;
}

void add_twins(Block& block, const Shapes& shapes, const Lowered& lowered, const Schedule& schedule, int64_t launches) {
    for (Stmt& stmt : block) {
        const auto* kernel = stmt.as<Kernel>();
        if (kernel == nullptr) {
            const int64_t steps = stmt.as<For>() != nullptr ? stmt.as<For>()->max_count : 1;
            for (Block* inner : blocks_in(stmt))
                add_twins(*inner, shapes, lowered, schedule, (exactly(launches) * exactly(steps)).max);
            continue;
        }
        // A texture does not see what its own kernel writes.
        Shapes steady = shapes;
        for (const BufferId buffer : accesses_in(kernel->body).written) steady.erase(buffer);
        FetchMaker maker(lowered, steady, {steady, schedule, *lowered.bounds.variables, variables_in(*kernel)});
        Kernel twin = *kernel;
        maker.convert(twin.body);
        if (std::vector<Texture> textures = maker.take_textures(launches); !textures.empty())
            stmt = {Textured{std::move(textures), block_of({std::move(twin)}), block_of(std::move(stmt))}};
    }
}

} // namespace

void use_textures(Lowered& lowered, const Schedule& schedule, Diagnostics& diagnostics) {
    const auto is_texture = [](const FuncSchedule& func) { return func.storage.texture != nullptr; };
    if (lowered.target.device != Device::Cuda || std::ranges::none_of(schedule.of, is_texture)) return;
    add_twins(lowered.body, find_shapes(lowered, schedule), lowered, schedule, 1);

    std::set<FuncId> fetched;
    for (const Texture* texture : textures_in(lowered.body)) fetched.insert(lowered.buffers[texture->buffer].func);
    for (FuncId id = 0; id < schedule.of.size(); ++id)
        if (is_texture(schedule.of[id]) && !fetched.contains(id))
            diagnostics
                .warning("texture-unused", schedule.of[id].storage.texture->origin,
                         fmt::format("no kernel can read `{}` through a texture", schedule.funcs[id].path))
                .fix("remove texture(): it does not serve the host, a stage's wide copies, or a kernel that writes "
                     "the same func");
}

bool filters_in_hardware(const Lowered& lowered) {
    return std::ranges::any_of(textures_in(lowered.body), &Texture::filters);
}

} // namespace hlsc

#include "lower/parameters.hpp"

#include "arith/conditions.hpp"
#include "arith/prover.hpp"
#include "ir/limits.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc {
namespace {

constexpr size_t most_named_layouts = 16;
/// No instruction asks for more.
constexpr int64_t largest_useful_alignment = 64;

/// By dimension, with 0 for any.
using Strides = std::vector<int64_t>;
/// By buffer and dimension, the strides that one specialization speaks of.
using Named = std::map<size_t, std::map<size_t, int64_t>>;

std::optional<int64_t> fixed_extent(const Dimension& dimension, Variables& variables) {
    return dimension.demanded ? as_integer(variables.interval_of(*dimension.demanded).extent()) : std::nullopt;
}

/// The innermost dimension is dense, and so is one that follows only fixed extents.
Strides written_strides(const Parameter& parameter, const Storage& storage, Variables& variables) {
    Strides strides(parameter.dimensions.size());
    int64_t next = 1;
    for (const StorageAxis& axis : storage.axes) {
        const auto is_next = [&](const auto& given) { return given.second == next; };
        const auto given = storage.strides.find(axis.dimension);
        next = given != storage.strides.end()                  ? given->second
               : std::ranges::any_of(storage.strides, is_next) ? 0
                                                               : next;
        strides[axis.dimension] = next;
        next *= std::max<int64_t>(fixed_extent(parameter.dimensions[axis.dimension], variables).value_or(0), 0);
        if (next > INT32_MAX) next = 0;
    }
    return strides;
}

/// Without the strides at which the elements of some region that the algorithm needs would overlap.
Strides always_fitting(Strides strides, const Parameter& parameter, const Bounds& bounds) {
    std::multimap<int64_t, size_t> ascending;
    for (size_t d = 0; d < strides.size(); ++d) ascending.emplace(strides[d], d);
    int64_t span = 1;
    for (const auto& [stride, d] : ascending) {
        int64_t extent = Prover().upper_bound(bounds.boxes[parameter.func].dims[d].extent());
        if (parameter.kind == Parameter::Kind::Input)
            extent = std::min({extent, parameter.dimensions[d].extent->limits.max,
                               fixed_extent(parameter.dimensions[d], *bounds.variables).value_or(INT64_MAX)});
        if (stride >= span)
            span = (exactly(span) + exactly(std::max<int64_t>(extent, 1) - 1) * exactly(stride)).max;
        else if (extent > 1)
            strides[d] = 0;
    }
    return strides;
}

/// `stride == n` names that stride, and any other test of it names them all.
Named named_by(Expr test, std::span<const Buffer> buffers) {
    Named named;
    for (size_t b = 0; b < buffers.size(); ++b)
        for (size_t d = 0; d < buffers[b].strides.size(); ++d) {
            const Expr stride = buffers[b].parameter->dimensions[d].stride;
            if (!depends_on(test, stride)) continue;
            int64_t& value = named[b][d];
            for (const Expr clause : clauses_of(Op::And, test))
                if (clause->op == Op::Eq && (clause[0] == stride || clause[1] == stride))
                    value = std::max(value, as_integer(clause[clause[0] == stride ? 1 : 0]).value_or(0));
        }
    return named;
}

/// A buffer whose layout is another one altogether keeps none of the strides that are not named.
std::vector<Buffer> with_named(std::vector<Buffer> buffers, const Named& named) {
    for (const auto& [b, dimensions] : named) {
        Strides& strides = buffers[b].strides;
        const bool differs = std::ranges::any_of(dimensions, [&](const auto& entry) {
            const auto [d, stride] = entry;
            return strides[d] != stride && (strides[d] != 0 || std::ranges::count(strides, stride) > 0);
        });
        if (differs) std::ranges::fill(strides, 0);
        for (const auto& [d, stride] : dimensions) strides[d] = stride;
    }
    return buffers;
}

class Layouts {
public:
    explicit Layouts(std::vector<Buffer> written) : written_(std::move(written)) {}

    /// Says whether it is new.
    bool add(std::vector<Buffer> buffers) {
        for (Buffer& buffer : buffers)
            if (std::ranges::count(buffer.strides, 1) == 0) buffer.alignment = 0;
        const auto is_same = [&](const std::vector<Buffer>& other) {
            return std::ranges::equal(buffers, other, {}, &Buffer::strides, &Buffer::strides);
        };
        if (std::ranges::any_of(all_, is_same)) return false;
        all_.push_back(std::move(buffers));
        return true;
    }

    /// False if there are too many.
    bool name(Expr test) {
        const Named named = named_by(test, written_);
        if (add(with_named(written_, named))) named_.push_back(named);
        return named_.size() <= most_named_layouts;
    }

    /// Layouts that were named for different buffers may come in one call.
    std::vector<std::vector<Buffer>> with_combinations() && {
        for (size_t i = 0; i < named_.size(); ++i)
            for (size_t k = 0; k < i && named_.size() < most_named_layouts; ++k) {
                Named both = named_[i];
                both.insert(named_[k].begin(), named_[k].end());
                if (both.size() == named_[i].size() + named_[k].size() && add(with_named(written_, both)))
                    named_.push_back(both);
            }
        return std::move(all_);
    }

private:
    std::vector<Buffer> written_;
    std::vector<std::vector<Buffer>> all_;
    std::vector<Named> named_;
};

} // namespace

std::vector<std::vector<Buffer>> layouts_to_compile(const Extended& algorithm, const Schedule& schedule,
                                                    Diagnostics& diagnostics) {
    std::vector<Buffer> written, safe;
    for (const Parameter& parameter : algorithm.pipeline.parameters) {
        if (!parameter.is_buffer()) continue;
        const Storage& storage = schedule.of[parameter.func].storage;
        written.push_back({parameter.name, parameter.type, parameter.func, static_cast<BufferId>(written.size()),
                           &parameter, written_strides(parameter, storage, *algorithm.bounds.variables),
                           std::min(storage.alignment, largest_useful_alignment)});
        safe.emplace_back(written.back()).strides = always_fitting(written.back().strides, parameter, algorithm.bounds);
    }
    Layouts layouts(written);
    layouts.add(std::move(safe));
    layouts.add(std::move(written));
    for (const FuncId func : schedule.order)
        for (const Nest& nest : schedule.of[func].nests)
            if (nest.specialized && !layouts.name(nest.test)) {
                diagnostics
                    .error("too-many-layouts", *nest.specialized,
                           fmt::format("specializations may name at most {} layouts, since each is compiled separately",
                                       most_named_layouts))
                    .fix("name several at once, as in `src.x.stride > 1`");
                return {};
            }
    return std::move(layouts).with_combinations();
}

ExprMap known_strides(const Lowered& lowered) {
    ExprMap known;
    for (const Buffer& buffer : lowered.buffers)
        for (size_t d = 0; d < buffer.strides.size(); ++d)
            if (buffer.strides[d] != 0)
                known[buffer.parameter->dimensions[d].stride] = lowered.graph().integer(types::i32, buffer.strides[d]);
    return known;
}

} // namespace hlsc

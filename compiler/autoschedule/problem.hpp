// What the automatic schedule is made from.
#pragma once

#include "autoschedule/freedoms.hpp"
#include "autoschedule/sizes.hpp"
#include "support/choices.hpp"

namespace hlsc::autoschedule {

/// A loop no longer than this is over channels or the like.
constexpr int64_t short_loop = 4;

struct Problem {
    const Extended& algorithm;
    const Target& target;
    UsualSizes& sizes;
    const Freedoms& freedoms;
    bool is_ambitious;
    Choices* choices;

    const Func& func(FuncId id) const { return algorithm.pipeline.funcs[id]; }
    Graph& graph() const { return *algorithm.pipeline.graph; }
    /// It has a box, and a name that a schedule can spell.
    bool can_be_stored(FuncId id) const {
        return func(id).path.find('#') == std::string::npos && !algorithm.bounds.unbounded_at.contains(id);
    }
    bool on_gpu() const { return target.device == Device::Cuda; }
};

} // namespace hlsc::autoschedule

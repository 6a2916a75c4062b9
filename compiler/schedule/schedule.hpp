// A legal schedule: the loops of every definition, and the funcs that are computed in each.
#pragma once

#include "schedule/new_funcs.hpp"
#include "schedule/storage.hpp"

namespace hlsc {

struct NestId {
    FuncId func;
    size_t nest;
};

/// Nests that run together: the specializations of one definition, and those that `compute_with` merges with it.
using Step = std::vector<NestId>;

struct FuncSchedule {
    bool is_stored = false;  ///< otherwise it is inlined, an input, or never used
    bool is_tile = false;    ///< it is a wrapper in a loop, and the schedule leaves its copy to the compiler
    std::vector<Nest> nests; ///< by definition, each after its specializations
    /// In order. Of the funcs that `compute_with` joins, the last has the steps of them all.
    std::vector<Step> steps;
    Storage storage;
};

struct Schedule {
    std::vector<Func> funcs; ///< the pipeline's `indexed_funcs`
    std::vector<FuncSchedule> of;
    std::vector<FuncId> order; ///< the funcs in use, producers first
    Contents root;             ///< what lies outside every loop

    const Nest& operator[](NestId id) const { return of[id.func].nests[id.nest]; }
    const Nest& nest_at(const Site& site) const { return of[site.func].nests[site.nest]; }
    const Loop& loop_at(const Site& site) const { return nest_at(site).loops[site.position]; }
    Loop& loop_at(const Site& site) { return of[site.func].nests[site.nest].loops[site.position]; }
    std::string name_of(NestId id) const { return definition_name(funcs[id.func], (*this)[id].definition); }
};

/// Empty if an error was reported. The result refers to the directives.
std::optional<Schedule> apply_schedule(const Extended& algorithm, const std::vector<Directive>& directives,
                                       Device device, Diagnostics& diagnostics);

} // namespace hlsc

// Where each func is computed.
#pragma once

#include "autoschedule/groups.hpp"

#include <algorithm>

namespace hlsc::autoschedule {

struct Stored {
    FuncId func;
    Freedom freedom;
    std::vector<Sweep> sweeps;   ///< one for each definition
    const Group* host = nullptr; ///< of a member
    std::deque<Group> groups;    ///< of a root, one for each definition

    const Member& member() const { return *std::ranges::find(host->members(), func, &Member::func); }
    bool has_our_loops() const { return freedom >= Freedom::Loops; }
    bool is_moved_to_root() const {
        return host == nullptr && freedom >= Freedom::Placement && freedom != Freedom::Loops;
    }
};

struct Plan {
    std::deque<Stored> stored; ///< consumers first
    std::map<FuncId, std::string> reasons;

    void add_reason(FuncId func, const std::string& more) {
        reasons[func] += reasons[func].empty() ? more : "; " + more;
    }
};

Plan make_plan(const Problem& problem);

/// A root's tiles, which `hlsc tune` may vary.
Shape chosen_shape(const Group& group, const Problem& problem);
/// Says what became of each member.
void explain_members(const Group& group, const Shape& shape, const Problem& problem, Plan& plan);

} // namespace hlsc::autoschedule

// What a partly written schedule leaves for the compiler to decide.
#pragma once

#include "ir/directive.hpp"
#include "ir/target.hpp"
#include "support/diagnostics.hpp"

#include <map>
#include <set>

namespace hlsc::autoschedule {

enum class Freedom : uint8_t {
    Inlined,   ///< and must stay so
    None,      ///< it is stored, and placed as written
    Placement, ///< it goes to the root, with its loops as written
    Loops,     ///< it is at the root already
    Root,      ///< it goes to the root, since something asks for its storage
    Full,
};

class Freedoms {
public:
    Freedoms(const Program& program, const Pipeline& pipeline, Device device);

    Freedom of(FuncId id) const;
    /// As written.
    bool is_at_root(FuncId id) const {
        return pipeline_.is_output(id) || settled_[id].placement == DirectiveKind::ComputeRoot;
    }
    void warn_of_idle_directives(Diagnostics& diagnostics) const;

private:
    /// What the written directives settle for one func.
    struct Settled {
        std::optional<DirectiveKind> placement;
        FuncId host = 0; ///< of a `compute_at`
        bool needs_storage = false;
        bool has_loops = false;
    };

    void settle(const Directive& directive);
    void find_ties(FuncId id);
    bool is_left_to_us(FuncId id) const;

    const WrittenSchedule& written_;
    const Pipeline& pipeline_;
    Device device_;
    std::vector<Settled> settled_;
    std::vector<std::set<FuncId>> tied_to_;
};

bool calls_extern(const Definition& definition);

} // namespace hlsc::autoschedule

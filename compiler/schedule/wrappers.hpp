// `in`, `clone_in` and `stage`: a copy of a func, which some or all of its consumers call instead.
#pragma once

#include "ir/directive.hpp"
#include "support/diagnostics.hpp"

#include <functional>
#include <map>
#include <set>

namespace hlsc {

class Wrappers {
public:
    /// `directives` are all of the schedule's, which say what is inlined.
    Wrappers(Pipeline& pipeline, std::span<const Directive> directives, Diagnostics& diagnostics);

    /// Fills in the func that the directive returns, and sends the calls of `consumers` to it, or with none, all calls.
    /// False if an error was reported.
    bool add(const Directive& directive, std::span<const FuncRef> consumers);

private:
    /// For each func that one wrapper's consumers call, what they call from now on.
    using Routes = std::map<FuncId, FuncId>;

    Func copy_of(FuncId source, FuncId id, bool with_definitions);
    bool is_inlined(FuncId func) const;
    bool stands_for(FuncId callee, FuncId source) const;
    std::set<FuncId> shared_with_others(std::span<const FuncRef> consumers) const;
    void make(const Directive& directive, FuncId source);
    bool redirect_consumers(const Directive& directive, std::span<const FuncRef> consumers);
    bool refuse_consumer(const Directive& directive, FuncRef consumer);

    Pipeline& pipeline_;
    Diagnostics& diagnostics_;
    std::set<FuncId> placed_;
    std::map<FuncId, FuncId> wrapped_by_; ///< for each wrapper, what it wraps
    std::set<FuncId> for_all_;            ///< the wrappers that `in()` made
    std::map<FuncId, FuncId> own_copies_; ///< for each inlined func that was copied for some consumers, its original
};

/// Gives each call of a definition the callee and coordinates that `change` returns, or leaves it if that is null.
/// Nothing is simplified, so the ranges of values stay as they were.
void replace_calls(Pipeline& pipeline, Definition& definition, const std::function<Expr(Expr call)>& change);

} // namespace hlsc

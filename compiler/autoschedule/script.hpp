// Directives, written the way that a person writes them.
#pragma once

#include "autoschedule/plan.hpp"

namespace hlsc::autoschedule {

using Names = std::vector<std::string>;

class Script {
public:
    Script(WrittenSchedule written, const Pipeline& pipeline);

    Directive& add(FuncRef subject, DirectiveKind kind, const Names& loops = {},
                   const std::vector<int64_t>& sizes = {});
    /// `compute_at` and the like.
    void place(FuncId func, DirectiveKind kind, FuncRef host, const std::string& loop);
    /// Unless that is the order already.
    void reorder(FuncRef subject, const Names& wanted, const Names& present);
    FuncId stage(FuncId source, FuncRef consumer, const std::string& loop, Memory memory);
    /// Makes this dimension of `like` the innermost of `func`, which is that or a copy of it.
    void store_along(FuncId func, FuncId like, size_t dimension);
    FuncId rfactor(FuncRef update, const std::string& loop, const std::string& variable);

    /// `name`, or as near as the func's variables and loops allow.
    std::string fresh(FuncId func, std::string name) const;
    WrittenSchedule take() { return std::move(schedule_); }

private:
    FuncId add_func(std::string path);

    WrittenSchedule schedule_;
    const Pipeline& pipeline_;
    size_t written_funcs_;
};

Names names_of(std::span<const SweepLoop> loops);
Names joined(std::initializer_list<Names> lists);
/// The loops that a sweep starts with, innermost first.
Names plain_order(const Sweep& sweep);

// cpu.cpp and gpu.cpp
void write_for_cpu(Plan& plan, const Problem& problem, Script& script);
void write_for_gpu(Plan& plan, const Problem& problem, Script& script);

// reductions.cpp
void write_product(const Sweep& sweep, bool is_parallel, const Problem& problem, Script& script);
/// Shares out an update that has no variable of its own to run in parallel. False if it cannot, or need not.
bool write_partial_results(const Sweep& sweep, const Problem& problem, Script& script);

} // namespace hlsc::autoschedule

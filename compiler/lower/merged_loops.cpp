// The nests of one step. Those that `compute_with` merges share loops that count iterations, in which each nest is
// active for as long as its own loop would have run.
#include "arith/conditions.hpp"
#include "arith/prover.hpp"
#include "lower/nest_lowering.hpp"

#include <algorithm>
#include <deque>

namespace hlsc {
namespace {

/// Loops that start at most this many iterations apart are lined up, so that their coordinates agree.
constexpr int64_t longest_delay = 64;

struct Member {
    NestLowering* lowering;
    Expr active;
    ExprMap values; ///< of the variables of its loops that have been merged
};

/// Takes out of the members' conditions what they all have.
Expr take_common_condition(std::vector<Member>& members) {
    Graph& graph = *members[0].active->graph;
    std::vector<Expr> common = clauses_of(Op::And, members[0].active);
    for (const Member& member : members)
        std::erase_if(common,
                      [&](Expr clause) { return std::ranges::count(clauses_of(Op::And, member.active), clause) == 0; });
    for (Member& member : members) {
        std::vector<Expr> own = clauses_of(Op::And, member.active);
        std::erase_if(own, [&](Expr clause) { return std::ranges::count(common, clause) > 0; });
        member.active = conjunction(graph, own);
    }
    return conjunction(graph, common);
}

/// How many iterations of the merged loop pass before each starts.
std::vector<int64_t> delays_of(std::span<const For> loops) {
    std::vector<int64_t> delays;
    for (const For& loop : loops) {
        const Expr apart = loop.first - loops[0].first;
        const int64_t steps = as_integer(apart / loop.step).value_or(0);
        const bool lines_up = (loop.kind == LoopKind::Serial || loop.kind == LoopKind::Parallel) &&
                              loop.step == loops[0].step && std::abs(steps) <= longest_delay;
        delays.push_back(lines_up ? steps : 0);
    }
    const int64_t earliest = std::ranges::min(delays);
    for (int64_t& delay : delays) delay -= earliest;
    return delays;
}

/// The loop that covers the members' loops at `position`, with no body. It moves the members inside it.
For merge_loops(std::vector<Member>& members, size_t position) {
    std::vector<For> own;
    for (const Member& member : members) {
        Rewriter values(member.values);
        For& loop = own.emplace_back(member.lowering->level(position).loop);
        loop.first = values(loop.first);
        loop.last = values(loop.last);
    }
    const std::vector<int64_t> delays = delays_of(own);
    Graph& graph = *own[0].first->graph;
    For merged = own[0];
    merged.first = graph.index(0);
    merged.step = graph.index(1);
    merged.shift_to = {};
    std::vector<Expr> lasts, ends, grids;
    for (size_t i = 0; i < own.size(); ++i) {
        lasts.push_back((own[i].last - own[i].first) / own[i].step + delays[i]);
        ends.push_back(select(members[i].active, lasts[i], graph.index(-1)));
        if (own[i].grid_extent)
            grids.push_back(select(members[i].lowering->needed(), own[i].grid_extent, graph.index(1)));
        merged.max_count =
            std::max(merged.max_count, own[i].max_count + std::min(delays[i], INT64_MAX - own[i].max_count));
        merged.partitions &= own[i].partitions;
    }
    merged.last = extremum(Op::Max, ends);
    if (!grids.empty()) merged.grid_extent = extremum(Op::Max, grids);
    merged.variable = graph.variable(graph.name(own[0].variable), types::index,
                                     {0, merged.max_count == INT64_MAX ? INT64_MAX : merged.max_count - 1});
    for (size_t i = 0; i < own.size(); ++i) {
        auto& [lowering, active, values] = members[i];
        values[own[i].variable] = own[i].first + (merged.variable - delays[i]) * own[i].step;
        active = both(active, at_most(graph.index(delays[i]), merged.variable));
        for (const Expr slack :
             lasts[i] == merged.last ? std::vector<Expr>() : split_minima(lasts[i] - merged.variable))
            active = both(active, is_non_negative(slack));
        active = both(active, Rewriter(values)(lowering->level(position).guard));
    }
    return merged;
}

Block for_member(const Member& member, Block block) {
    Rewriter values(member.values);
    if (!member.values.empty()) rewrite(block, values);
    return guarded(member.active, std::move(block), !member.values.empty());
}

Block lower_members(LoopBuilder& builder, std::vector<Member> members, size_t position, Context context);

Block lower_merged(LoopBuilder& builder, std::vector<Member> members, size_t position, Context outside) {
    const NestLowering& leader = *members[0].lowering;
    const Contents& contents = leader.nest().loops[position].contents;
    const Expr common = take_common_condition(members);
    const auto build_loop = [&](Context context) {
        For loop = merge_loops(members, position);
        context = leader.entering(position, loop, context);
        Block body;
        Demands demands;
        for (const Member& member : members) {
            append(body, for_member(member, member.lowering->prefetches(position, context)));
            Rewriter values(member.values);
            if (!contents.inside.empty()) member.lowering->add_demands(position + 1, member.active, values, demands);
        }
        append(body, builder.compute(
                         contents, follow_demands(builder.variables(), builder.schedule, demands, contents.inside),
                         context, [](FuncId) { return false; },
                         [&] { return lower_members(builder, members, position + 1, context); }));
        return wrapped(std::move(loop), std::move(body));
    };
    return guarded(common, leader.in_kernel(position, outside, build_loop));
}

Block lower_members(LoopBuilder& builder, std::vector<Member> members, size_t position, Context context) {
    Block block;
    while (!members.empty()) {
        const Nest& nest = members[0].lowering->nest();
        if (position >= nest.merged_depth()) {
            append(block, for_member(members[0], members[0].lowering->build_from(position, context)));
            members.erase(members.begin());
            continue;
        }
        std::vector<Member> sharers;
        for (Member& member : std::exchange(members, {})) {
            const std::vector<Loop>& loops = member.lowering->nest().loops;
            const bool shares = position < loops.size() && loops[position].site == nest.loops[position].site;
            (shares ? sharers : members).push_back(std::move(member));
        }
        append(block, lower_merged(builder, std::move(sharers), position, context));
    }
    return block;
}

} // namespace

Block lower_step(LoopBuilder& builder, const Step& step, const Regions& regions, Context context) {
    const int errors_before = builder.diagnostics.error_count();
    std::deque<NestLowering> nests;
    std::vector<Member> members;
    for (const NestId id : step) {
        const Nest& nest = builder.schedule[id];
        const Expr condition = assuming(*context.assumed)(nest.condition);
        if (is_false(condition)) continue;
        NestLowering& lowering =
            nests.emplace_back(builder, id, condition, regions.at(id.func).boxes[nest.definition], context);
        members.push_back({&lowering, lowering.needed()});
    }
    if (builder.diagnostics.error_count() > errors_before) return {};
    return lower_members(builder, std::move(members), 0, context);
}

} // namespace hlsc

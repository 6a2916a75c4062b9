// From the outputs backward, each func takes the cheapest of three places: inlined, in the tiles of the one group that
// reads it, or at the root, where it starts a group of its own.
#include "autoschedule/plan.hpp"

#include "schedule/nest.hpp"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <ranges>

namespace hlsc::autoschedule {
namespace {

/// With this many loads of one func for a point, two rows at once save more than their code costs.
constexpr double least_jammed_loads = 20;
/// Past this, inlining would cost more in code than any estimate could repay.
constexpr size_t most_inlined_sites = 128;

enum class Place : uint8_t { Inlined, Member, Root };

std::string as_multiple(double ratio) {
    return std::abs(ratio - 1) < 0.05 ? "about as much"
                                      : fmt::format("{:.{}f} times as much", ratio, ratio < 10 ? 1 : 0);
}

class Planner {
public:
    explicit Planner(const Problem& problem)
        : problem_(problem), readers_(problem.algorithm.pipeline.funcs.size()), consumers_(readers_.size()) {}

    Plan run() {
        const std::vector<FuncId> order = problem_.algorithm.pipeline.producers_first();
        for (const FuncId id : order)
            for (const Definition& definition : problem_.func(id).definitions)
                for (const FuncId callee : callees_of(definition))
                    if (callee != id) consumers_[callee].insert(id);
        for (const FuncId id : std::views::reverse(order)) {
            if (problem_.func(id).is_input())
                load(id);
            else
                place(id);
        }
        return std::move(plan_);
    }

private:
    /// A sweep that reads a func, and the group that it runs in.
    struct Reader {
        Sweep* sweep;
        Group* group;
    };

    void enlist(Reader reader) {
        for (const FuncId func : reader.sweep->undecided())
            if (std::ranges::count(readers_[func], reader.sweep, &Reader::sweep) == 0) readers_[func].push_back(reader);
    }

    void load(FuncId id) {
        for (const Reader& reader : readers_[id]) reader.sweep->load_func(id);
    }

    std::vector<Group*> groups_reading(FuncId id) const {
        std::vector<Group*> groups;
        for (const Reader& reader : readers_[id])
            if (std::ranges::count(groups, reader.group) == 0) groups.push_back(reader.group);
        return groups;
    }

    double cost_of_streaming(FuncId id) const {
        const double bytes = problem_.sizes.points(id) * static_cast<double>(problem_.sizes.bytes_per_point(id));
        return cost_of_moving(problem_, bytes, bytes);
    }

    /// A reduction that has a pass to itself fetches its operands, even if another func is about to.
    double cost_of_rereading(FuncId id) const {
        double cost = 0;
        for (const Definition& update : problem_.func(id).definitions | std::views::drop(1))
            for (const FuncId callee : callees_of(update))
                if (callee != id && consumers_[callee].size() > 1) cost += cost_of_streaming(callee);
        return cost;
    }

    bool needs_the_host(FuncId id) const {
        return problem_.on_gpu() && std::ranges::any_of(problem_.func(id).definitions, calls_extern);
    }

    bool must_be_inlined(FuncId id, Freedom freedom) const {
        return freedom == Freedom::Inlined ||
               (freedom == Freedom::Full && !problem_.func(id).has_updates() && !problem_.can_be_stored(id));
    }

    /// A reduction runs in place if it has one use, which the compiler then finds for itself.
    bool can_be_inlined(const Stored& stored) const {
        const FuncId id = stored.func;
        const Func& func = problem_.func(id);
        const auto sites = [&](const Reader& reader) { return reader.sweep->sites_of(id).size(); };
        if (stored.freedom != Freedom::Full || needs_the_host(id)) return false;
        if (!func.has_updates())
            return std::ranges::all_of(readers_[id], [&](const Reader& r) { return sites(r) <= most_inlined_sites; });
        return problem_.is_ambitious && is_pointwise(func) && !has_product(stored.sweeps) && readers_[id].size() == 1 &&
               sites(readers_[id][0]) == 1 && !readers_[id][0].sweep->pure.empty();
    }

    void place(FuncId id) {
        Stored stored{id, problem_.freedoms.of(id)};
        if (must_be_inlined(id, stored.freedom)) return inline_func(id, expansions_of(id));
        for (size_t k = 0; k < problem_.func(id).definitions.size(); ++k) stored.sweeps.emplace_back(problem_, id, k);
        if (stored.freedom != Freedom::Full) return add_root(std::move(stored));
        if (std::ranges::any_of(stored.sweeps, &Sweep::is_narrow) && problem_.can_be_stored(id)) {
            plan_.reasons[id] = "stored whole: it has few points and many steps";
            return add_root(std::move(stored));
        }

        double computing = 0;
        for (const Sweep& sweep : stored.sweeps) computing += sweep.points() * sweep.whole_cost();
        for (const Reader& reader : readers_[id])
            computing += reader.sweep->points() * reader.sweep->cost_of_loading(id);
        const std::vector<Group*> groups = groups_reading(id);
        const auto passes = static_cast<double>(stored.sweeps.size() + groups.size());
        std::vector<std::pair<double, Place>> costs{
            {computing + passes * cost_of_streaming(id) + cost_of_rereading(id), Place::Root}};

        std::vector<Expansion> expansions;
        if (can_be_inlined(stored)) {
            expansions = expansions_of(id);
            // Each further group that computes it must fetch what it reads.
            double cost = 0;
            for (const FuncId callee : callees_of(problem_.func(id).definitions.back()))
                cost += (static_cast<double>(groups.size()) - 1) * cost_of_streaming(callee);
            for (size_t i = 0; i < expansions.size(); ++i)
                cost += readers_[id][i].sweep->points() * readers_[id][i].sweep->cost_of(expansions[i]);
            costs.emplace_back(cost, Place::Inlined);
        }
        std::optional<Member> member;
        if (groups.size() == 1 && !needs_the_host(id)) member = groups[0]->candidate(id, stored.sweeps);
        // Halos add up along a chain, and a func at the root starts them afresh for all that come before it.
        if (const double extra = member ? groups[0]->extra_cost_of(*member) : HUGE_VAL; std::isfinite(extra))
            costs.emplace_back(computing + extra * std::max(member->depth / 2.0, 1.0), Place::Member);

        std::ranges::sort(costs);
        // An alternative that is far dearer is not worth a measurement. The root is, for what it may allow its
        // producers.
        std::vector<Place> near;
        for (const auto& [cost, option] : costs)
            if (near.empty() || cost < 4 * costs[0].first || option == Place::Root) near.push_back(option);
        const Place place =
            near[ask(problem_.choices, "place " + problem_.func(id).path, near.size(), 2 * costs[0].first)];
        plan_.reasons[id] = reason_for(id, place, costs, groups.size());
        if (place == Place::Inlined) return inline_func(id, expansions);
        if (place == Place::Root) return add_root(std::move(stored));
        add_member(std::move(stored), std::move(*member), *groups[0]);
    }

    std::string reason_for(FuncId id, Place place, std::span<const std::pair<double, Place>> costs,
                           size_t groups) const {
        const auto cost = [&](Place p) { return std::ranges::find(costs, p, &std::pair<double, Place>::second); };
        const auto times = [&](Place p) { return as_multiple(cost(p)->first / std::max(cost(place)->first, 1e-9)); };
        if (place == Place::Inlined) {
            const bool could_join = cost(Place::Member) != costs.end() && cost(Place::Member) < cost(Place::Root);
            return fmt::format("inlined: storing it would cost {}", times(could_join ? Place::Member : Place::Root));
        }
        const std::string inlined = cost(Place::Inlined) == costs.end() ? "" : "; inlined, " + times(Place::Inlined);
        if (place == Place::Member) return fmt::format("stored whole, it would cost {}{}", times(Place::Root), inlined);
        if (cost(Place::Member) != costs.end())
            return fmt::format("stored whole: in its consumer's tiles it would cost {}{}", times(Place::Member),
                               inlined);
        return fmt::format("stored whole: {}", needs_the_host(id) ? "only the host can call an extern"
                                               : groups > 1       ? "more than one pass reads it"
                                                                  : "its consumer has no tiles that could hold it");
    }

    std::vector<Expansion> expansions_of(FuncId id) const {
        std::vector<Expansion> expansions;
        for (const Reader& reader : readers_[id]) expansions.push_back(reader.sweep->expand(id));
        return expansions;
    }

    void inline_func(FuncId id, std::span<const Expansion> expansions) {
        for (Group* group : groups_reading(id)) group->follow(id);
        for (size_t i = 0; i < expansions.size(); ++i) {
            readers_[id][i].sweep->inline_func(id, expansions[i]);
            enlist(readers_[id][i]);
        }
    }

    void add_member(Stored made, Member member, Group& group) {
        load(made.func);
        Stored& stored = plan_.stored.emplace_back(std::move(made));
        stored.host = &group;
        group.add(std::move(member));
        for (Sweep& sweep : stored.sweeps) enlist({&sweep, &group});
    }

    void add_root(Stored made) {
        const FuncId id = made.func;
        load(id);
        Stored& stored = plan_.stored.emplace_back(std::move(made));
        const bool is_open = problem_.is_ambitious && stored.has_our_loops() && stored.sweeps.size() == 1 &&
                             !needs_the_host(id) && problem_.algorithm.first_nest(id, 0).is_plain();
        for (Sweep& sweep : stored.sweeps) enlist({&sweep, &stored.groups.emplace_back(problem_, sweep, is_open)});
    }

    const Problem& problem_;
    Plan plan_;
    std::vector<std::vector<Reader>> readers_; ///< by FuncId
    std::vector<std::set<FuncId>> consumers_;
};

} // namespace

Plan make_plan(const Problem& problem) { return Planner(problem).run(); }

Shape chosen_shape(const Group& group, const Problem& problem) {
    Shape shape = group.best_shape();
    const Sweep& root = group.root();
    const std::string name = definition_name(problem.func(root.subject.func), root.subject.definition());
    const auto vary = [&](const char* what, int64_t& value, std::initializer_list<int64_t> others) {
        const size_t answer = ask(problem.choices, what + name, others.size() + 1, group.cost());
        if (answer > 0) value = std::data(others)[answer - 1];
    };
    if (const int64_t height = shape.height; height > 0 && !root.turned) {
        if (problem.on_gpu())
            vary("height ", shape.height, {height / 2, 2 * height});
        else
            vary("height ", shape.height, {height / 2, 2 * height, 4 * height});
    }
    if (problem.on_gpu()) return shape;
    if (const int64_t width = shape.width; !group.members().empty())
        vary("width ", shape.width, {width == 0 ? 512 : 0, width == 0 ? 256 : 2 * width});
    if (shape.height > 0 && !root.has_loop && !root.channels && !root.turned) {
        const auto is_stencil = [](const auto& entry) { return entry.second >= least_jammed_loads; };
        shape.rows_at_once = !root.gathers && root.period == 1 && std::ranges::any_of(root.loads, is_stencil) ? 2 : 1;
        vary("rows ", shape.rows_at_once, {3 - shape.rows_at_once, 4});
    }
    return shape;
}

void explain_members(const Group& group, const Shape& shape, const Problem& problem, Plan& plan) {
    constexpr const char* wordings[] = {"in each tile of", "in each row of", "slides down the rows of",
                                        "in each thread of"};
    for (const Member& member : group.members()) {
        std::string& reason = plan.reasons[member.func];
        const double repeated = 100 * (group.redundancy(member, shape) - 1);
        reason = fmt::format("{} `{}`{}: {}", wordings[static_cast<size_t>(member.level)],
                             problem.func(group.root().subject.func).path,
                             repeated < 0.5 ? "" : fmt::format(", with {:.0f}% more points", repeated), reason);
    }
}

} // namespace hlsc::autoschedule

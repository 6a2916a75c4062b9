#include "lsp/places.hpp"

#include "schedule/schedule.hpp"

#include <algorithm>
#include <chrono>

namespace hlsc::lsp {
namespace {

/// Someone is waiting, and a pipeline may have thousands of loops. The nearest are tried first.
constexpr std::chrono::seconds longest_search{2};

bool places_computing(DirectiveKind kind) {
    return kind == DirectiveKind::ComputeAt || kind == DirectiveKind::ComputeRoot || kind == DirectiveKind::Stage;
}

/// `extended` is null if the funcs that directives make were refused.
std::vector<std::string> loops_in(const Algorithm& algorithm, const Extended* extended, FuncRef subject, size_t at) {
    Diagnostics ignored;
    const Pipeline& pipeline = extended != nullptr ? extended->pipeline : algorithm.pipeline();
    if (subject.func >= pipeline.funcs.size() || pipeline.funcs[subject.func].is_input()) return {};

    const std::vector<Directive>& all = algorithm.program.schedule.directives;
    std::vector<const Directive*> earlier;
    const Directive* specialization = nullptr;
    bool is_factored = subject.func >= algorithm.pipeline().funcs.size();
    for (const Directive& directive : std::span(all).first(std::min(at, all.size()))) {
        if (directive.subject.func != subject.func || directive.subject.definition() != subject.definition()) continue;
        if (syntax_of(directive.kind).topic == Topic::Loops) earlier.push_back(&directive);
        if (directive.kind == DirectiveKind::Specialize && directive.result.branch == subject.branch)
            specialization = &directive;
        if (directive.kind == DirectiveKind::Rfactor) {
            earlier.clear();
            is_factored = true;
        }
    }
    const Func& func = (is_factored ? pipeline : algorithm.pipeline()).funcs[subject.func];
    const Nest first = is_factored && extended != nullptr ? extended->first_nest(subject.func, subject.definition())
                                                          : plain_nest(func, subject.definition(), *pipeline.graph);
    // A directive that is refused hides only itself and those after it.
    for (; !earlier.empty(); earlier.pop_back())
        for (const Nest& nest : apply_loop_directives(func, first, earlier, *algorithm.bounds.variables, ignored))
            if (specialization != nullptr ? nest.specialized && nest.specialized->span == specialization->origin.span
                                          : !nest.specialized)
                return nest.loop_names();
    return first.loop_names();
}

class PlaceFinder {
public:
    PlaceFinder(const StandIn& stand_in, DirectiveKind kind)
        : stand_in_(stand_in), algorithm_(*stand_in.algorithm), kind_(kind), trial_(algorithm_.program),
          extended_(add_new_funcs(algorithm_.program, algorithm_.bounds, stand_in.target, ignored_)),
          pipeline_(extended_ ? extended_->pipeline : algorithm_.pipeline()) {
        // Until a func is placed, it can be stored wherever it could be computed.
        const auto places_subject = [&](const Directive& directive) {
            return places_computing(directive.kind) && directive.result.func == stand_in.instances[0].subject.func;
        };
        if (kind != DirectiveKind::ComputeWith && std::ranges::none_of(trial_.schedule.directives, places_subject))
            kind_ = DirectiveKind::ComputeAt;
    }

    std::vector<Place> run() {
        const auto deadline = std::chrono::steady_clock::now() + longest_search;
        std::map<size_t, std::vector<Place>> by_cost;
        for (const FuncRef host : hosts())
            for (const std::string& loop : loops_of(host)) {
                const std::optional<size_t> cost =
                    std::chrono::steady_clock::now() < deadline ? try_place(host, loop) : std::nullopt;
                const Func& func = pipeline_.funcs[host.func];
                if (cost) by_cost[*cost].push_back({definition_name(func, host.definition()), loop});
            }
        return by_cost.empty() ? std::vector<Place>() : by_cost.begin()->second;
    }

private:
    /// The one that was typed, or else those that read the subject, directly or not, and can be spelled.
    std::vector<FuncRef> hosts() const {
        const auto& [at, subject, first] = stand_in_.instances[0];
        if (first) return first->func < pipeline_.funcs.size() ? std::vector{*first} : std::vector<FuncRef>();
        std::vector<FuncRef> hosts;
        std::set<FuncId> reached{subject.func};
        for (const FuncId id : pipeline_.producers_first()) {
            const Func& func = pipeline_.funcs[id];
            for (const Definition& definition : func.definitions)
                for (const FuncId callee : callees_of(definition))
                    if (reached.contains(callee) || kind_ == DirectiveKind::ComputeWith) reached.insert(id);
            const auto places_it = [&](const Directive& d) { return places_computing(d.kind) && d.result.func == id; };
            const bool has_loops = func.has_updates() || pipeline_.is_output(id) ||
                                   std::ranges::any_of(trial_.schedule.directives, places_it);
            if (id == subject.func || !reached.contains(id) || !has_loops || func.path.find('#') != std::string::npos)
                continue;
            hosts.push_back({id});
            for (size_t update = 0; update + 1 < func.definitions.size(); ++update) hosts.push_back({id, update});
        }
        return hosts;
    }

    /// A func's name stands for all its definitions.
    std::vector<std::string> loops_of(FuncRef host) const {
        std::vector<std::string> loops = loops_in(algorithm_, extended_.get(), host, SIZE_MAX);
        for (size_t update = 0; !host.update && update + 1 < pipeline_.funcs[host.func].definitions.size(); ++update)
            for (const std::string& loop : loops_in(algorithm_, extended_.get(), {host.func, update}, SIZE_MAX))
                if (std::ranges::count(loops, loop) == 0) loops.push_back(loop);
        return loops;
    }

    /// How many other directives must be left out, since the rest may be half-written too. Nothing if this is refused.
    std::optional<size_t> try_place(FuncRef host, const std::string& loop) {
        const std::vector<Directive>& written = algorithm_.program.schedule.directives;
        std::vector<Directive>& directives = trial_.schedule.directives = written;
        const Span own = written[stand_in_.instances[0].at].origin.span;
        for (const auto& [at, subject, first] : stand_in_.instances) {
            directives[at].kind = kind_;
            directives[at].funcs = {first.value_or(host)};
            directives[at].loops = {{loop, own}};
        }
        for (size_t before = SIZE_MAX; std::exchange(before, directives.size()) > directives.size();) {
            Diagnostics refusals;
            // What a stage copies for depends on where things are computed.
            const auto extended = trial_.schedule.new_funcs.empty()
                                      ? extended_
                                      : add_new_funcs(trial_, algorithm_.bounds, stand_in_.target, refusals);
            if (extended && apply_schedule(*extended, directives, stand_in_.target.device, refusals))
                return written.size() - directives.size();
            for (const Diagnostic& refusal : refusals.all()) {
                if (refusal.severity == Severity::Warning) continue;
                if (own.contains(refusal.origin.span)) return std::nullopt;
                std::erase_if(directives, [&](const Directive& directive) {
                    return directive.result == directive.subject && directive.origin.span.contains(refusal.origin.span);
                });
            }
        }
        return std::nullopt;
    }

    const StandIn& stand_in_;
    const Algorithm& algorithm_;
    DirectiveKind kind_;
    Program trial_;
    Diagnostics ignored_;
    std::shared_ptr<const Extended> extended_;
    const Pipeline& pipeline_;
};

} // namespace

std::vector<std::string> loops_at(const Algorithm& algorithm, const Target& target, FuncRef subject, size_t at) {
    Diagnostics ignored;
    return loops_in(algorithm, add_new_funcs(algorithm.program, algorithm.bounds, target, ignored).get(), subject, at);
}

std::vector<std::string> dimensions_at(const Algorithm& algorithm, FuncId subject, size_t at) {
    const std::span<const Directive> earlier = std::span(algorithm.program.schedule.directives).first(at);
    FuncId original = subject;
    for (auto directive = earlier.rbegin(); directive != earlier.rend(); ++directive)
        if (syntax_of(directive->kind).topic == Topic::NewFunc && directive->result.func == original)
            original = directive->subject.func;
    const Func& func = algorithm.pipeline().funcs[original];
    Storage storage = plain_storage(func);
    Diagnostics ignored;
    for (const Directive& directive : earlier)
        if (directive.subject.func == subject && directive.kind == DirectiveKind::SplitStorage)
            apply_storage_directive(directive, func, nullptr, storage, ignored);
    std::vector<std::string> names;
    for (const StorageAxis& axis : storage.axes) names.push_back(axis.name);
    return names;
}

std::vector<Place> legal_places(const StandIn& stand_in, DirectiveKind kind) {
    std::vector<Place> places = PlaceFinder(stand_in, kind).run();
    // An update is named only where the func's own name does not do.
    const std::vector<Place> all = places;
    std::erase_if(places, [&](const Place& place) {
        return std::ranges::any_of(all, [&](const Place& other) {
            return other.loop == place.loop && place.host.starts_with(other.host + ".update(");
        });
    });
    return places;
}

} // namespace hlsc::lsp

#include "lsp/places.hpp"

#include "schedule/schedule.hpp"

#include <algorithm>
#include <chrono>

namespace hlsc::lsp {
namespace {

/// Someone is waiting, and a pipeline may have thousands of loops. The nearest are tried first.
constexpr std::chrono::seconds longest_search{2};

/// Leaves out the directives that are refused, since the rest of a schedule may be half-written too.
std::optional<Schedule> apply_what_is_legal(const Extended& algorithm, std::vector<Directive>& directives, size_t kept,
                                            Device device) {
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        Diagnostics refusals;
        if (std::optional<Schedule> schedule = apply_schedule(algorithm, directives, device, refusals)) return schedule;
        for (const Diagnostic& refusal : refusals.all())
            for (Directive& directive : directives) {
                const Topic topic = syntax_of(directive.kind).topic;
                if (&directive == &directives[kept] || topic == Topic::NewFunc || topic == Topic::Hint ||
                    directive.kind == DirectiveKind::Specialize || !directive.origin.span.contains(refusal.origin.span))
                    continue;
                directive.kind = DirectiveKind::Auto; // only a hint, which has no effect here
                directive.memory.reset();
                has_changed = true;
            }
    }
    return std::nullopt;
}

/// Those that read `func`, directly or not, with the producers first.
std::vector<FuncId> consumers_of(const Schedule& schedule, FuncId func) {
    std::vector<FuncId> consumers;
    std::set<FuncId> reached{func};
    for (const FuncId other : schedule.order)
        for (const Definition& definition : schedule.funcs[other].definitions)
            for (const FuncId callee : callees_of(definition))
                if (reached.contains(callee) && reached.insert(other).second) consumers.push_back(other);
    return consumers;
}

} // namespace

std::vector<std::string> loops_at(const Algorithm& algorithm, const Target& target, FuncRef subject, size_t at) {
    Diagnostics ignored;
    const auto extended = add_new_funcs(algorithm.program, algorithm.bounds, target, ignored);
    const Pipeline& pipeline = extended ? extended->pipeline : algorithm.pipeline();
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
    const Nest first = is_factored && extended ? extended->first_nest(subject.func, subject.definition())
                                               : plain_nest(func, subject.definition(), *pipeline.graph);
    // A directive that is refused hides only itself and those after it.
    for (; !earlier.empty(); earlier.pop_back())
        for (const Nest& nest : apply_loop_directives(func, first, earlier, *algorithm.bounds.variables, ignored))
            if (specialization != nullptr ? nest.specialized && nest.specialized->span == specialization->origin.span
                                          : !nest.specialized)
                return nest.loop_names();
    return first.loop_names();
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

std::vector<Place> legal_places(const Algorithm& algorithm, const Target& target, size_t at, DirectiveKind kind) {
    Diagnostics ignored;
    const auto extended = add_new_funcs(algorithm.program, algorithm.bounds, target, ignored);
    std::vector<Directive> whole = algorithm.program.schedule.directives;
    std::vector<Directive> reduced = whole;
    const std::optional<Schedule> schedule =
        extended ? apply_what_is_legal(*extended, reduced, at, target.device) : std::nullopt;
    if (!schedule) return {};

    const FuncId subject = whole[at].subject.func;
    const std::vector<FuncId> hosts =
        kind == DirectiveKind::ComputeWith ? schedule->order : consumers_of(*schedule, subject);
    const auto deadline = std::chrono::steady_clock::now() + longest_search;
    // What was left out may have been refused only for want of this directive.
    for (std::vector<Directive> trial : {whole, reduced}) {
        std::vector<Place> places;
        const auto try_place = [&](FuncRef host, const std::string& spelling, const std::string& loop) {
            const auto is_known = [&](const Place& place) { return place.func == host.func && place.loop == loop; };
            if (std::ranges::any_of(places, is_known) || std::chrono::steady_clock::now() > deadline) return;
            trial[at].kind = kind;
            trial[at].funcs = {host};
            trial[at].loops = {{loop, trial[at].origin.span}};
            Diagnostics refusals;
            if (apply_schedule(*extended, trial, target.device, refusals))
                places.push_back({host.func, spelling, loop});
        };
        for (const FuncId host : hosts) {
            const Func& func = schedule->funcs[host];
            if (func.path.find('#') != std::string::npos) continue; // no schedule can spell it
            for (const Nest& nest : schedule->of[host].nests)
                for (const std::string& loop : nest.loop_names()) {
                    try_place({host}, func.path, loop);
                    if (nest.definition > 0)
                        try_place({host, nest.definition - 1}, definition_name(func, nest.definition), loop);
                }
        }
        if (!places.empty()) return places;
    }
    return {};
}

} // namespace hlsc::lsp

#include "tools/explain/page/replay.hpp"

#include "tools/explain/page/calls.hpp"
#include "tools/explain/page/recorder.hpp"
#include "tools/shapes.hpp"

namespace hlsc::page {
namespace {

constexpr Allowance whole_page{.numbers = 600'000, .operations = 30'000'000};
/// Only long names or coordinates can take it past this.
constexpr size_t most_replay_bytes = 6 << 20;

/// Why there is nothing to show of the call, or nothing.
std::optional<std::string> objection_to(const Algorithm& algorithm, const Arguments& arguments) {
    const Pipeline& pipeline = algorithm.pipeline();
    bool has_points = false;
    for (size_t i = 0; i < arguments.size(); ++i) {
        if (!within_limits(arguments[i].buffer.region))
            return pipeline.parameters[i].name + " would lie beyond plus or minus 2^30";
        has_points |= pipeline.parameters[i].kind == Parameter::Kind::Output && volume(arguments[i].buffer.region) > 0;
    }
    if (const std::optional<Refusal> refusal = Entry(pipeline, arguments).refusal(algorithm.bounds))
        return refusal->message;
    return has_points ? std::nullopt : std::optional<std::string>("the outputs are empty");
}

/// In a large call, the start of a loop would be lost in its first rows.
bool suits_sampling(const ShownCall& call) {
    constexpr int64_t most_points = 4096;
    return volume(call.arguments.back().buffer.region) <= most_points;
}

/// `calls` get smaller. If the last does not fit then none does, so that is the second to be tried.
std::pair<const ShownCall*, Recording> record_best(const Lowered& traced, std::span<const ShownCall> calls,
                                                   Allowance allowance) {
    const auto attempt = [&](const ShownCall& call, bool samples) {
        return std::pair(&call, record(traced, call.arguments, allowance, samples));
    };
    if (auto usual = attempt(calls.front(), false); usual.second.is_whole) return usual;
    if (calls.size() == 1) return attempt(calls.front(), true);
    auto smallest = attempt(calls.back(), false);
    if (!smallest.second.is_whole) return attempt(*std::find_if(calls.begin(), calls.end() - 1, suits_sampling), true);
    for (const ShownCall& call : calls.subspan(1, calls.size() - 2))
        if (auto larger = attempt(call, false); larger.second.is_whole) return larger;
    return smallest;
}

} // namespace

Json replay_of(const Algorithm& algorithm, const Explanation& explanation, const std::vector<Given>& given,
               size_t shares) {
    const Pipeline& pipeline = algorithm.extended->pipeline;
    std::vector<ShownCall> calls;
    std::string refused;
    for (ShownCall& call : calls_to_show(algorithm, given)) {
        const std::optional<std::string> objection = objection_to(algorithm, call.arguments);
        if (!objection)
            calls.push_back(std::move(call));
        else if (refused.empty())
            refused = fmt::format("With {}, {}. Choose another call with -region and NAME=VALUE.",
                                  describe_call(algorithm.pipeline(), call.arguments), *objection);
    }
    if (calls.empty()) return refused;

    Target target = algorithm.lowered->target;
    target.traces = true;
    Diagnostics diagnostics;
    const std::shared_ptr<const Lowered> traced = lower(*algorithm.extended, algorithm.directives, target, diagnostics);
    if (!traced) return fmt::format("With its accesses traced, {}.", diagnostics.all().back().message);

    try {
        auto [call, recording] =
            record_best(*traced, calls, {whole_page.numbers / shares, whole_page.operations / shares});
        Json replay = std::move(recording.replay);
        replay["call"] = describe_call(algorithm.pipeline(), call->arguments);
        replay["isWhole"] = recording.is_whole;
        replay["isBelowATile"] = call->is_below_a_tile;
        for (Json& loop : replay["loops"]) loop["name"] = explanation.with_short_names(loop["name"]);
        // The graph may have had no room for some of them.
        replay["funcs"] = Json::object();
        const Json& points = replay["points"];
        for (size_t at = 0; at < points.size(); at += 1 + pipeline.funcs[points[at]].rank()) {
            const Func& func = pipeline.funcs[points[at]];
            if (Json& facts = replay["funcs"][points[at].dump()]; facts.is_null())
                facts = {{"name", explanation.with_short_names(func.path)},
                         {"dimensions", func.dimensions},
                         {"isInput", func.is_input()}};
        }
        const bool fits =
            replay.dump(-1, ' ', false, Json::error_handler_t::replace).size() <= most_replay_bytes / shares;
        return fits ? std::move(replay) : Json("The recording is too large for a page.");
    } catch (const std::runtime_error& missing_extern) {
        return fmt::format("The algorithm cannot be run here: {}.", missing_extern.what());
    }
}

} // namespace hlsc::page

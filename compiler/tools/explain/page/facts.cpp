#include "tools/explain/page/facts.hpp"

#include "autoschedule/autoschedule.hpp"
#include "schedule/print.hpp"

#include <fmt/format.h>

namespace hlsc::page {
namespace {

/// Finding a directive in an automatic schedule's text takes printing all those before it.
constexpr size_t most_linked_directives = 1000;
constexpr size_t most_funcs = 500, longest_text = 256 << 10, longest_statement = 8 << 10;

/// A definition's span has only its func's name. This goes on to the `;` after its value, or to the end of its block.
Span whole_statement(const Sources& sources, Span name) {
    if (sources.text(name).find('(') != std::string_view::npos) return name;
    const std::string_view text = std::string_view(sources[name.file].text).substr(0, name.end + longest_statement);
    bool has_value = false;
    int depth = 0;
    for (size_t at = name.end; at < text.size() && depth >= 0; ++at) {
        if (text.substr(at).starts_with("//")) at = std::min(text.find('\n', at), text.size() - 1);
        const char c = text[at];
        depth += c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0;
        has_value |= depth == 0 && c == '=';
        if (depth == 0 && (c == ';' || (c == '}' && !has_value)))
            return {name.file, name.begin, static_cast<uint32_t>(at + 1)};
    }
    return name;
}

class FactFinder {
public:
    FactFinder(const Algorithm& algorithm, const Explanation& explanation, Sources& sources, Room& room)
        : algorithm_(algorithm), lowered_(*algorithm.lowered), pipeline_(lowered_.pipeline), explanation_(explanation),
          sources_(sources), room_(room) {}

    Json run() {
        Json facts{{"name", pipeline_.name},
                   {"heading", room_.clip(explanation_.heading, "a heading")},
                   {"layouts", lowered_.variants.size() + 1},
                   {"reports", Json::array()}};
        facts["funcs"] = funcs();
        facts["nest"] = nest(outline_items(lowered_, algorithm_, explanation_.wording));
        facts["entries"] = entries();
        facts["directives"] = directives();
        facts["listing"] = listing_ ? Json(*listing_) : Json();
        for (const std::string& report : explanation_.reports)
            facts["reports"].push_back(room_.clip(report, "a report"));
        facts["text"] = room_.clip(explanation_.text(), "the explanation as text");
        return facts;
    }

private:
    std::string shortened(std::string words) const { return explanation_.with_short_names(std::move(words)); }

    bool add(Json& list, Json item, const std::string& what) {
        if (!room_.fits(item.dump(-1, ' ', true, Json::error_handler_t::replace).size(), what)) return false;
        list.push_back(std::move(item));
        return true;
    }

    Json place_of(Span span) const {
        const Position from = sources_.position(span), to = sources_.position({span.file, span.end, span.end});
        return {span.file, from.line, from.column, to.line, to.column};
    }

    /// Where it is written, and the calls that led there, as far as those are in the user's files.
    Json places_of(const Origin& origin) const {
        Json places = Json::array();
        if (!sources_[origin.span.file].is_standard) places.push_back(place_of(origin.span));
        for (const Span call : origin.calls)
            if (!sources_[call.file].is_standard) places.push_back(place_of(call));
        return places;
    }

    Json func_facts(FuncId id) const {
        const Func& func = pipeline_.funcs[id];
        const Parameter* parameter = pipeline_.parameter_of(id);
        Json definitions = Json::array();
        std::set<FuncId> callees;
        for (const Definition& definition : func.definitions) {
            definitions.push_back(
                places_of({whole_statement(sources_, definition.origin.span), definition.origin.calls}));
            for (const FuncId callee : callees_of(definition))
                if (callee != id) callees.insert(callee);
        }
        if (func.is_input() && parameter != nullptr) definitions.push_back(places_of({parameter->span}));
        return {{"id", id},
                {"name", shortened(func.path)},
                {"role", parameter == nullptr ? "func"
                         : func.is_input()    ? "input"
                                              : "output"},
                {"dimensions", func.dimensions},
                {"definitions", definitions},
                {"callees", callees}};
    }

    /// If there are too many, those nearest the outputs.
    Json funcs() {
        std::vector<FuncId> order = pipeline_.producers_first();
        if (order.size() > most_funcs) {
            room_.note_cut(fmt::format("{} has {} funcs, and the graph has the last {}.", pipeline_.name, order.size(),
                                       most_funcs));
            order.erase(order.begin(), order.end() - most_funcs);
        }
        Json list = Json::array();
        for (const FuncId id : order)
            if (!add(list, func_facts(id), "funcs")) break;
        return list;
    }

    Json nest(std::span<const OutlineItem> items) {
        Json list = Json::array();
        for (const OutlineItem& item : items) {
            Json line{{"word", item.loop_word}, {"text", shortened(item.text)}};
            if (!item.variable.empty()) line["loop"] = shortened(item.variable);
            if (item.func) line["func"] = *item.func;
            if (item.func && item.definition) line["definition"] = *item.definition;
            if (item.allocates) line["allocates"] = true;
            if (!add(list, std::move(line), "loops")) break;
            list.back()["inside"] = nest(item.inside);
        }
        return list;
    }

    Json entries() {
        Json list = Json::array();
        for (auto& [funcs, heading, rows, storage] :
             func_entries(lowered_, algorithm_, explanation_.kernels, explanation_.wording)) {
            for (Row& row : rows) row.back() = shortened(row.back());
            Json entry{{"funcs", funcs}, {"heading", shortened(heading)}, {"rows", rows}};
            if (storage != nullptr) {
                entry["memory"] = memory_names[static_cast<int>(storage->memory)];
                entry["isInKernel"] = storage->owner != Runner::Host;
            }
            if (!add(list, std::move(entry), "descriptions of funcs")) break;
        }
        return list;
    }

    std::string source_of_first(size_t count) const {
        const auto first = algorithm_.directives.begin();
        return schedule_source(pipeline_, {first, first + static_cast<ptrdiff_t>(count)}, lowered_.target.device,
                               algorithm_.reasons);
    }

    /// A directive ends where the schedule would, if it were the last.
    Span span_in_listing(uint32_t listing, size_t directive) const {
        const std::string text = source_of_first(directive + 1);
        const size_t begin = text.rfind(fmt::format(".{}(", syntax_of(algorithm_.directives[directive].kind).name)) + 1;
        return {listing, static_cast<uint32_t>(begin), static_cast<uint32_t>(text.rfind(';'))};
    }

    Json directives() {
        const std::vector<Directive>& all = algorithm_.directives;
        if (needs_completing(algorithm_.program, lowered_.target)) {
            listing_ = sources_.add({"the automatic schedule of " + pipeline_.name, source_of_first(all.size())});
            if (all.size() > most_linked_directives)
                room_.note_cut(fmt::format("Only the first {} directives of an automatic schedule light up.",
                                           most_linked_directives));
        }
        std::set<std::pair<uint32_t, uint32_t>> written;
        for (const Directive& directive : algorithm_.program.schedule.directives)
            written.emplace(directive.origin.span.file, directive.origin.span.begin);

        Json list = Json::array();
        for (size_t i = 0; i < all.size(); ++i) {
            const Directive& directive = all[i];
            if (directive.scalar) continue;
            const bool is_written = written.contains({directive.origin.span.file, directive.origin.span.begin});
            Json places = is_written ? places_of(directive.origin) : Json::array();
            if (listing_ && i < most_linked_directives) places.push_back(place_of(span_in_listing(*listing_, i)));
            // The loops that `compute_at` and its like name are another func's.
            const bool names_own_loops = directive.funcs.empty() || directive.kind == DirectiveKind::Prefetch;
            const FuncRef owner = names_own_loops ? directive.subject : directive.funcs[0];
            std::vector<std::string> loops;
            for (const LoopName& loop : directive.loops)
                loops.push_back(shortened(pipeline_.funcs[owner.func].path + "." + loop.name));
            const Topic topic = syntax_of(directive.kind).topic;
            if (topic == Topic::Storage) loops.clear(); // those are dimensions
            Json facts{{"func", topic == Topic::NewFunc ? directive.result.func : directive.subject.func},
                       {"loops", loops},
                       {"places", places}};
            if (topic == Topic::Loops && names_own_loops) facts["definition"] = owner.definition();
            if (!add(list, std::move(facts), "directives")) break;
        }
        return list;
    }

    const Algorithm& algorithm_;
    const Lowered& lowered_;
    const Pipeline& pipeline_;
    const Explanation& explanation_;
    Sources& sources_;
    Room& room_;
    std::optional<uint32_t> listing_; ///< the source that holds the automatic schedule
};

} // namespace

bool Room::fits(size_t bytes, const std::string& what) {
    if (bytes > item_bytes_) {
        note_cut(fmt::format("Some {} are left out, for lack of room.", what));
        return false;
    }
    item_bytes_ -= bytes;
    return true;
}

std::string Room::clip(std::string text, const std::string& what) {
    if (const size_t most = std::min(text_bytes_, longest_text); text.size() > most) {
        text.resize(most);
        text.resize(text.rfind('\n') + 1);
        note_cut(fmt::format("The end of {} is left out, for lack of room.", what));
    }
    text_bytes_ -= text.size();
    return text;
}

void Room::note_cut(const std::string& sentence) {
    if (std::ranges::count(cuts_, sentence) == 0) cuts_.push_back(sentence);
}

Json facts_of(const Algorithm& algorithm, const Explanation& explanation, Sources& sources, Room& room) {
    return FactFinder(algorithm, explanation, sources, room).run();
}

} // namespace hlsc::page

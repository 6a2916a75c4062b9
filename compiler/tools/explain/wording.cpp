#include "tools/explain/wording.hpp"

#include "arith/algebra.hpp"
#include "arith/convert.hpp"
#include "ir/print.hpp"

#include <fmt/format.h>

namespace hlsc {
namespace {

/// Written out, a shared graph can be exponentially long.
constexpr int most_printed_nodes = 32;

bool is_short(Expr e, int& nodes) {
    if (e->op != Op::Cast && ++nodes > most_printed_nodes) return false;
    return std::ranges::all_of(e->args, [&](Expr operand) { return is_short(operand, nodes); });
}

std::optional<std::string> short_text(Expr e) {
    int nodes = 0;
    if (!is_short(e, nodes)) return std::nullopt;
    return ExprPrinter([](Expr) { return "data"; }).print(e);
}

std::optional<Region> region_of(const Given& given) {
    return given.data && !given.region ? given.data->region : given.region;
}

std::optional<Region> region_of(std::span<const Expr> estimate) {
    Region region;
    for (const Expr extent : estimate) region.push_back({0, extent->payload});
    return region.empty() ? std::nullopt : std::optional(region);
}

} // namespace

Wording::Wording(const Program& program, const std::vector<Given>& given, const Sources& sources) : sources_(sources) {
    const Pipeline& pipeline = program.pipeline;
    for (size_t i = 0; i < given.size(); ++i) {
        const Parameter& parameter = pipeline.parameters[i];
        const std::span<const Expr> estimate = program.estimate_of(parameter);
        if (parameter.is_buffer() || (!given[i].scalar && estimate.empty())) continue;
        const Value value = given[i].scalar ? *given[i].scalar : Value{estimate[0]->payload};
        values_[parameter.value] = pipeline.graph->make(Op::Const, parameter.type, {}, value.integer);
        sizes_ += fmt::format(" {}={}", parameter.name, to_string(parameter.type, value));
    }
    const bool has_sizes = std::ranges::any_of(given, [](const Given& one) { return one.region || one.data; });
    for (size_t i = 0; i < given.size(); ++i)
        if (const Parameter& parameter = pipeline.parameters[i]; !parameter.dimensions.empty())
            learn_region(parameter, has_sizes ? region_of(given[i]) : region_of(program.estimate_of(parameter)));
    sizes_.erase(0, 1);
}

void Wording::learn_region(const Parameter& parameter, const std::optional<Region>& given) {
    std::vector<std::string> ranges;
    bool is_news = given.has_value();
    for (size_t d = 0; d < parameter.dimensions.size(); ++d) {
        const Dimension& dimension = parameter.dimensions[d];
        std::optional<Extent> range = given ? std::optional((*given)[d]) : std::nullopt;
        if (const auto& usual = dimension.demanded ? dimension.demanded : dimension.default_range; !range && usual) {
            const auto first = as_integer(sized(usual->min)), end = as_integer(sized(usual->end));
            if (first && end) range = Extent{*first, std::max<int64_t>(*end - *first + (usual->inclusive ? 1 : 0), 0)};
            is_news |= range && !dimension.demanded;
        }
        ranges.push_back(range ? fmt::format("{}..{}", range->min, range->end()) : "any");
        Graph& graph = *dimension.min->graph;
        if (!range) {
            by_maxima_[to_index(dimension.extent)] = to_index(dimension.max) - to_index(dimension.min) + 1;
            continue;
        }
        values_[dimension.min] = graph.integer(types::i32, range->min);
        values_[dimension.extent] = graph.integer(types::i32, range->extent);
        values_[dimension.max] = graph.integer(types::i32, range->end() - 1);
    }
    if (is_news) sizes_ += fmt::format(" {}[{}]", parameter.name, fmt::join(ranges, ", "));
}

void Wording::follow(const Block& outline) {
    for_each_stmt(outline, [&](const Stmt& stmt) {
        if (const auto* loop = stmt.as<For>()) former_.insert(loop->former.begin(), loop->former.end());
    });
}

std::string Wording::text(Expr e) const {
    Rewriter current(
        [&](Expr part, Rewriter& self) { return former_.contains(part) ? self(former_.at(part)) : Expr(); });
    e = sized(current(e));
    Rewriter with_maxima(
        [&](Expr part, Rewriter&) { return by_maxima_.contains(part) ? by_maxima_.at(part) : Expr(); });
    const std::optional<std::string> plain = short_text(e), other = short_text(with_maxima(e));
    return other && (!plain || other->size() < plain->size()) ? *other : plain.value_or(long_expression);
}

std::string Wording::range(Expr min, Expr max) const {
    return min == max ? text(min) : text(min) + " ..= " + text(max);
}

std::string Wording::line(const Origin& origin) const {
    const Span span = sources_.user_span(origin);
    const int number = sources_.position(span).line;
    return span.file == 0 ? fmt::format("line {}", number) : fmt::format("{}:{}", sources_[span.file].path, number);
}

std::string table(std::span<const Row> rows, std::string_view alignment, size_t indent) {
    std::vector<size_t> widths(alignment.size());
    for (const Row& row : rows)
        for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    std::string text;
    for (const Row& row : rows) {
        std::string line(indent, ' ');
        for (size_t i = 0; i < row.size(); ++i)
            line += alignment[i] == '<' ? fmt::format("{:<{}}  ", row[i], widths[i])
                                        : fmt::format("{:>{}}  ", row[i], widths[i]);
        text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
    return text;
}

std::string counted(int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace hlsc

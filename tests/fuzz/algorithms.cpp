#include "updates.hpp"

#include <algorithm>
#include <array>
#include <fmt/core.h>

namespace hlsc::fuzz {
namespace {

constexpr Type usual_types[] = {types::u8, types::u16, types::i32, types::u32, types::f32};

constexpr const char* externs = "extern fn cbrtf(v: f32) -> f32;\nextern fn ilogbf(v: f32) -> i32;\n"
                                "extern fn ldexp(v: f64, by: i32) -> f64;\n\n";

Text dimension_list(size_t rank) { return listed({dimension_names, dimension_names + rank}); }

class AlgorithmWriter {
public:
    explicit AlgorithmWriter(Random& random) : random_(random) {
        style_.type = random.one_in(3) ? random.pick(types::all) : random.pick(usual_types);
        style_.rank = random.pick(std::array{1, 1, 2, 2, 2, 2, 3});
        style_.oddness = random.pick(std::array{0, 0, 10, 25, 50});
        style_.is_local = random.one_in(5);
        style_.uses_ranges = !style_.is_local && random.one_in(2);
        update_odds_ = random.pick(std::array{2, 2, 2, 4, 100});
        if (random.one_in(4)) {
            style_.stencil_rank = random.between(0, 1);
            style_.oddness = 0;
        }
        style_.calls_externs = random.one_in(7);
        style_.samples = !style_.is_local && random.one_in(6);
        if (random.one_in(4)) lean_to_products();
        has_near_misses_ = !style_.is_local && !style_.has_products && random.one_in(2);
    }

    AlgorithmSketch write() {
        add_input("a", style_.rank);
        add_requirements();
        if (style_.uses_ranges || random_.one_in(style_.has_products ? 6 : 2)) add_boundary(0);
        if (style_.has_products ? !random_.one_in(4) : random_.one_in(3)) add_input("b", draw_rank());
        for (int64_t left = random_.between(1, style_.has_products ? 2 : 5); left > 0;) {
            const int64_t siblings = left > 1 && random_.one_in(7) ? std::min<int64_t>(random_.between(2, 3), left) : 1;
            left -= siblings;
            const size_t rank = draw_rank();
            for (int64_t i = 0; i < siblings; ++i) add_func(random_.one_in(8) ? draw_rank() : rank, i, left == 0);
            if (left > 0 && siblings == 1 && style_.uses_ranges && random_.one_in(10)) add_boundary(funcs_.size() - 1);
        }
        for (const char* scalar : {"k: i32 in -3..=3 = 1", "n: i32 in 0..=6 = 3", "m: i32 = 5",
                                   "scale: f32 in 0.25..=1.5 = 0.5", "fast: bool = true"})
            inputs_.push_back(removable({scalar, ", "}));
        return {sequence({removable({style_.calls_externs ? externs : ""}), "algorithm fuzzed(", sequence(inputs_),
                          ")\n    -> (", sequence(outputs_), ") {\n", sequence(statements_), "}\n"}),
                funcs_, style_.stencil_rank < 2 && !style_.has_products, style_.has_products};
    }

private:
    /// Plain reads of whole words are what the widest copies take.
    void lean_to_products() {
        style_ = {.type = random_.one_in(4) ? style_.type : random_.pick(std::array{types::f32, types::i32}),
                  .rank = random_.one_in(6) ? size_t{1} : 2,
                  .oddness = random_.one_in(8) ? 10 : 0,
                  .stencil_rank = random_.one_in(4) ? size_t{2} : 0,
                  .has_products = true};
    }

    size_t draw_rank() { return !style_.is_local && random_.one_in(6) ? random_.index(style_.rank + 1) : style_.rank; }
    Type draw_type() { return random_.one_in(style_.has_products ? 8 : 4) ? random_.pick(types::all) : style_.type; }
    std::string next_name() const { return fmt::format("f{}", funcs_.size()); }

    void add_input(const std::string& name, size_t rank) {
        const Type type = draw_type();
        inputs_.push_back(owned_by(name, sequence({name, ": ", to_string(type), "[", dimension_list(rank), "], "})));
        funcs_.push_back({name, rank, {type}});
    }

    /// These keep the calls small. Most compare floats, so that the compiler learns no constant extent from them.
    void add_requirements() {
        constexpr int longest[][3] = {{150}, {48, 24}, {18, 10, 6}};
        for (size_t d = 0; d < style_.rank; ++d) {
            const std::string range = "a." + dimension_names[d];
            const std::string near = style_.is_local ? "" : fmt::format(" && abs(f32({}.min)) < 20.0", range);
            statements_.push_back(
                removable({fmt::format("    require f32({}.extent) < {}.0{}, \"small\";\n", range,
                                       style_.has_products ? 70 : longest[style_.rank - 1][d], near)}));
        }
        if (!style_.has_products && random_.one_in(8))
            statements_.push_back(removable({"    require a.x.extent <= 16, \"known\";\n"}));
    }

    void add_boundary(size_t inner) {
        const FuncSketch wrapped = funcs_[inner];
        if (wrapped.rank == 0 || wrapped.types.size() > 1) return;
        const std::string kind = random_.pick(std::array{"repeat_edge", "repeat_edge", "repeat_image", "mirror_image",
                                                         "mirror_interior", "constant_exterior"});
        std::vector<Text> arguments{wrapped.name};
        if (kind == "constant_exterior")
            arguments.push_back(
                typed(wrapped.types[0], {to_string(wrapped.types[0]), random_.one_in(2) ? "(7)" : "(0)"}));
        for (size_t d = 0; d < wrapped.rank && inner > 0; ++d) arguments.emplace_back("a." + dimension_names[d]);
        const std::string name = next_name();
        statements_.push_back(
            owned_by(name, sequence({"    let ", name, " = ", kind, "(", listed(arguments), ");\n"})));
        DefinitionSketch definition = pure_definition(wrapped.rank);
        definition.reads[inner] = kind == "repeat_edge" || kind == "constant_exterior" ? 1 : 200;
        funcs_.push_back({name, wrapped.rank, wrapped.types, {definition}});
    }

    /// It does not call the `elders`, the funcs just before it.
    void add_func(size_t rank, size_t elders, bool is_last) {
        FuncSketch func{next_name(), rank, {draw_type()}, {pure_definition(rank)}};
        func.is_output = is_last || random_.one_in(8);
        func.is_sibling = elders > 0;
        if (!func.is_output && random_.one_in(6)) func.types.push_back(draw_type());
        const bool is_product = style_.has_products && !had_product_ && (is_last || !random_.one_in(3));
        had_product_ |= is_product;
        const bool is_reduction = style_.has_products ? is_product : random_.one_in(2 * update_odds_);
        const bool has_updates = is_reduction || (!style_.has_products && random_.one_in(update_odds_));
        const bool is_approx =
            has_updates && func.types.size() == 1 && random_.one_in(func.types[0].is_float() ? 2 : 12);
        if (is_approx && !func.types[0].is_float())
            func.types = {random_.pick(std::array{types::f32, types::f64, types::f16})};

        FuncWriter writer{func, std::span(funcs_).first(funcs_.size() - elders), is_approx, style_, random_};
        Text statement =
            sequence({"    ", removable({is_approx ? "approx " : ""}), "func ", func.name, "(", dimension_list(rank),
                      ") = ", is_reduction ? writer.reduction_body() : writer.plain_body(), ";\n"});
        if (has_updates && !is_reduction) statement.parts.push_back(writer.update());
        if (has_updates && !is_product && random_.one_in(2 * update_odds_)) statement.parts.push_back(writer.update());
        if (has_near_misses_ && is_last && !is_approx && rank > 0) statement.parts.push_back(writer.near_miss());
        statements_.push_back(owned_by(func.name, statement));
        if (func.is_output) declare_output(func, is_last);
        funcs_.push_back(func);
    }

    void declare_output(FuncSketch& func, bool is_last) {
        const bool is_fixed = func.rank > 1 && !style_.is_local && random_.one_in(6);
        // Updates and consumers may need it beyond its buffer.
        if (is_fixed && is_last && func.definitions.size() == 1) func.definitions[0].loops.back().extent = 3;
        outputs_.push_back(
            owned_by(func.name, removable({func.name, ": ", to_string(func.types[0]), "[", dimension_list(func.rank),
                                           removable({is_fixed ? ": 3" : ""}), "], "})));
    }

    Random& random_;
    Style style_;
    int64_t update_odds_;
    bool has_near_misses_ = false, had_product_ = false;
    std::vector<FuncSketch> funcs_;
    std::vector<Text> inputs_, outputs_, statements_;
};

} // namespace

AlgorithmSketch random_algorithm(Random& random) { return AlgorithmWriter(random).write(); }

} // namespace hlsc::fuzz

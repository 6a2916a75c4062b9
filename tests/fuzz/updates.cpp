#include "updates.hpp"

#include <algorithm>
#include <array>

namespace hlsc::fuzz {
namespace {

/// Whether a sum over these loops, of terms from -1 to 2, stays among the numbers that `type` has every half of.
bool sums_exactly(Type type, const DefinitionSketch& update) {
    int64_t steps = 1;
    for (const LoopSketch& loop : update.loops) steps *= loop.is_over ? loop.extent.value_or(1000) : 1;
    return type.bits > 16 || steps <= (type == types::f16 ? 240 : 30);
}

void set_algebra(DefinitionSketch& update, Algebra algebra) {
    update.algebra = algebra;
    for (LoopSketch& loop : update.loops)
        if (loop.freedom == Freedom::InOrder && algebra == Algebra::Commutes) loop.freedom = Freedom::AnyOrder;
}

/// How an update treats one dimension of its func.
enum class Role : uint8_t { Own, Swept, Scanned, Scattered, Fixed };

class UpdateWriter {
public:
    explicit UpdateWriter(const FuncWriter& of)
        : func_(of.func), is_approx_(of.is_approx), is_reduction_(is_approx_ || !of.random.one_in(3)),
          roles_(draw_roles(of.style, of.random)), random_(of.random),
          expressions_(of.callable, variables(), of.style, definition_, of.random) {}

    Text write() {
        if (random_.one_in(has(Role::Scanned) || has(Role::Swept) ? 5 : 1) && !random_.one_in(4)) {
            expressions_.add_offset(add_loop("u", 0, Freedom::InOrder, true));
            if (random_.one_in(3)) expressions_.add_offset(add_loop("v", 0, Freedom::InOrder, true));
        }
        for (size_t d = 0; d < func_.rank; ++d) add_dimension(d);
        Text statement = sequence({"    ", func_.name, "(", listed(written_), ")", assignment()});
        if (!over_.empty()) statement.parts.push_back(sequence({" over ", listed(over_)}));
        if (!over_.empty() && random_.one_in(3))
            statement.parts.push_back(removable({" where ", expressions_.condition(1)}));
        for (size_t d = 0; d < func_.rank; ++d)
            if (roles_[d] == Role::Own) definition_.loops.push_back({dimension_names[d]});
        return removable({statement, ";\n"});
    }

    const DefinitionSketch& definition() const { return definition_; }

private:
    std::vector<Role> draw_roles(const Style& style, Random& random) const {
        constexpr Role others[] = {Role::Swept,     Role::Scanned,   Role::Scanned,
                                   Role::Scattered, Role::Scattered, Role::Fixed};
        std::vector<Role> roles;
        for (size_t d = 0; d < func_.rank; ++d)
            roles.push_back(style.is_local || !random.one_in(d == 2 ? 6 : 2) ? Role::Own : random.pick(others));
        if (is_reduction_) std::ranges::replace(roles, Role::Scanned, Role::Scattered);
        return roles;
    }

    bool has(Role role) const { return std::ranges::find(roles_, role) != roles_.end(); }

    std::vector<std::string> variables() const {
        std::vector<std::string> names = func_.dimensions();
        for (size_t d = 0; d < names.size(); ++d)
            if (roles_[d] != Role::Own) names[d] = roles_[d] == Role::Fixed ? "k" : "r" + names[d];
        return names;
    }

    std::string add_loop(const std::string& name, size_t dimension, Freedom freedom, bool is_window) {
        const Range range = expressions_.range(dimension, is_window);
        over_.push_back(sequence({name, " in ", range.text}));
        definition_.loops.push_back({name, freedom, range.extent, true});
        definition_.steps *= range.usual_extent;
        return name;
    }

    void add_dimension(size_t d) {
        const std::string name = variables()[d];
        Text written = name;
        if (roles_[d] == Role::Fixed)
            written = random_.pick(std::array{"0", "2", "k"});
        else if (roles_[d] != Role::Own)
            add_loop(name, d, roles_[d] == Role::Swept ? Freedom::Independent : Freedom::InOrder, false);
        if (roles_[d] == Role::Swept) written = sequence({random_.pick(std::array{"", "", "2 * ", "3 - "}), name});
        if (roles_[d] == Role::Scattered)
            written =
                replaceable("", name, {random_.one_in(2) ? expressions_.lookup(0) : expressions_.coordinate(d, 1)});
        written_.push_back(written);
        read_.push_back(roles_[d] == Role::Scanned
                            ? sequence({name, random_.pick(std::array{" - 1", " - 1", " + 1", " - 2", " / 2", " + k"})})
                            : written);
    }

    Text assignment() {
        if (is_reduction_) return reduction();
        const bool overwrites = !has(Role::Scanned) && random_.one_in(3);
        std::vector<Text> values;
        for (const Type element : func_.types) {
            const Text fresh = expressions_.body(element);
            values.push_back(overwrites ? fresh : expressions_.mix(element, old_value(element), fresh));
        }
        return sequence({" = ", tuple_or_value(values)});
    }

    Text reduction() {
        Algebra algebra = Algebra::Commutes;
        std::vector<Text> values;
        for (const Type type : func_.types) {
            const std::string operation = draw_operation(type);
            const bool is_call = operation.starts_with('m');
            if (type.is_float() && !is_approx_)
                algebra = std::min(algebra, is_call ? Algebra::Associates : Algebra::None);
            set_algebra(definition_, values.size() + 1 == func_.types.size() ? algebra : Algebra::None);

            Text fresh = is_approx_ ? expressions_.small_whole(type, operation == "*") : expressions_.body(type);
            if (is_approx_ && is_call) fresh.parts.emplace_back(" + 0.5");
            if (func_.types.size() == 1 && operation.find_first_of("+-*") == 0)
                return sequence({" ", operation, "= ", fresh});
            Text old = sequence({func_.name, "(", listed(written_), ")"});
            if (func_.types.size() > 1) old.parts.push_back(sequence({"[", std::ssize(values), "]"}));
            values.push_back(is_call ? sequence({operation, "(", fresh, ", ", old, ")"})
                                     : sequence({old, " ", operation, " ", fresh}));
        }
        return sequence({" = ", tuple_or_value(values)});
    }

    std::string draw_operation(Type type) {
        constexpr const char* operations[] = {"*", "min", "max", "+", "+", "+", "-", "&", "|", "^"};
        if (type.is_bool()) return random_.pick(std::array{"&&", "||"});
        return operations[random_.index(!type.is_float()                                 ? 10
                                        : is_approx_ && !sums_exactly(type, definition_) ? 3
                                                                                         : 7)];
    }

    /// One element of a tuple may take another's old value.
    Text old_value(Type type) {
        const Text call = sequence({func_.name, "(", listed(read_), ")"});
        if (func_.types.size() == 1) return typed(type, {call});
        return typed(type, {to_string(type), "(", call, "[", random_.between(0, 1), "])"});
    }

    const FuncSketch& func_;
    bool is_approx_, is_reduction_;
    std::vector<Role> roles_;
    Random& random_;
    DefinitionSketch definition_;
    ExpressionWriter expressions_;
    std::vector<Text> over_, written_, read_;
};

} // namespace

Text tuple_or_value(const std::vector<Text>& values) {
    return values.size() == 1 ? values[0] : sequence({"(", listed(values), ")"});
}

DefinitionSketch pure_definition(size_t rank) {
    DefinitionSketch definition;
    for (size_t d = 0; d < rank; ++d) definition.loops.push_back({dimension_names[d]});
    return definition;
}

Text FuncWriter::plain_body() {
    ExpressionWriter expressions(callable, func.dimensions(), style, func.definitions[0], random);
    // It is never zero, so no zero's sign can depend on the order of a sum.
    if (is_approx) return sequence({expressions.small_whole(func.types[0], false), " + 0.5"});
    std::vector<Text> values;
    for (const Type type : func.types) values.push_back(expressions.body(type));
    return tuple_or_value(values);
}

Text FuncWriter::reduction_body() {
    const Type type = func.types.back();
    const bool finds_place = func.types.size() > 1 && !type.is_bool();
    DefinitionSketch& update = func.definitions.emplace_back(pure_definition(func.rank));
    ExpressionWriter expressions(callable, func.dimensions(), style, update, random);
    std::vector<Text> over;
    for (const char* name : {"u", "v"}) {
        const bool is_window = style.is_local || !over.empty() || (func.rank >= style.rank && !random.one_in(4));
        const bool contracts = style.has_products && over.empty();
        const Range range =
            contracts ? expressions.long_range() : expressions.range(std::min(func.rank, style.rank - 1), is_window);
        if (contracts)
            expressions.contract_over(name);
        else
            expressions.add_offset(name);
        update.loops.insert(update.loops.begin() + std::ssize(over), {name, Freedom::InOrder, range.extent, true});
        update.steps *= range.usual_extent;
        over.push_back(sequence({name, " in ", range.text}));
        if (!random.one_in(contracts ? 8 : 3)) break;
    }
    func.types.assign(finds_place ? over.size() : 0, types::i32);
    func.types.push_back(type);

    std::string name = finds_place      ? random.pick(std::array{"argmin", "argmax"})
                       : type.is_bool() ? random.pick(std::array{"any", "all"})
                                        : random.pick(std::array{"sum", "sum", "product", "minimum", "maximum"});
    if (is_approx && name == "sum" && !sums_exactly(type, update)) name = "maximum";
    const bool rounds = type.is_float() && !is_approx;
    set_algebra(update, rounds && (name == "sum" || name == "product") ? Algebra::None
                        : rounds || finds_place                        ? Algebra::Associates
                                                                       : Algebra::Commutes);
    return sequence({name, "(", is_approx ? expressions.small_whole(type, name == "product") : expressions.body(type),
                     " over ", listed(over), random.one_in(4) ? removable({" where ", expressions.condition(1)}) : "",
                     ")"});
}

Text FuncWriter::update() {
    UpdateWriter writer(*this);
    const Text statement = writer.write();
    func.definitions.push_back(writer.definition());
    return statement;
}

} // namespace hlsc::fuzz

// `extern fn`: what a declaration may say, and calls of one.
#include "elaborate/evaluator.hpp"

#include <algorithm>

namespace hlsc::elaboration {
namespace {

Type to_c_type(Context& cx, const Operand& written) {
    const Type type = to_type_name(cx, written);
    if (type.is_float() && type.bits == 16)
        fail(cx.error("extern-signature", written.span, "C compilers do not agree on how to pass {}", describe(type))
                 .fix("use f32, or pass its bits as a u16 with `reinterpret`"));
    return type;
}

} // namespace

Prototype Evaluator::prototype_of(const Foreign& foreign) {
    const ast::Extern& declaration = *foreign.declaration;
    cx_.spend(declaration.name.span, 0);
    cx_.check_limit(declaration.parameters.size(), limit::extern_parameters, "parameters of an `extern fn`");
    Prototype prototype{std::string(declaration.name.text), declaration.name.span};
    for (const ast::Parameter* parameter : declaration.parameters) {
        if (parameter->type == nullptr || parameter->default_value != nullptr)
            fail(cx_.error("extern-signature", parameter->name.span,
                           "a parameter of an `extern fn` has a type and nothing else, as in C")
                     .fix(fmt::format("write `{}: f32`, or another scalar type", parameter->name.text)));
        prototype.parameters.push_back(to_c_type(cx_, evaluate(*parameter->type, *foreign.scope)));
    }
    prototype.result = to_c_type(cx_, evaluate(*declaration.result, *foreign.scope));
    return prototype;
}

Expr Evaluator::call_extern(const Foreign& foreign, Operands arguments) {
    const Prototype prototype = prototype_of(foreign);
    std::vector<Prototype>& called = cx_.pipeline.externs;
    cx_.charge(cost::of_passing(called.size() + prototype.name.size()));
    if (std::ranges::find(called, prototype.span, &Prototype::span) == called.end()) called.push_back(prototype);
    std::vector<Expr> operands;
    for (size_t i = 0; i < arguments.size(); ++i)
        operands.push_back(to_type(cx_, arguments[i], prototype.parameters[i]));
    const Expr call = cx_.graph().extern_call(prototype.name, prototype.result, operands);
    cx_.check_limit(call->depth, limit::expression_depth, "nested operations");
    return call;
}

} // namespace hlsc::elaboration

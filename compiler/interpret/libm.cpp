#include "interpret/libm.hpp"

#include "ir/print.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace hlsc {
namespace {

template <class T>
constexpr Type type_of{std::is_floating_point_v<T> ? Type::Kind::Float : Type::Kind::Int, 8 * sizeof(T)};

/// Every NaN is passed as the positive quiet one, as generated code passes it.
template <class T>
T to_c(Value value) {
    if constexpr (std::is_floating_point_v<T>)
        return std::isnan(value.real()) ? std::numeric_limits<T>::quiet_NaN() : static_cast<T>(value.real());
    else
        return static_cast<T>(value.integer);
}

template <class T>
Value from_c(T value) {
    if constexpr (std::is_floating_point_v<T>)
        return nearest(type_of<T>, value);
    else
        return {value};
}

template <class Result, class... Parameters>
LibmFunction describe(const char* name, Result (*function)(Parameters...) noexcept) {
    const auto call = [function](std::span<const Value> arguments) {
        return [&]<size_t... i>(std::index_sequence<i...>) {
            return from_c(function(to_c<Parameters>(arguments[i])...));
        }(std::index_sequence_for<Parameters...>());
    };
    return {{name, {}, {type_of<Parameters>...}, type_of<Result>}, call};
}

} // namespace

std::span<const LibmFunction> libm_functions() {
#define BOTH(name) describe(#name, ::name), describe(#name "f", ::name##f)
    // clang-format off
    static const LibmFunction table[] = {
        BOTH(sin), BOTH(cos), BOTH(tan), BOTH(asin), BOTH(acos), BOTH(atan), BOTH(atan2),
        BOTH(sinh), BOTH(cosh), BOTH(tanh), BOTH(asinh), BOTH(acosh), BOTH(atanh),
        BOTH(exp), BOTH(exp2), BOTH(exp10), BOTH(expm1), BOTH(log), BOTH(log2), BOTH(log10), BOTH(log1p),
        BOTH(pow), BOTH(sqrt), BOTH(cbrt), BOTH(hypot), BOTH(fma),
        BOTH(erf), BOTH(erfc), BOTH(tgamma), BOTH(lgamma), BOTH(j0), BOTH(j1), BOTH(jn), BOTH(y0), BOTH(y1), BOTH(yn),
        BOTH(floor), BOTH(ceil), BOTH(trunc), BOTH(round), BOTH(roundeven), BOTH(rint), BOTH(nearbyint),
        BOTH(lround), BOTH(llround), BOTH(lrint), BOTH(llrint), BOTH(fmod), BOTH(remainder),
        BOTH(fabs), BOTH(copysign), BOTH(fdim), BOTH(fmin), BOTH(fmax), BOTH(fminmag), BOTH(fmaxmag),
        BOTH(ldexp), BOTH(scalbn), BOTH(scalbln), BOTH(logb), BOTH(ilogb), BOTH(llogb), BOTH(significand),
        BOTH(nextafter), BOTH(nextup), BOTH(nextdown),
    };
    // clang-format on
#undef BOTH
    return table;
}

const LibmFunction* find_in_libm(std::string_view name) {
    const std::span<const LibmFunction> all = libm_functions();
    const auto found = std::ranges::find_if(all, [&](const LibmFunction& f) { return f.prototype.name == name; });
    return found == all.end() ? nullptr : &*found;
}

const LibmFunction& libm_function_for(Expr call) {
    Prototype wanted{call->graph->name(call), {}, {}, call->type};
    for (const Expr argument : call->args) wanted.parameters.push_back(argument->type);
    const LibmFunction* found = find_in_libm(wanted.name);
    if (found == nullptr || !found->prototype.has_types_of(wanted))
        throw std::runtime_error("libm has no " + to_string(wanted));
    return *found;
}

} // namespace hlsc

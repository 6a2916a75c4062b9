// The functions that cannot be written in hls. The rest of the standard library is in stdlib/.
#pragma once

#include "elaborate/value.hpp"

namespace hlsc::elaboration {

class Context;

struct Builtin {
    static constexpr size_t any_number = SIZE_MAX;

    std::string_view name; ///< one that starts with an underscore is for the standard library alone
    size_t fewest_arguments;
    size_t most_arguments;
    /// `call` has the built-in's name and the span of the whole call.
    Value (*expand)(Context& cx, Operands arguments, const ast::Name& call);
    std::string_view usage, help; ///< for editors
};

std::span<const Builtin> builtins();
const Builtin* find_builtin(std::string_view name);

} // namespace hlsc::elaboration

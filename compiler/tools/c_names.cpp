#include "tools/c_names.hpp"

#include "interpret/libm.hpp"
#include "ir/print.hpp"

#include <algorithm>
#include <dlfcn.h>
#include <fmt/core.h>
#include <gnu/lib-names.h>
#include <map>

namespace hlsc {
namespace {

constexpr std::string_view keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield"
    " compl concept const const_cast consteval constexpr constinit continue decltype default delete do double"
    " dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace"
    " new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast struct switch template this thread_local"
    " throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void volatile while xor"
    " xor_eq ";

/// Defined by compilers, or by standard headers that an application may well include first.
constexpr std::string_view macros = " EOF I NAN INFINITY NULL complex errno i386 imaginary linux noreturn offsetof"
                                    " stderr stdin stdout unix ";

bool is_listed(std::string_view list, const std::string& name) {
    return list.find(" " + name + " ") != std::string_view::npos;
}

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

/// Why C or C++ code cannot use `name` for something of its own, or null.
const char* objection(const std::string& name) {
    if (is_listed(keywords, name)) return "a keyword of C or C++";
    const bool is_limit = is_upper(name[0]) && (name.ends_with("_MIN") || name.ends_with("_MAX"));
    if (is_listed(macros, name) || is_limit) return "a macro in C";
    if (name.starts_with("__") || (name[0] == '_' && is_upper(name[1]))) return "reserved in C";
    if (name.starts_with("hls_") || name.starts_with("HLS_")) return "reserved for the runtime";
    const bool is_type = name.ends_with("_t") && (name.find("int") <= 1 || name.find("char") <= 1 ||
                                                  is_listed(" size_t ptrdiff_t max_align_t halide_buffer_t ", name));
    return is_type ? "a type in C" : nullptr;
}

/// libm depends on libc, so its handle reaches both.
bool is_in_c_library(const std::string& name) {
    void* library = dlopen(LIBM_SO, RTLD_LAZY);
    if (library == nullptr) return false;
    const bool found = dlsym(library, name.c_str()) != nullptr;
    dlclose(library);
    return found;
}

void check_extern(const Prototype& declared, Compilation& compilation) {
    const std::string& name = declared.name;
    const auto refuse = [&](std::string_view code, const std::string& problem) -> Diagnostic& {
        return compilation.diagnostics.error(code, {declared.span}, fmt::format("'{}' {}", name, problem));
    };
    if (const char* reason = name == "main" ? "taken in C or C++" : objection(name))
        refuse("extern-name", fmt::format("cannot name a C function: it is {}", reason));
    for (const Algorithm& algorithm : compilation.algorithms)
        for (const char* suffix : {"", "_with", "_bounds", "_metadata"})
            if (name == algorithm.pipeline().name + suffix)
                refuse("extern-name", "is an entry point of the algorithm '" + algorithm.pipeline().name + "'")
                    .note(algorithm.pipeline().span, "that algorithm is here")
                    .fix("rename one of the two");
    const LibmFunction* known = find_in_libm(name);
    if (known == nullptr || known->prototype.has_types_of(declared)) return;
    const LibmFunction* single = find_in_libm(name + "f");
    const Prototype& meant =
        (single != nullptr && single->prototype.has_types_of(declared) ? single : known)->prototype;
    refuse("extern-types", "has other types in libm").fix(fmt::format("write `{};`", to_string(meant)));
}

} // namespace

void check_externs(Compilation& compilation) {
    std::map<std::string, const Prototype*> firsts;
    for (const Algorithm& algorithm : compilation.algorithms)
        for (const Prototype& declared : algorithm.pipeline().externs) {
            const auto [first, is_new] = firsts.try_emplace(declared.name, &declared);
            if (is_new)
                check_extern(declared, compilation);
            else if (!declared.has_types_of(*first->second))
                compilation.diagnostics
                    .error("extern-types", {declared.span},
                           fmt::format("'{}' is one C function, but is declared with two sets of types", declared.name))
                    .note(first->second->span, "the other declaration is here");
        }
}

void check_externs_are_in_libm(Compilation& compilation) {
    std::vector<std::string> names;
    for (const LibmFunction& function : libm_functions()) names.push_back(function.prototype.name);
    for (const Algorithm& algorithm : compilation.algorithms)
        for (const Prototype& declared : algorithm.pipeline().externs) {
            if (find_in_libm(declared.name) != nullptr) continue;
            const std::string meant = closest_spelling(declared.name, names);
            compilation.diagnostics
                .error(
                    "extern-missing", {declared.span},
                    fmt::format("hlsc can call only libm's functions of scalars, and '{}' is not one", declared.name))
                .fix(meant.empty() ? "compile the file, and link the object with the function's definition"
                                   : fmt::format("did you mean `{}`?", meant));
        }
}

void check_entry_names(Compilation& compilation) {
    for (const Algorithm& algorithm : compilation.algorithms) {
        const std::string& name = algorithm.pipeline().name;
        const Origin origin{algorithm.pipeline().span};
        const char* reason = is_listed(" main std hls ", name) ? "taken in C or C++" : objection(name);
        if (reason != nullptr)
            compilation.diagnostics
                .error("entry-name", origin, fmt::format("'{}' cannot name a C function: it is {}", name, reason))
                .fix(fmt::format("rename the algorithm, such as to 'my_{}'", name));
        else if (is_in_c_library(name))
            compilation.diagnostics
                .warning(
                    "entry-name-in-libc", origin,
                    fmt::format("the C library also defines '{}', and a program that links this one would lose that",
                                name))
                .fix(fmt::format("rename the algorithm, such as to 'my_{}'", name));

        for (const Algorithm& other : compilation.algorithms)
            for (const char* suffix : {"_with", "_bounds", "_metadata"})
                if (name == other.pipeline().name + suffix)
                    compilation.diagnostics
                        .error("entry-name-clash", origin,
                               fmt::format("'{}' is already an entry point of the algorithm '{}'", name,
                                           other.pipeline().name))
                        .note(other.pipeline().span, "that algorithm is here")
                        .fix("rename one of the two");
    }
}

std::vector<std::string> c_parameter_names(const Pipeline& pipeline) {
    std::vector<std::string> names;
    for (const Parameter& parameter : pipeline.parameters) names.push_back(parameter.name);
    for (std::string& name : names) {
        if (objection(name) == nullptr && name != "context") continue;
        std::string other = "arg_" + name;
        while (objection(other) != nullptr || std::ranges::count(names, other) > 0) other += '_';
        name = other;
    }
    return names;
}

} // namespace hlsc

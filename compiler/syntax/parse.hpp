// From text to a syntax tree.
#pragma once

#include "support/diagnostics.hpp"
#include "syntax/ast.hpp"

#include <memory>

namespace hlsc {

inline constexpr size_t largest_source = size_t{4} << 20;
inline constexpr size_t most_tokens = 2'500'000; ///< in all the files of one compile
inline constexpr size_t longest_token = 1024;

/// Parses one file, going on after each error. The tree points into `sources`.
/// `earlier_tokens` counts those of the files before it.
std::unique_ptr<ast::File> parse(uint32_t file, const Sources& sources, Diagnostics& diagnostics,
                                 size_t earlier_tokens = 0);

/// The reserved words, without the names of types.
std::vector<std::string> keywords();

} // namespace hlsc

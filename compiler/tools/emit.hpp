// `hlsc FILE.hls`: the files that compiling writes.
#pragma once

#include "tools/compile.hpp"

#include <set>

namespace hlsc {

enum class Product : uint8_t { Object, Header, Shared, Assembly, Llvm, Ptx, Loops, Schedule, Dependencies };

/// An `-emit` list. Throws UsageError.
std::set<Product> parse_products(const std::vector<std::string>& names);

struct EmitRequest {
    std::set<Product> products;
    std::string folder;         ///< made if need be; empty for the current one
    std::string library_folder; ///< where libhlsrt.so is, for linking a shared library
};

/// Writes every product, named after the main source file, or none of them. The object also holds the forms for
/// better machines, from the `others`.
void emit(const Compilation& compilation, const std::deque<Compilation>& others, const EmitRequest& request);

} // namespace hlsc

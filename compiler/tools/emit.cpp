#include "tools/emit.hpp"

#include "codegen/codegen.hpp"
#include "schedule/print.hpp"
#include "tools/arguments.hpp"
#include "tools/errors.hpp"
#include "tools/header.hpp"

#include <algorithm>
#include <cstring>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace hlsc {
namespace {

struct ProductName {
    std::string_view name, extension;
};

/// In the order of Product.
constexpr ProductName product_names[] = {
    {"obj", ".o"},   {"header", ".h"}, {"shared", ".so"},   {"asm", ".s"},
    {"llvm", ".ll"}, {"ptx", ".ptx"},  {"loops", ".loops"}, {"schedule", ".schedule.hls"},
    {"deps", ".d"},
};

std::string path_of(Product product, const Compilation& compilation, const EmitRequest& request) {
    const std::string_view extension = product_names[static_cast<size_t>(product)].extension;
    return join_path(request.folder, stem_of(compilation.sources[0].path).append(extension));
}

/// A path as one word of a Makefile rule.
std::string make_word(const std::string& path) {
    if (path.find_first_of("\n\r\t") != std::string::npos) fail("a dependency file cannot name '{}'", path);
    std::string word;
    for (const char c : path) {
        if (c == ' ' || c == '#' || c == ':') word += '\\';
        if (c == '$') word += '$';
        word += c;
    }
    return word;
}

/// Each import also gets an empty rule, so that deleting one does not stop Make.
std::string dependencies(const Compilation& compilation, const EmitRequest& request) {
    std::string targets;
    for (const Product product : request.products)
        if (product != Product::Dependencies) targets += make_word(path_of(product, compilation, request)) + " ";
    if (targets.empty()) targets = make_word(path_of(Product::Object, compilation, request)) + " ";
    targets.back() = ':';

    std::string imports;
    for (uint32_t file = 0; file < compilation.sources.size(); ++file) {
        const SourceFile& source = compilation.sources[file];
        if (source.is_standard || !file_exists(source.path)) continue; // the text of a -D is a source too
        targets += " " + make_word(source.path);
        if (file > 0) imports += make_word(source.path) + ":\n";
    }
    return targets + "\n" + imports;
}

/// Has the system's C compiler link `object` into the file at `output`.
void link_shared(const std::string& object, const std::string& output, const std::string& library_folder) {
    OutputFiles scratch;
    std::vector<std::string> words{
        "cc",           "-shared",      "-o",       output,   scratch.add(output + ".o", object),
        "-L",           library_folder, "-Xlinker", "-rpath", "-Xlinker",
        library_folder, "-lhlsrt",      "-lm"};
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);

    pid_t child = 0;
    if (const int error = posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ))
        fail("-emit shared needs the C compiler 'cc' to link: {}", std::strerror(error));
    int status = 0;
    if (waitpid(child, &status, 0) != child || status != 0) fail("cc could not link the shared library");
}

std::string contents_of(Product product, const Compilation& compilation, const EmitRequest& request, const Code& code) {
    const auto for_each_algorithm = [&](const auto& print) {
        std::string text;
        for (const Algorithm& algorithm : compilation.algorithms) text += (text.empty() ? "" : "\n") + print(algorithm);
        return text;
    };
    switch (product) {
    case Product::Object: return code.object;
    case Product::Header: return c_header(compilation);
    case Product::Shared: return {}; // the linker fills it
    case Product::Assembly: return code.assembly;
    case Product::Llvm: return code.llvm;
    case Product::Ptx: return code.ptx;
    case Product::Loops: return for_each_algorithm([](const Algorithm& a) { return to_string(*a.lowered); });
    case Product::Schedule:
        return for_each_algorithm([&](const Algorithm& a) {
            const std::string note =
                a.refusal.empty() ? ""
                                  : fmt::format("// This is a plain schedule, since in a better one {}.\n", a.refusal);
            return note + schedule_source(a.extended->pipeline, a.directives, compilation.target.device, a.reasons);
        });
    case Product::Dependencies: return dependencies(compilation, request);
    }
    return {};
}

} // namespace

std::set<Product> parse_products(const std::vector<std::string>& names) {
    std::vector<std::string> known;
    for (const ProductName& product : product_names) known.emplace_back(product.name);
    std::set<Product> products;
    for (const std::string& name : names) {
        const auto found = std::ranges::find(known, name);
        if (found == known.end()) fail_usage("-emit has no kind '{}'{}", name, suggestion(name, known));
        products.insert(static_cast<Product>(found - known.begin()));
    }
    return products;
}

void emit(const Compilation& compilation, const std::deque<Compilation>& others, const EmitRequest& request) {
    const auto wants = [&](Product product) { return request.products.contains(product); };
    if (wants(Product::Shared) && !links_here(compilation.target))
        fail("-emit shared cannot link code for {} on this machine; use -emit obj, and link it with a cross compiler",
             compilation.target.processor);
    const CodeRequest forms{wants(Product::Object) || wants(Product::Shared), wants(Product::Assembly),
                            wants(Product::Llvm)};
    Code code;
    if (forms.object || forms.assembly || forms.llvm || wants(Product::Ptx)) {
        std::vector<const Lowered*> pipelines;
        for (size_t i = 0; i < compilation.algorithms.size(); ++i) {
            pipelines.push_back(compilation.algorithms[i].lowered.get());
            for (const Compilation& other : others) pipelines.push_back(other.algorithms[i].lowered.get());
        }
        code = generate_code(pipelines, compilation.sources, compilation.target, forms);
    }

    if (!request.folder.empty()) make_folder(request.folder);
    OutputFiles files;
    for (const Product product : request.products) {
        const std::string path = path_of(product, compilation, request);
        for (uint32_t file = 0; file < compilation.sources.size(); ++file)
            if (same_file(path, compilation.sources[file].path))
                fail("cannot write '{}': it is a source of this program", path);
        const std::string staged = files.add(path, contents_of(product, compilation, request, code));
        if (product == Product::Shared) link_shared(code.object, staged, request.library_folder);
    }
    files.commit();
}

} // namespace hlsc

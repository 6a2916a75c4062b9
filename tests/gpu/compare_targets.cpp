// compare_targets small|all FOLDER
//
// Runs one algorithm's cuda*.so and cpu.so, as compile.sh leaves them, on the same seeded data, and compares the bits:
// or, for an algorithm with `approx`, the values.
#include "arguments.hpp"

#include <dlfcn.h>
#include <glob.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <optional>
#include <stdexcept>

namespace hlsc::testing {
namespace {

const std::vector<Shape> small_shapes = {
    {.width = 1, .height = 1},
    {.width = 0, .height = 4},
    {.width = 7, .height = 5, .extreme = true},
    {.width = 37, .height = 19, .origin = -11, .row_padding = 3},
    {.width = 67, .height = 35},
};

const std::vector<Shape> large_shapes = {
    {.width = 257, .height = 131, .origin = 5, .row_padding = 1, .extreme = true},
    {.width = 2, .height = 1031},
    {.width = 1024, .height = 384},
};

struct Variant {
    std::string path;
    const hls_metadata_t* metadata;

    const hls_pipeline_t& pipeline() const {
        const char* start = reinterpret_cast<const char*>(metadata) - offsetof(hls_pipeline_t, metadata);
        const auto& pipeline = *reinterpret_cast<const hls_pipeline_t*>(start);
        if (pipeline.abi_version != HLS_ABI_VERSION) throw std::runtime_error(path + " has another ABI");
        return pipeline;
    }
};

Variant load(const std::string& path, const std::string& algorithm) {
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* function = library ? dlsym(library, (algorithm + "_metadata").c_str()) : nullptr;
    if (!function) throw std::runtime_error(dlerror());
    return {path, reinterpret_cast<const hls_metadata_t* (*)()>(function)()};
}

std::vector<Variant> load_cuda_variants(const std::string& folder, const std::string& algorithm) {
    glob_t found;
    if (glob((folder + "/cuda*.so").c_str(), 0, nullptr, &found) != 0) throw std::runtime_error("no cuda*.so here");
    std::vector<Variant> variants;
    for (size_t i = 0; i < found.gl_pathc; i++) variants.push_back(load(found.gl_pathv[i], algorithm));
    globfree(&found);
    return variants;
}

std::vector<int> read_numbers(const std::string& folder) {
    std::ifstream file(folder + "/numbers");
    return {std::istream_iterator<int>(file), {}};
}

struct Example {
    Arguments before, after;
};

/// A call of this shape that the cpu code accepts, with its result. An algorithm may `require` other sizes.
std::optional<Example> find_example(const Variant& cpu, const Shape& shape, const std::vector<int>& numbers) {
    constexpr int guesses = 28, searches = 4000;
    for (int attempt = 0; attempt < guesses + (numbers.empty() ? 0 : searches); attempt++) {
        Arguments before(*cpu.metadata, shape, attempt);
        if (attempt >= guesses) before.try_numbers(numbers);
        // One buffer's range may depend on another's, so the suggestions take a few rounds to settle.
        for (int round = 0; round < 4; round++) {
            before.take_suggested_ranges(cpu.pipeline(), hls_argument_output);
            if (!before.allocate()) break;
            Arguments after = before;
            if (after.call(*cpu.metadata) == 0) return Example{before, after};
            before.take_suggested_ranges(cpu.pipeline(), hls_argument_input);
        }
    }
    return std::nullopt;
}

bool agrees(const Variant& cuda, const Example& example) {
    Arguments got = example.before;
    const std::string problem = got.call(*cuda.metadata) ? hls_last_error() : got.difference_from(example.after);
    if (problem.empty()) return true;
    std::fprintf(stderr, "FAILED %s with %s: %s\n", cuda.path.c_str(), got.describe().c_str(), problem.c_str());
    return false;
}

bool compare(const std::string& folder, const std::vector<Shape>& shapes) {
    const std::string algorithm = folder.substr(folder.rfind('/') + 1);
    const Variant cpu = load(folder + "/cpu.so", algorithm);
    const std::vector<Variant> variants = load_cuda_variants(folder, algorithm);

    std::vector<Example> examples;
    bool any_with_data = false;
    std::ifstream mark(folder + "/approx");
    const bool approx = mark.is_open(), filtered = mark.peek() != EOF;
    for (Shape shape : shapes) {
        shape.approx = approx;
        shape.filtered = filtered;
        shape.extreme &= !approx;
        if (approx) shape.row_padding = 0; // its bytes would count towards an output's largest magnitude
        std::optional<Example> example = find_example(cpu, shape, {});
        if (!example) continue;
        any_with_data |= shape.width > 0;
        examples.push_back(std::move(*example));
    }
    if (!any_with_data) {
        const std::string refusal = hls_last_error();
        std::optional<Example> example =
            find_example(cpu, {.width = 7, .height = 5, .approx = approx}, read_numbers(folder));
        if (!example) throw std::runtime_error("no call was accepted: " + refusal);
        examples.push_back(std::move(*example));
    }

    bool passed = true;
    for (const Variant& cuda : variants) {
        passed &= std::ranges::all_of(examples, [&](const Example& example) { return agrees(cuda, example); });
    }
    if (passed) std::printf("ok %s: %zu schedules, %zu sizes\n", folder.c_str(), variants.size(), examples.size());
    return passed;
}

} // namespace
} // namespace hlsc::testing

int main(int argc, char** argv) {
    using namespace hlsc::testing;
    const std::string sizes = argc == 3 ? argv[1] : "";
    if (sizes != "small" && sizes != "all") {
        std::fputs("usage: compare_targets small|all FOLDER\n", stderr);
        return 2;
    }
    std::vector<Shape> shapes = small_shapes;
    if (sizes == "all") shapes.insert(shapes.end(), large_shapes.begin(), large_shapes.end());
    try {
        return compare(argv[2], shapes) ? 0 : 1;
    } catch (const std::runtime_error& error) {
        std::fprintf(stderr, "FAILED %s: %s\n", argv[2], error.what());
        return 1;
    }
}

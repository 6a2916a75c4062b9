// The memory traffic of one call on the simulator, by kernel and source line.
#include "tools/errors.hpp"
#include "tools/executable.hpp"
#include "tools/explain/sections.hpp"
#include "tools/explain/small_call.hpp"
#include "tools/files.hpp"
#include "tools/shapes.hpp"

#include <../sim/hls_sim.h>
#include <array>
#include <dlfcn.h>

namespace hlsc {
namespace {

constexpr hls_sim_counter columns[] = {HLS_SIM_GLOBAL_BYTES_READ, HLS_SIM_GLOBAL_BYTES_WRITTEN, HLS_SIM_SECTORS_READ,
                                       HLS_SIM_SECTORS_WRITTEN,   HLS_SIM_FEWEST_SECTORS,       HLS_SIM_SHARED_REQUESTS,
                                       HLS_SIM_BANK_CONFLICTS};
constexpr size_t longest_quote = 60;

using Counts = std::array<uint64_t, HLS_SIM_TEXTURE_FETCHES + 1>;

struct Line {
    std::string file;
    uint32_t number;
    Counts counts;
};

/// By the kernels' names in the PTX.
using Traffic = std::map<std::string, std::vector<Line>>;

template <class Function>
Function* simulator_function(const char* name) {
    const char* path = std::getenv("HLS_CUDA_DRIVER");
    void* library = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
    void* function = library != nullptr ? dlsym(library, name) : nullptr;
    if (function == nullptr) fail("cannot load {} from the simulator", name);
    return reinterpret_cast<Function*>(function);
}

Traffic run_counted(const Executable& executable, const Pipeline& pipeline, const Arguments& arguments) {
    simulator_function<decltype(hls_sim_reset_counts)>("hls_sim_reset_counts")();
    if (const CallResult result = executable.call(arguments); result.code != 0)
        fail("{}\nThe simulated call was {}; choose another with -region and NAME=VALUE.", result.message,
             describe_call(pipeline, arguments));
    Traffic traffic;
    const auto add = [](void* user, const hls_sim_line* visited) {
        Line line{visited->file, visited->line};
        for (const hls_sim_counter column : columns) line.counts[column] = visited->counts[column];
        line.counts[HLS_SIM_TEXTURE_FETCHES] = visited->counts[HLS_SIM_TEXTURE_FETCHES];
        if (line.counts != Counts{}) (*static_cast<Traffic*>(user))[visited->kernel].push_back(std::move(line));
    };
    simulator_function<decltype(hls_sim_visit_lines)>("hls_sim_visit_lines")(add, &traffic);
    return traffic;
}

/// The PTX has the start of a file's name, with `_` for each unusual character.
std::optional<uint32_t> find_source(const Sources& sources, const std::string& in_ptx) {
    for (uint32_t file = 0; file < sources.size() && !in_ptx.empty(); ++file) {
        const std::string& path = sources[file].path;
        const std::string name = path.substr(path.rfind('/') + 1, in_ptx.size());
        if (std::ranges::equal(name, in_ptx, [](char own, char plain) { return own == plain || plain == '_'; }))
            return file;
    }
    return std::nullopt;
}

std::string quote(const Sources& sources, const Line& line) {
    const std::optional<uint32_t> file = find_source(sources, line.file);
    if (!file || line.number == 0) return "(accesses that LLVM moved or merged)";
    std::string_view text = sources[*file].text;
    for (uint32_t number = 1; number < line.number; ++number) text.remove_prefix(text.find('\n') + 1);
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    text = text.substr(0, text.find_first_of("\r\n"));
    size_t length = std::min(text.size(), longest_quote);
    while (length < text.size() && !starts_code_point(text[length])) ++length;
    return fmt::format("{}{}: {}{}", *file == 0 ? "" : sources[*file].path + ":", line.number, text.substr(0, length),
                       length < text.size() ? "..." : "");
}

Row row_of(const Counts& counts, std::string label) {
    Row row;
    for (const hls_sim_counter column : columns) row.push_back(std::to_string(counts[column]));
    row.push_back(std::move(label));
    return row;
}

std::string summary_of(const Counts& total) {
    const auto ratio = [](uint64_t a, uint64_t b) { return static_cast<double>(a) / static_cast<double>(b); };
    const uint64_t sectors = total[HLS_SIM_SECTORS_READ] + total[HLS_SIM_SECTORS_WRITTEN];
    const uint64_t fewest = total[HLS_SIM_FEWEST_SECTORS], written = total[HLS_SIM_GLOBAL_BYTES_WRITTEN];
    std::string text =
        sectors == fewest ? "fully coalesced" : fmt::format("{:.2f} times the fewest sectors", ratio(sectors, fewest));
    if (written > 0)
        text += fmt::format(", {:.2f} global bytes read for each written",
                            ratio(total[HLS_SIM_GLOBAL_BYTES_READ], written));
    if (const uint64_t conflicts = total[HLS_SIM_BANK_CONFLICTS]; total[HLS_SIM_SHARED_REQUESTS] > 0)
        text += conflicts == 0 ? ", no bank conflicts"
                               : fmt::format(", {:.3g} bank conflicts for each shared request",
                                             ratio(conflicts, total[HLS_SIM_SHARED_REQUESTS]));
    if (const uint64_t fetches = total[HLS_SIM_TEXTURE_FETCHES])
        text += fmt::format(", and {} texture fetches", fetches);
    return text;
}

std::string describe_traffic(const std::string& kernel, std::span<const Line> lines, const Sources& sources) {
    std::vector<Row> rows{{"bytes", "bytes", "sectors", "sectors", "fewest", "shared", "bank"},
                          {"read", "written", "read", "written", "sectors", "requests", "conflicts", "line"}};
    Counts total{};
    for (const Line& line : lines) {
        rows.push_back(row_of(line.counts, quote(sources, line)));
        std::ranges::transform(total, line.counts, total.begin(), std::plus());
    }
    if (lines.size() > 1) rows.push_back(row_of(total, "total"));
    return fmt::format("  {}: {}\n{}", kernel, summary_of(total), table(rows, ">>>>>>><", 4));
}

} // namespace

std::string simulate_traffic(const Compilation& compilation, const Algorithm& algorithm,
                             const std::vector<Given>& given, std::span<const CompiledKernel> kernels) {
    const Pipeline& pipeline = algorithm.pipeline();
    const Arguments arguments = small_call(algorithm, given);
    const uint64_t copies_before = hls_layout_copies();
    const Traffic traffic = run_counted(Executable(compilation, algorithm), pipeline, arguments);

    std::string text = fmt::format("Simulated with {}\n", describe_call(pipeline, arguments));
    for (const CompiledKernel& kernel : kernels)
        if (const auto lines = traffic.find(kernel.entry); lines != traffic.end())
            text += describe_traffic(kernel.label, lines->second, compilation.sources);
    if (traffic.empty()) text += "  No kernel touched memory.\n";
    if (hls_layout_copies() > copies_before)
        text += "  Not counted: the call copied buffers, because the code was compiled for other strides.\n";
    return text;
}

} // namespace hlsc

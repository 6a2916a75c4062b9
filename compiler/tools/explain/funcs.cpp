// Where each func and input is kept, how large it is, and why.
#include "arith/algebra.hpp"
#include "ir/limits.hpp"
#include "tools/explain/sections.hpp"

#include <fmt/format.h>

namespace hlsc {
namespace {

/// A larger bound comes from the limits of a type.
constexpr int64_t largest_real_bytes = 1 << 30;
constexpr size_t longest_shape = 80;

std::string_view place_of(const Allocate& allocate) {
    switch (allocate.memory) {
    case Memory::Stack: return allocate.owner == Runner::Host ? "on the stack" : "on each thread's stack";
    case Memory::Heap: return "on the heap";
    case Memory::Shared: return "in shared memory";
    case Memory::Register: return allocate.owner == Runner::Host ? "in registers" : "in each thread's registers";
    case Memory::Device: break;
    }
    return allocate.owner == Runner::Host    ? "in device memory"
           : allocate.owner == Runner::Block ? "in device memory, with a slot for each block"
                                             : "in device memory, with a slot for each thread";
}

class FuncDescriber {
public:
    FuncDescriber(const Lowered& lowered, const Algorithm& algorithm, std::span<const CompiledKernel> kernels,
                  const Wording& wording)
        : lowered_(lowered), pipeline_(lowered.pipeline), algorithm_(algorithm), wording_(wording),
          indexing_(describe_indexing(lowered, kernels, wording)) {
        for_each_stmt(lowered.body, [&](const Stmt& stmt) {
            if (const auto* allocate = stmt.as<Allocate>()) settled_[allocate->buffer].push_back(allocate);
        });
    }

    std::vector<FuncEntry> run() {
        add_parameters(Parameter::Kind::Input);
        for_each_stmt(lowered_.outline, [&](const Stmt& stmt) {
            const auto* allocate = stmt.as<Allocate>();
            if (allocate != nullptr && lowered_.buffers[allocate->buffer].region.needed) add_stored(*allocate);
            if (allocate != nullptr && lowered_.buffers[allocate->buffer].is_table) add_table(*allocate);
        });
        add_parameters(Parameter::Kind::Output);
        add_inlined();
        return std::move(entries_);
    }

private:
    /// A func has a buffer in each specialization of its consumers, and those are often alike.
    void add(FuncEntry entry) {
        const auto is_alike = [&](const FuncEntry& other) {
            return other.heading == entry.heading && other.rows == entry.rows;
        };
        if (std::ranges::none_of(entries_, is_alike)) entries_.push_back(std::move(entry));
    }

    void add_region(std::vector<Row>& rows, FuncId func, const Box& box) const {
        for (size_t d = 0; d < box.dims.size(); ++d) {
            const Interval& range = box.dims[d];
            rows.push_back(
                {d == 0 ? "region" : "", fmt::format("{}: {}", pipeline_.funcs[func].dimensions[d],
                                                     range.bounded() ? wording_.range(range.min, range.max) : "any")});
        }
    }

    std::string size_of(Type type, std::span<const Expr> extents, int64_t most_bytes) const {
        std::vector<std::string> texts;
        Limits bytes = exactly(type.bytes());
        for (const Expr extent : extents) {
            texts.push_back(wording_.text(extent));
            const std::optional<int64_t> known = as_integer(wording_.sized(extent));
            bytes = bytes * (known ? exactly(std::max<int64_t>(*known, 0)) : Limits{0, INT64_MAX});
        }
        std::string shape = fmt::format("{}[{}]", to_string(type), fmt::join(texts, ", "));
        if (shape.size() > longest_shape || shape.find(long_expression) != std::string::npos)
            shape = fmt::format("{} over that region", to_string(type));
        if (bytes.min == bytes.max) return fmt::format("{}, {}", shape, counted(bytes.max, "byte"));
        return most_bytes <= largest_real_bytes ? fmt::format("{}, at most {} bytes", shape, most_bytes) : shape;
    }

    void add_parameters(Parameter::Kind kind) {
        const bool is_input = kind == Parameter::Kind::Input;
        for (const Buffer& buffer : lowered_.buffers) {
            if (buffer.parameter == nullptr || buffer.parameter->kind != kind) continue;
            const Box& box = lowered_.bounds.boxes[buffer.func];
            const std::string heading = fmt::format("{}: an {}", buffer.name, is_input ? "input" : "output");
            if (buffer.sides == 0 || !box.needed) {
                add({{buffer.func}, heading + " that nothing touches"});
                continue;
            }
            std::vector<Row> rows;
            std::vector<Expr> extents;
            add_region(rows, buffer.func, box);
            for (const Interval& range : box.dims) extents.push_back(range.extent());
            rows.push_back({"size", size_of(buffer.type, extents, INT64_MAX)});
            std::ranges::move(describe_textures(buffer.first, lowered_), std::back_inserter(rows));
            const std::string_view sides = lowered_.target.device == Device::Cpu                 ? ""
                                           : buffer.sides == static_cast<uint32_t>(Side::Host)   ? " on the host"
                                           : buffer.sides == static_cast<uint32_t>(Side::Device) ? " on the device"
                                                                                                 : " on both sides";
            add({{buffer.func}, fmt::format("{}, in the caller's buffer{}", heading, sides), rows});
        }
    }

    std::string reason_for(const Allocate& allocate) const {
        const Directive* asked = allocate.store_in;
        if (asked == nullptr || !asked->memory) return allocate.reason;
        const std::string request =
            fmt::format("{} at {} asks for {}", syntax_of(asked->kind).name, wording_.line(asked->origin),
                        memory_names[static_cast<int>(*asked->memory)]);
        const bool is_granted =
            allocate.wants(allocate.memory) || (allocate.wants(Memory::Heap) && allocate.memory == Memory::Device);
        return allocate.reason.empty() ? request
                                       : fmt::format("{}, {} {}", request, is_granted ? "and" : "but", allocate.reason);
    }

    /// The outline's Allocate has the extents of one owner's copy, and those of the finished code have the memory.
    void add_stored(const Allocate& sized) {
        const auto settled = settled_.extract(sized.buffer);
        if (!settled) return;
        const Buffer& buffer = lowered_.buffers[sized.buffer];
        const Allocate& usual = *settled.mapped().front();
        std::vector<Row> rows{{"why", reason_for(usual)}};
        const auto differs = [&](const Allocate* other) { return other->memory != usual.memory; };
        if (const auto other = std::ranges::find_if(settled.mapped(), differs); other != settled.mapped().end())
            rows.push_back({"at edges", fmt::format("{}: {}", place_of(**other), reason_for(**other))});
        std::ranges::copy(indexing_[sized.buffer], std::back_inserter(rows));
        add_region(rows, buffer.func, buffer.region);
        rows.push_back({"size", size_of(buffer.type, sized.extents, sized.most_bytes)});
        std::ranges::move(describe_textures(sized.buffer, lowered_), std::back_inserter(rows));
        if (buffer.tile)
            std::ranges::move(describe_tile(usual, lowered_, algorithm_, wording_), std::back_inserter(rows));
        add({{buffer.func},
             fmt::format("{}: {}{}", buffer.name, buffer.tile ? "a tile " : "", place_of(usual)),
             rows,
             &usual});
    }

    void add_table(const Allocate& sized) {
        const Buffer& buffer = lowered_.buffers[sized.buffer];
        add({{},
             fmt::format("{}: a table {}", buffer.name, place_of(*settled_[sized.buffer].at(0))),
             {{"why", "its rows depend on that loop alone, so they are computed once"},
              {"size", size_of(buffer.type, sized.extents, sized.most_bytes)}}});
    }

    void add_inlined() {
        std::set<FuncId> stored;
        for (const Buffer& buffer : lowered_.buffers)
            if (buffer.parameter != nullptr || buffer.region.needed) stored.insert(buffer.func);
        const std::vector<FuncId> order = pipeline_.producers_first();
        std::map<FuncId, std::set<FuncId>> hosts;
        for (auto caller = order.rbegin(); caller != order.rend(); ++caller) {
            const std::set<FuncId> into = stored.contains(*caller) ? std::set{*caller} : hosts[*caller];
            for (const Definition& definition : pipeline_.funcs[*caller].definitions)
                for (const FuncId callee : callees_of(definition)) hosts[callee].insert(into.begin(), into.end());
        }
        std::map<std::set<FuncId>, std::vector<FuncId>> groups;
        for (const FuncId func : order)
            if (!stored.contains(func)) groups[hosts[func]].push_back(func);
        for (const auto& [into, funcs] : groups)
            add({funcs, fmt::format("{}: inlined into {}", paths_of(funcs), paths_of(into))});
    }

    std::string paths_of(const auto& funcs) const {
        std::vector<std::string> paths;
        for (const FuncId func : funcs) paths.push_back(pipeline_.funcs[func].path);
        return fmt::to_string(fmt::join(paths, ", "));
    }

    const Lowered& lowered_;
    const Pipeline& pipeline_;
    const Algorithm& algorithm_;
    const Wording& wording_;
    std::map<BufferId, std::vector<Row>> indexing_;
    std::map<BufferId, std::vector<const Allocate*>> settled_; ///< those that are yet to be described
    std::vector<FuncEntry> entries_;
};

} // namespace

std::vector<FuncEntry> func_entries(const Lowered& lowered, const Algorithm& algorithm,
                                    std::span<const CompiledKernel> kernels, const Wording& wording) {
    return FuncDescriber(lowered, algorithm, kernels, wording).run();
}

std::string describe_funcs(const Lowered& lowered, const Algorithm& algorithm, std::span<const CompiledKernel> kernels,
                           const Wording& wording) {
    std::string text;
    for (const FuncEntry& entry : func_entries(lowered, algorithm, kernels, wording))
        text += fmt::format("  {}\n{}", entry.heading, table(entry.rows, "<<", 4));
    return text;
}

} // namespace hlsc

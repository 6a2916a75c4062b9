#include "ir/print.hpp"
#include "arith/conditions.hpp"

#include "lower/lowered.hpp"

#include <fmt/format.h>

namespace hlsc {
namespace {

constexpr const char* loop_words[] = {"for", "parallel", "vector", "unrolled", "blocks", "threads"};

std::string_view sign_of(Op merge) {
    switch (merge) {
    case Op::Add: return "+";
    case Op::Mul: return "*";
    case Op::Min: return "min";
    case Op::Max: return "max";
    case Op::And: return "&";
    case Op::Or: return "|";
    default: return "^";
    }
}

class StmtPrinter {
public:
    explicit StmtPrinter(const Lowered& lowered)
        : lowered_(lowered), expressions_([&lowered](Expr load) {
              const Buffer& buffer = lowered.buffers[load->payload];
              return load->type == buffer.type ? buffer.name : buffer.name + "." + to_string(load->type);
          }) {}

    std::string take_text() { return std::move(text_); }

    void nest(const std::string& heading, const Block& block) {
        line(heading + ":");
        ++depth_;
        const size_t scope = expressions_.open_scope();
        for (const Stmt& stmt : block) {
            for (const std::string& let : expressions_.name_shared(expressions_in(stmt))) line(let);
            std::visit([this](const auto& node) { print(node); }, stmt.node);
        }
        expressions_.close_scope(scope);
        --depth_;
    }

private:
    void line(const std::string& content) { text_ += std::string(2 * depth_, ' ') + content + "\n"; }
    std::string text(Expr e) const { return expressions_.print(e); }
    std::string range(Expr min, Expr max) const { return expressions_.print(Range{min, max, true}); }
    const std::string& name(BufferId buffer) const { return lowered_.buffers[buffer].name; }

    void print(const For& loop) {
        if (loop.kind == LoopKind::Serial && loop.max_count == 1 && !loop.interior)
            return nest(fmt::format("with {} = {}{}", text(loop.variable), text(loop.first),
                                    is_true(has_iteration(loop, loop.first)) ? "" : ", if at most " + text(loop.last)),
                        loop.body);
        std::string heading = fmt::format("{} {} in {}", loop_words[static_cast<int>(loop.kind)], text(loop.variable),
                                          range(loop.first, loop.last));
        if (!is_constant(loop.step, 1)) heading += " by " + text(loop.step);
        if (loop.shift_to) heading += ", shifted back to " + text(loop.shift_to);
        if (!loop.interior) return nest(heading, loop.body);
        line(heading + ":");
        ++depth_;
        nest("interior " + range(loop.interior->range.min, loop.interior->range.max), loop.interior->body);
        nest("edges", loop.body);
        --depth_;
    }

    void print(const If& branch) {
        nest("if " + text(branch.condition), branch.then);
        if (!branch.otherwise.empty()) nest("else", branch.otherwise);
    }

    void print(const Store& store) {
        std::vector<std::string> targets;
        for (const BufferId buffer : store.buffers)
            targets.push_back(fmt::format("{}({})", name(buffer), expressions_.print_list(store.coordinates)));
        std::vector<std::string_view> signs;
        for (const Op merge : store.merges) signs.push_back(sign_of(merge));
        line(fmt::format("{}{} {}= {}{}",
                         store.is_atomic  ? "atomic "
                         : store.is_async ? "async "
                                          : "",
                         fmt::join(targets, ", "), fmt::join(signs, ","), expressions_.print_list(store.values),
                         store.width > 1 ? fmt::format(", {} at once", store.width) : ""));
    }

    void print(const Tile& tile) { line("tile " + name(tile.copy.buffers[0])); }

    void print(const Shuffle& shuffle) {
        line(fmt::format("{}() = {} in lane {} of {}", name(shuffle.buffer), text(shuffle.value), text(shuffle.lane),
                         shuffle.width));
    }

    void print(const Prefetch& prefetch) { line("prefetch " + text(prefetch.load)); }

    void print(const Allocate& allocate) {
        line(fmt::format("allocate {}{}: {}[{}] in {}", allocate.is_zeroed ? "zeroed " : "", name(allocate.buffer),
                         to_string(lowered_.buffers[allocate.buffer].type), expressions_.print_list(allocate.extents),
                         memory_names[static_cast<int>(allocate.memory)]));
    }

    void print(const Free& free) { line("free " + name(free.buffer)); }
    void print(const Barrier& barrier) {
        if (barrier.groups_in_flight)
            line(barrier.groups_in_flight == 0
                     ? "wait for async stores"
                     : fmt::format("wait for async stores, but for the last {} groups", *barrier.groups_in_flight));
        line(barrier.lanes == 0 ? "barrier" : fmt::format("barrier for {} lanes", barrier.lanes));
    }

    void print(const Use& use) {
        line(fmt::format("{} {} on the {}", use.writes ? "write" : "read", name(use.buffer),
                         use.side == Side::Host ? "host" : "device"));
    }

    void print(const Kernel& kernel) {
        nest(fmt::format("kernel {}, grid [{}], {} thread{}, {} shared bytes", kernel.name,
                         expressions_.print_list(kernel.grid), kernel.threads, kernel.threads == 1 ? "" : "s",
                         kernel.shared_bytes),
             kernel.body);
    }

    void print(const Textured& textured) {
        constexpr const char* outsides[] = {"clamped", "in zeros", "wrapped", "mirrored"};
        for (const Texture& texture : textured.textures) {
            std::vector<std::string> ranges;
            for (const auto& [min, max] : texture.window.dims) ranges.push_back(range(min, max));
            line(fmt::format("{} = {}({}), {}", text(texture.handle), name(texture.buffer), fmt::join(ranges, ", "),
                             outsides[static_cast<int>(texture.outside.value_or(Outside::Clamp))]));
        }
        nest("with textures", textured.with);
        nest("without", textured.without);
    }

    const Lowered& lowered_;
    ExprPrinter expressions_;
    std::string text_;
    size_t depth_ = 0;
};

} // namespace

std::string to_string(const Lowered& lowered) {
    StmtPrinter printer(lowered);
    std::vector<std::string> layouts;
    for (const Buffer& buffer : lowered.buffers)
        if (buffer.parameter != nullptr) {
            std::vector<std::string> strides;
            for (const int64_t stride : buffer.strides) strides.push_back(stride == 0 ? "any" : std::to_string(stride));
            layouts.push_back(fmt::format("{} [{}]{}", buffer.name, fmt::join(strides, ", "),
                                          buffer.alignment > 0 ? fmt::format(" aligned to {}", buffer.alignment) : ""));
        }
    printer.nest(fmt::format("algorithm {}, for the strides {}", lowered.pipeline.name, fmt::join(layouts, ", ")),
                 lowered.body);
    std::string text = printer.take_text();
    for (const Lowered& variant : lowered.variants) text += to_string(variant);
    return text;
}

} // namespace hlsc

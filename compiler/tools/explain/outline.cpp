// The loop nest as a person would sketch it: the path that whole tiles take, with no guards and no coordinates.
#include "arith/algebra.hpp"
#include "tools/explain/sections.hpp"

#include <fmt/format.h>

namespace hlsc {
namespace {

/// A larger bound comes from the limits of a type.
constexpr int64_t largest_real_bound = 1 << 20;

using Item = OutlineItem;

/// A line or a pair of lines that repeats, as the steps of a warp's reduction do, is kept once.
void add(std::vector<Item>& items, Item item) {
    items.push_back(std::move(item));
    for (const ptrdiff_t period : {1, 2})
        if (std::ssize(items) >= 2 * period && std::equal(items.end() - period, items.end(), items.end() - 2 * period))
            items.erase(items.end() - period, items.end());
}

class Outliner {
public:
    Outliner(const Lowered& lowered, const Algorithm& algorithm, const Wording& wording)
        : lowered_(lowered), wording_(wording),
          specializes_(std::ranges::count(algorithm.directives, DirectiveKind::Specialize, &Directive::kind) > 0) {
        // The last pass moves some of what the outline has on the host.
        for_each_stmt(lowered.body, [&](const Stmt& stmt) {
            if (const auto* allocate = stmt.as<Allocate>()) memories_.try_emplace(allocate->buffer, allocate->memory);
        });
    }

    std::vector<Item> items_of(const Block& block) {
        std::vector<Item> items;
        for (const Stmt& stmt : block)
            for (Item& item : std::visit([this](const auto& node) { return sketch(node); }, stmt.node))
                add(items, std::move(item));
        return items;
    }

private:
    const std::string& name(BufferId buffer) const { return lowered_.buffers[buffer].name; }
    bool is_temporary(BufferId id) const {
        return lowered_.buffers[id].parameter == nullptr && !lowered_.buffers[id].region.needed;
    }
    const std::string& func_name(BufferId buffer) const {
        return is_temporary(buffer) ? name(buffer) : lowered_.pipeline.funcs[lowered_.buffers[buffer].func].path;
    }
    std::optional<FuncId> func_in(BufferId buffer) const {
        return is_temporary(buffer) ? std::nullopt : std::optional(lowered_.buffers[buffer].func);
    }

    std::string extent_of(const For& loop) const {
        const Expr steps = loop.grid_extent ? loop.grid_extent : (loop.last - loop.first) / loop.step + 1;
        const bool is_dense = is_constant(loop.step, 1);
        const int64_t count =
            std::clamp<int64_t>(as_integer(wording_.sized(steps)).value_or(INT64_MAX), 0, loop.max_count);
        if (count > largest_real_bound && wording_.sized(steps)->op != Op::Const)
            return wording_.range(loop.first, loop.last) + (is_dense ? "" : " by " + wording_.text(loop.step));
        return is_dense ? std::to_string(count) : counted(count, "step") + " of " + wording_.text(loop.step);
    }

    std::vector<Item> sketch(const For& loop) {
        variables_.push_back(loop.variable);
        std::vector<Item> inside = items_of(loop.interior ? loop.interior->body : loop.body);
        variables_.pop_back();
        if (loop.copies_tile && !accesses_in(loop.body).written.empty()) return {block_copy(loop)};
        const std::string& variable = lowered_.graph().name(loop.variable);
        const auto is_this = [&](Expr around) { return lowered_.graph().name(around) == variable; };
        const TileFacts* filled = inside.size() == 1 ? inside[0].filled : nullptr;
        // A tile's copy is one line, whatever loops it takes.
        if (inside.empty() || (filled != nullptr && std::ranges::none_of(filled->loops, is_this))) return inside;

        return {{.text = fmt::format("{} ({})", variable, extent_of(loop)),
                 .inside = std::move(inside),
                 .loop_word = word_for(loop),
                 .variable = variable}};
    }

    /// A copy may go through registers, and one that runs ahead may leave its data there for a while.
    Item block_copy(const For& loop) const {
        const Accesses accesses = accesses_in(loop.body);
        // A tile comes before its fragment, whose name adds one part to the tile's.
        const BufferId filled = *accesses.written.begin();
        const std::string tile =
            is_temporary(filled) ? name(filled).substr(0, name(filled).rfind('.')) : func_name(filled);
        const std::string sources = sources_in(accesses.read, tile);
        const auto named = std::ranges::find(lowered_.buffers, tile, &Buffer::name);
        const std::optional<FuncId> func =
            is_temporary(filled) && named != lowered_.buffers.end() ? named->func : func_in(filled);
        const auto is_fragment = [&](BufferId buffer) { return is_temporary(buffer); };
        if (std::ranges::all_of(accesses.written, is_fragment))
            return {.text = fmt::format("start filling the next {}{}", tile, sources), .func = func};
        if (!accesses.read.empty() && std::ranges::all_of(accesses.read, is_fragment))
            return {.text = "finish filling " + tile, .func = func};
        return {.text = fmt::format("fill {}{}{}", loop.is_ahead ? "the next " : "", tile, sources), .func = func};
    }

    std::string sources_in(const std::set<BufferId>& read, const std::string& but) const {
        std::vector<std::string> names;
        for (const BufferId buffer : read) {
            const std::string& source = func_name(buffer);
            const bool is_own = source == but || (is_temporary(buffer) && source.starts_with(but + "."));
            if (!is_own && std::ranges::count(names, source) == 0) names.push_back(source);
        }
        return names.empty() ? "" : fmt::format(" from {}", fmt::join(names, ", "));
    }

    /// Only a specialization's test is shown: the others guard the edges of regions.
    std::vector<Item> sketch(const If& branch) {
        std::vector<Item> inside = items_of(branch.then);
        if (!specializes_ || branch.is_usual || inside.empty() || depends_on_any(branch.condition, variables_))
            return inside;
        const Expr condition = wording_.sized(branch.condition);
        if (condition->op == Op::Const) return condition->payload != 0 ? inside : std::vector<Item>();
        return {{"if " + wording_.text(condition), std::move(inside)}};
    }

    std::vector<Item> sketch(const Store& store) const {
        const Buffer& buffer = lowered_.buffers[store.buffers[0]];
        const std::string& target = func_name(store.buffers[0]);
        const std::string sources = sources_in(accesses_in(block_of({store})).read, target);
        const std::optional<FuncId> func = func_in(store.buffers[0]);
        // Only the clearing of a tile spreads constants over the threads.
        const bool clears = buffer.tile && buffer.tile->threads > 0;
        if (buffer.tile && !buffer.tile->writes_back)
            return {{.text = (clears ? "clear " : "fill ") + target + sources, .filled = &*buffer.tile, .func = func}};
        const auto is_written_back = [&](Expr value) {
            return value->op == Op::Load && lowered_.buffers[value->payload].tile.value_or(TileFacts{}).writes_back;
        };
        const bool loads_tile = buffer.tile && store.span == lowered_.pipeline.funcs[buffer.func].origin.span;
        if (loads_tile || is_written_back(store.values[0]))
            return {{.text = "copy to " + target + sources, .func = func}};
        const std::string_view verb = store.is_atomic ? "atomically update" : "compute";
        return {{.text = fmt::format("{} {}{}  ({})", verb, target, sources, wording_.line({store.span})),
                 .func = func,
                 .definition = func ? definition_of(store, lowered_.pipeline.funcs[*func]) : 0}};
    }

    std::vector<Item> sketch(const Allocate& allocate) const {
        if (is_temporary(allocate.buffer) || !memories_.contains(allocate.buffer)) return {};
        const Memory memory = allocate.memory == Memory::Shared ? Memory::Shared : memories_.at(allocate.buffer);
        return {
            {.text = fmt::format("allocate {} in {}", name(allocate.buffer), memory_names[static_cast<int>(memory)]),
             .func = func_in(allocate.buffer),
             .allocates = true}};
    }

    static std::vector<Item> sketch(const Barrier& barrier) {
        return {{fmt::format("{}barrier{}", barrier.groups_in_flight ? "wait for cp.async, then " : "",
                             barrier.lanes == 0 ? "" : " for " + counted(barrier.lanes, "lane"))}};
    }

    std::vector<Item> sketch(const Kernel& kernel) { return {{"kernel " + kernel.name, items_of(kernel.body)}}; }
    std::vector<Item> sketch(const Textured& textured) { return items_of(textured.with); }
    std::vector<Item> sketch(const Shuffle& shuffle) const { return {{"shuffle into " + name(shuffle.buffer)}}; }
    std::vector<Item> sketch(const Prefetch& prefetch) const {
        return {{"prefetch " + name(static_cast<BufferId>(prefetch.load->payload))}};
    }
    static std::vector<Item> sketch(const auto& /*unremarkable*/) { return {}; }

    const Lowered& lowered_;
    const Wording& wording_;
    bool specializes_;
    std::map<BufferId, Memory> memories_;
    std::vector<Expr> variables_; ///< of the loops around
};

/// Loops of one kind that lie directly inside each other share a line.
void print(std::span<const Item> items, size_t depth, std::string& text) {
    for (const Item& item : items) {
        text += fmt::format("{:{}}{}{}{}", "", 2 * depth, item.loop_word, item.loop_word.empty() ? "" : " ", item.text);
        const Item* last = &item;
        while (!item.loop_word.empty() && last->inside.size() == 1 && last->inside[0].loop_word == item.loop_word) {
            last = last->inside.data();
            text += ", " + last->text;
        }
        text += "\n";
        print(last->inside, depth + 1, text);
    }
}

} // namespace

std::string_view word_for(const For& loop) {
    constexpr std::string_view words[] = {"for", "parallel", "vector", "unrolled", "blocks", "threads"};
    return loop.lanes != 0 ? "lanes" : words[static_cast<int>(loop.kind)];
}

size_t definition_of(const Store& store, const Func& func) {
    std::vector<size_t> written_there;
    for (size_t i = 0; i < func.definitions.size(); ++i)
        if (func.definitions[i].origin.span == store.span) written_there.push_back(i);
    if (written_there.empty()) return 0;
    // A reduction's start and its steps are written in one place, and only the steps read what they write.
    const std::set<BufferId> read = accesses_in(block_of({store})).read;
    const bool is_step =
        !store.merges.empty() || std::ranges::find_first_of(store.buffers, read) != store.buffers.end();
    return is_step ? written_there.back() : written_there.front();
}

std::vector<OutlineItem> outline_items(const Lowered& lowered, const Algorithm& algorithm, const Wording& wording) {
    return Outliner(lowered, algorithm, wording).items_of(lowered.outline);
}

std::string loop_outline(const Lowered& lowered, const Algorithm& algorithm, const Wording& wording) {
    std::string text;
    print(outline_items(lowered, algorithm, wording), 1, text);
    return text;
}

} // namespace hlsc

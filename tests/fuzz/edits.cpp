#include "edits.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace hlsc::fuzz {
namespace {

struct Factor {
    Text text;
    std::optional<int64_t> largest;
};

/// The loops that an edit may pick.
enum class Among : uint8_t { All, Over, Pure };

/// Applies one directive to a nest. Each returns false if the nest has too few loops for it.
class Editor {
public:
    Editor(ModelNest& nest, Among among, const Taste& taste, Random& random)
        : nest_(nest), loops_(nest.loops), among_(among), taste_(taste), random_(random) {}

    bool split() {
        if (!pick(1)) return false;
        const std::string outer = random_.one_in(2) ? picked_[0] : fresh_name(picked_[0] + "o");
        const std::string inner = outer != picked_[0] && random_.one_in(4) ? picked_[0] : fresh_name(picked_[0] + "i");
        const Factor by = factor();
        divide(picked_[0], outer, inner, by);
        return record(DirectiveKind::Split, {picked_[0], outer, inner, by.text});
    }

    bool fuse() {
        if (!pick(2)) return false;
        const ModelLoop inner = *find(picked_[0]);
        const ModelLoop outer = *find(picked_[1]);
        if (inner.mark != Mark::Serial || outer.mark != Mark::Serial) return false;
        if (nest_.will_be_factored && inner.is_over != outer.is_over) return false;
        if (outer.freedom == Freedom::InOrder && find(outer.name) != find(inner.name) + 1) nest_.breaks_a_rule = true;
        ModelLoop fused = inner.freedom >= outer.freedom ? inner : outer;
        fused.name = random_.one_in(3) ? inner.name : fresh_name(inner.name + outer.name);
        fused.extent = inner.extent && outer.extent ? std::optional(*inner.extent * *outer.extent) : std::nullopt;
        fused.is_over = inner.is_over || outer.is_over;
        fused.is_inner = false;
        fused.reshapes = inner.reshapes + outer.reshapes + 1;
        for (const ModelLoop* part : {&inner, &outer}) fused.roots.insert(part->roots.begin(), part->roots.end());
        loops_.erase(find(outer.name));
        *find(inner.name) = fused;
        return record(DirectiveKind::Fuse, {inner.name, outer.name, fused.name});
    }

    bool align() {
        if (!pick(1, true) || find(picked_[0])->roots.empty()) return false;
        const std::set<std::string>& roots = find(picked_[0])->roots;
        const std::string root = random_.pick(std::vector(roots.begin(), roots.end()));
        for (ModelLoop& loop : loops_)
            if (!loop.is_inner && loop.roots.contains(root)) loop.extent.reset();
        const Factor by = factor();
        const Text offset = removable({", ", random_.pick(std::array{"1", "-3", "5", "k", "m", "n"})});
        record(DirectiveKind::Align, {root, random_.one_in(2) ? sequence({by.text, offset}) : by.text});
        // The usual reason to align is a split by the same factor.
        if (root != picked_[0] || find(root)->mark != Mark::Serial || random_.one_in(2)) return true;
        const bool unrolls = random_.one_in(2);
        divide(root, root, "", by);
        (find(root) - 1)->mark = unrolls ? Mark::Unrolled : Mark::Vector;
        return record(unrolls ? DirectiveKind::Unroll : DirectiveKind::Vectorize, {root, by.text});
    }

    bool partition() {
        return pick(1, true) && record(DirectiveKind::Partition, {picked_[0], random_.one_in(4) ? "true" : "false"});
    }

    bool atomic() {
        nest_.atomic = true;
        return record(DirectiveKind::Atomic, {});
    }

    bool reorder() {
        if (!pick(random_.between(2, 4), true)) return false;
        arrange(picked_);
        return record(DirectiveKind::Reorder, {picked_.begin(), picked_.end()});
    }

    bool tile() { return pick(2) && record(DirectiveKind::Tile, tile_picked(random_.one_in(2))); }
    bool vectorize() { return mark_inner(DirectiveKind::Vectorize, Mark::Vector); }
    bool unroll() { return mark_inner(DirectiveKind::Unroll, Mark::Unrolled); }

    bool parallel() {
        if (!pick(1)) return false;
        std::vector<Text> arguments{picked_[0]};
        if (random_.one_in(3)) {
            const Factor by = factor();
            divide(picked_[0], picked_[0], "", by);
            arguments.push_back(by.text);
        }
        find(picked_[0])->mark = Mark::Parallel;
        return record(DirectiveKind::Parallel, arguments);
    }

    bool gpu_blocks() { return mark_several(DirectiveKind::GpuBlocks, Mark::Block); }
    bool gpu_threads() { return mark_several(DirectiveKind::GpuThreads, Mark::Thread); }

    bool gpu_tile() {
        if (!pick(random_.pick(std::array{1, 2, 2, 2, 3}))) return false;
        const std::vector<Text> arguments = tile_picked(false);
        for (size_t i = 0; i < 2 * picked_.size(); ++i)
            find(arguments[i].word)->mark = i < picked_.size() ? Mark::Block : Mark::Thread;
        return record(DirectiveKind::GpuTile, arguments);
    }

    bool gpu_lanes() {
        if (!pick(1)) return false;
        if (loops_[0].has_name() && random_.one_in(2)) picked_[0] = loops_[0].name;
        std::string name = picked_[0];
        if (!find(name)->extent && !random_.one_in(3)) {
            const Factor by = factor();
            name = fresh_name(name + "i");
            divide(picked_[0], picked_[0], name, by);
            record(DirectiveKind::Split, {picked_[0], picked_[0], name, by.text});
        }
        find(name)->mark = Mark::Lane;
        return record(DirectiveKind::GpuLanes, {name});
    }

    /// A tile whose rows are warps.
    bool gpu_warps() {
        if (!pick(2)) return gpu_tile();
        const std::vector<Text> arguments = tile_picked(false);
        const bool has_lanes = !random_.one_in(5);
        record(DirectiveKind::Tile, arguments);
        find(arguments[2].word)->mark = has_lanes ? Mark::Lane : Mark::Serial;
        if (has_lanes) record(DirectiveKind::GpuLanes, {arguments[2]});
        find(arguments[3].word)->mark = Mark::Thread;
        record(DirectiveKind::GpuThreads, {arguments[3]});
        for (const std::string& name : picked_) find(name)->mark = Mark::Block;
        return record(DirectiveKind::GpuBlocks, {picked_.begin(), picked_.end()});
    }

    /// Moves the outermost over loop outside the others, as far as the blocks.
    bool lift_steps() {
        const auto steps = std::ranges::find_if(loops_.rbegin(), loops_.rend(), &ModelLoop::is_over);
        if (steps == loops_.rend() || !steps->has_name()) return false;
        std::vector<std::string> names;
        for (auto loop = steps.base(); loop != loops_.end() && loop->has_name() && loop->mark != Mark::Block; ++loop)
            if (nest_.uses_gpu() || names.size() < 2) names.push_back(loop->name);
        if (names.empty()) return false;
        names.push_back(steps->name);
        arrange(names);
        return record(DirectiveKind::Reorder, {names.begin(), names.end()});
    }

    /// Each block takes several tiles in turn.
    bool stream_tiles() {
        const auto block = std::ranges::find(loops_, Mark::Block, &ModelLoop::mark);
        if (block == loops_.end() || !block->has_name()) return false;
        const std::string name = block->name, step = fresh_name(name + "s");
        const int64_t count = random_.between(2, 5);
        divide(name, name, step, {count, count});
        return record(DirectiveKind::Split, {name, name, step, count});
    }

    bool gpu_single_thread() {
        nest_.single_thread = true;
        return record(DirectiveKind::GpuSingleThread, {});
    }

    bool host() {
        nest_.host = true;
        return record(DirectiveKind::Host, {});
    }

private:
    bool record(DirectiveKind kind, std::vector<Text> arguments) {
        nest_.calls.push_back({kind, std::move(arguments)});
        return true;
    }

    std::vector<ModelLoop>::iterator find(const std::string& name) {
        return std::ranges::find(loops_, name, &ModelLoop::name);
    }

    std::string fresh_name(std::string name) {
        while (find(name) != loops_.end()) name += "_";
        return name;
    }

    /// Picks loops that mostly have no mark yet and are mostly innermost first.
    bool pick(size_t count, bool any_way = false) {
        std::vector<std::string> names;
        for (const ModelLoop& loop : loops_)
            if (loop.has_name() && (among_ == Among::All || loop.is_over == (among_ == Among::Over)) &&
                (any_way || loop.mark == Mark::Serial || random_.one_in(8)))
                names.push_back(loop.name);
        if (names.size() < count) return false;
        while (names.size() > count) names.erase(names.begin() + random_.between(0, std::ssize(names) - 1));
        if (any_way || random_.one_in(5))
            for (size_t i = 1; i < count; ++i) std::swap(names[i], names[random_.index(i + 1)]);
        picked_ = names;
        return true;
    }

    Factor factor() {
        if (taste_.likes_tiles && !random_.one_in(6)) {
            const int64_t size = random_.pick(std::array{4, 4, 8, 8, 16});
            return {replaceable("size", "2", {size}), size};
        }
        if (random_.one_in(8)) return random_.one_in(2) ? Factor{"n", 6} : Factor{"m", std::nullopt};
        constexpr int64_t sizes[] = {1, 2, 3, 2, 4, 3, 4, 5, 4, 8, 7, 8, 16, 32};
        const int64_t size = sizes[(random_.index(std::size(sizes)) + taste_.size_shift) % std::size(sizes)];
        const Text text = replaceable("size", "2", {size});
        return {random_.one_in(40) ? replaceable("size", "2", {"choose(", text, ", 6)"}) : text, size};
    }

    void divide(const std::string& name, const std::string& outer_name, const std::string& inner_name,
                const Factor& by) {
        const auto outer = find(name);
        ++outer->reshapes;
        ModelLoop inner = *outer;
        inner.is_inner = true;
        outer->is_inner = false;
        inner.name = inner_name;
        inner.extent = by.largest;
        inner.order.push_back(0);
        if (inner.is_concurrent()) inner.mark = Mark::Serial;
        outer->name = outer_name;
        outer->order.push_back(1);
        if (outer->mark == Mark::Vector) outer->mark = Mark::Serial;
        loops_.insert(outer, inner);
    }

    void arrange(const std::vector<std::string>& innermost_first) {
        std::vector<ModelLoop> moved;
        for (const std::string& name : std::views::reverse(innermost_first)) moved.push_back(*find(name));
        for (ModelLoop& loop : loops_)
            if (std::ranges::find(innermost_first, loop.name) != innermost_first.end()) {
                loop = moved.back();
                moved.pop_back();
            }
    }

    /// Returns the directive's arguments.
    std::vector<Text> tile_picked(bool names_outer_loops) {
        std::vector<std::string> outer, inner;
        std::vector<Text> sizes;
        for (const std::string& name : picked_) {
            outer.push_back(names_outer_loops ? fresh_name(name + "o") : name);
            inner.push_back(fresh_name(name + "i"));
            const Factor by = factor();
            divide(name, outer.back(), inner.back(), by);
            sizes.push_back(by.text);
        }
        std::vector<Text> arguments(picked_.begin(), picked_.end());
        if (names_outer_loops) arguments.insert(arguments.end(), outer.begin(), outer.end());
        arguments.insert(arguments.end(), inner.begin(), inner.end());
        arguments.insert(arguments.end(), sizes.begin(), sizes.end());
        inner.insert(inner.end(), outer.begin(), outer.end());
        arrange(inner);
        return arguments;
    }

    bool mark_inner(DirectiveKind kind, Mark mark) {
        if (!pick(1)) return false;
        if (mark == Mark::Vector && loops_[0].has_name() && random_.one_in(2)) picked_[0] = loops_[0].name;
        const std::string name = picked_[0];
        const Mark before = find(name)->mark;
        const bool is_whole = before == Mark::Serial && random_.one_in(find(name)->extent ? 2 : 5);
        if (is_whole && (mark == Mark::Unrolled || (find(name)->is_inner && find(name)->extent))) {
            find(name)->mark = mark;
            return record(kind, {name});
        }
        const Factor by = is_whole ? Factor{"", std::min<int64_t>(find(name)->extent.value_or(32), 32)} : factor();
        divide(name, name, "", by);
        (find(name) - 1)->mark = mark;
        (find(name) - 1)->is_inner = !is_whole;
        find(name)->mark = before;
        return is_whole ? record(kind, {name}) : record(kind, {name, by.text});
    }

    bool mark_several(DirectiveKind kind, Mark mark) {
        if (!pick(random_.pick(std::array{1, 1, 2, 2, 3}))) return false;
        for (const std::string& name : picked_) find(name)->mark = mark;
        return record(kind, {picked_.begin(), picked_.end()});
    }

    ModelNest& nest_;
    std::vector<ModelLoop>& loops_;
    Among among_;
    const Taste& taste_;
    Random& random_;
    std::vector<std::string> picked_;
};

using Edit = bool (Editor::*)();

// A directive that appears twice is chosen twice as often.
constexpr Edit reshaping_edits[] = {&Editor::split, &Editor::split, &Editor::split, &Editor::reorder, &Editor::reorder,
                                    &Editor::tile,  &Editor::tile,  &Editor::fuse,  &Editor::fuse,    &Editor::align};
constexpr Edit marking_edits[] = {&Editor::vectorize, &Editor::vectorize, &Editor::vectorize, &Editor::unroll,
                                  &Editor::unroll,    &Editor::parallel,  &Editor::parallel,  &Editor::reorder};
constexpr Edit gpu_edits[] = {&Editor::gpu_tile,    &Editor::gpu_tile,    &Editor::gpu_tile,   &Editor::gpu_tile,
                              &Editor::gpu_warps,   &Editor::gpu_blocks,  &Editor::gpu_blocks, &Editor::gpu_threads,
                              &Editor::gpu_threads, &Editor::gpu_threads, &Editor::gpu_lanes};
constexpr Edit device_edits[] = {&Editor::gpu_single_thread, &Editor::host};

class NestWriter {
public:
    NestWriter(ModelNest& nest, const Surroundings& outside, const Taste& taste, Random& random)
        : nest_(nest), outside_(outside), taste_(taste), random_(random) {}

    void reshape() {
        if (!random_.one_in(3)) apply({{&Editor::split}}, 1);
        apply(reshaping_edits, random_.between(0, 2));
        if (random_.one_in(5)) touch();
    }

    void touch() {
        if (random_.one_in(4)) allow_collisions();
        if (random_.one_in(3)) apply(reshaping_edits, 1);
        if (taste_.device == Device::Cuda && random_.one_in(3)) apply(gpu_edits, 1);
        apply(marking_edits, random_.between(0, 2));
    }

    void write_whole() {
        if (taste_.likes_tiles && !random_.one_in(5)) return step_through_tiles();
        if (nest_.is_near_miss && !random_.one_in(6)) {
            provoke_collision();
            if (!random_.one_in(4)) return;
        }
        if (random_.one_in(2)) allow_collisions();
        const bool is_plain = taste_.likes_warps && !random_.one_in(4);
        if (!is_plain) apply(reshaping_edits, some());
        if (taste_.device == Device::Cuda) use_gpu(is_plain);
        if (random_.one_in(16)) apply({{&Editor::partition}}, 1);
        apply(marking_edits, is_plain ? random_.between(0, 1) : some());
        if (!is_plain && !taste_.is_sparing && random_.one_in(3)) apply(reshaping_edits, 1);
        if (nest_.atomic) spread_over_loops();
    }

private:
    int64_t some() { return taste_.is_sparing ? random_.between(0, 1) : random_.pick(std::array{0, 1, 1, 2, 3}); }

    /// The loops of a matrix product, or of a stencil that streams its rows.
    void step_through_tiles() {
        const bool is_cuda = taste_.device == Device::Cuda;
        const bool has_steps = std::ranges::any_of(nest_.loops, &ModelLoop::is_over);
        if (!is_cuda) apply({{&Editor::tile}}, 1, 1, Among::Pure);
        if (is_cuda && !outside_.thread)
            apply({{outside_.block ? &Editor::gpu_threads : &Editor::gpu_tile}}, 1, 8, Among::Pure);
        if (has_steps) apply({{&Editor::split}}, 1, 8, Among::Over);
        if (random_.one_in(2)) apply({{has_steps ? &Editor::lift_steps : &Editor::stream_tiles}}, 1, 1);
        if (random_.one_in(2)) apply(marking_edits, random_.between(1, 2));
    }

    /// Runs the over loops at once or out of order. A kernel runs the lanes of a vector in turn, so it takes threads.
    void provoke_collision() {
        if (random_.one_in(6)) apply({{&Editor::split}}, 1, 1, Among::Over);
        if (random_.one_in(2)) apply({{&Editor::reorder}}, 1, 8, Among::Over);
        if (taste_.device == Device::Cuda && !nest_.host && !random_.one_in(4)) {
            apply({{&Editor::gpu_threads}}, 1, 8, Among::Over);
            apply({{&Editor::gpu_blocks}}, 1, 8, Among::Pure);
        } else {
            apply({{random_.one_in(8) ? &Editor::parallel : &Editor::vectorize}}, 1, 8, Among::Over);
        }
    }

    void allow_collisions() {
        const bool has_over_loops = std::ranges::any_of(nest_.loops, &ModelLoop::is_over);
        if (has_over_loops && !nest_.atomic) apply({{&Editor::atomic}}, 1, 1);
    }

    /// `atomic` means little until an over loop runs at once.
    void spread_over_loops() {
        const auto collides = [](const ModelLoop& loop) {
            return loop.is_over && (loop.is_concurrent() || loop.mark == Mark::Vector);
        };
        for (int attempts = 0; attempts < 6 && std::ranges::none_of(nest_.loops, collides); ++attempts) {
            const ModelNest before = nest_;
            if (taste_.device == Device::Cuda && !nest_.host)
                apply(gpu_edits, 1);
            else
                apply(marking_edits, 1);
            if (std::ranges::none_of(nest_.loops, collides)) nest_ = before;
        }
    }

    void use_gpu(bool is_plain) {
        if (is_plain && !outside_.in_kernel()) return apply({{&Editor::gpu_warps}}, 1);
        if (is_plain && outside_.thread) return apply({{&Editor::gpu_lanes}}, random_.between(0, 1));
        if (random_.one_in(8)) apply(device_edits, 1);
        if (!random_.one_in(outside_.in_kernel() ? 3 : taste_.likes_host ? 2 : 16))
            apply(gpu_edits, random_.between(1, 2));
    }

    void apply(std::span<const Edit> edits, int64_t times, int attempts = 8, Among among = Among::All) {
        for (; times > 0 && attempts > 0; --attempts) {
            ModelNest edited = nest_;
            edited.breaks_a_rule = false;
            Editor editor(edited, among, taste_, random_);
            if (!(editor.*random_.pick(edits))() || !is_small(edited, outside_)) continue;
            const bool is_legal = !edited.breaks_a_rule && keeps_result(edited) && nests_well(edited, outside_) &&
                                  keeps_merged_loops(nest_, edited);
            if (edited.loops.size() < edited.merged) continue;
            if (!is_legal && !(taste_.is_reckless && random_.one_in(4))) continue;
            const bool is_parallel = edited.calls.back().kind == DirectiveKind::Parallel;
            if (is_parallel && taste_.likes_sliding && taste_.device == Device::Cpu && !random_.one_in(3)) continue;
            const bool is_tile = outside_.in_kernel() && !outside_.lane;
            if (hopes_for_extent(edited) && !random_.one_in(is_tile ? 3 : 60)) continue;
            edited.breaks_a_rule = nest_.breaks_a_rule || !is_legal;
            nest_ = std::move(edited);
            --times;
        }
    }

    ModelNest& nest_;
    const Surroundings& outside_;
    const Taste& taste_;
    Random& random_;
};

} // namespace

void add_loop_directives(ModelNest& nest, Effort effort, const Surroundings& outside, const Taste& taste,
                         Random& random) {
    NestWriter writer(nest, outside, taste, random);
    switch (effort) {
    case Effort::Reshape: return writer.reshape();
    case Effort::Touch: return writer.touch();
    case Effort::Whole: return writer.write_whole();
    }
}

} // namespace hlsc::fuzz

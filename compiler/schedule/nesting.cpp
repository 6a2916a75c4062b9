#include "schedule/nesting.hpp"

#include <algorithm>
#include <fmt/core.h>

namespace hlsc {
namespace {

constexpr int gpu_dimensions = 3;

/// The directives that opened what surrounds a loop, or null.
struct Surroundings {
    const Origin* parallel = nullptr;
    const Origin* vector = nullptr;
    const Origin* block = nullptr;
    const Origin* thread = nullptr;
    const Origin* lane = nullptr; ///< or `gpu_single_thread`, which leaves no lanes either

    const Origin* kernel() const { return block != nullptr ? block : thread; }

    void enter(const Nest& nest, const Loop& loop) {
        if (loop.kind == LoopKind::Parallel) parallel = &loop.marked_at;
        if (loop.kind == LoopKind::Vector && kernel() == nullptr) vector = &loop.marked_at;
        if (loop.kind == LoopKind::Block) block = &loop.marked_at;
        if (loop.kind == LoopKind::Thread) thread = &loop.marked_at;
        if (loop.is_lane) lane = &loop.marked_at;
        if (nest.single_thread && !nest.has(LoopKind::Block)) thread = lane = &*nest.single_thread;
    }
};

class NestingCheck {
public:
    NestingCheck(const Nest& nest, std::string name, Surroundings outside, Diagnostics& diagnostics)
        : nest_(nest), name_(std::move(name)), outside_(outside), diagnostics_(diagnostics) {}

    void run() {
        Surroundings around = outside_;
        if (nest_.host) check_host(*nest_.host);
        if (nest_.single_thread && !nest_.has(LoopKind::Block)) {
            check_launch(*nest_.single_thread, around);
            around.thread = around.lane = &*nest_.single_thread;
        }
        int blocks = 0;
        int threads = 0;
        for (const Loop& loop : nest_.loops) {
            if (loop.kind == LoopKind::Parallel) check_parallel(loop.marked_at, around);
            if (loop.kind == LoopKind::Block) check_block(loop.marked_at, around, ++blocks);
            if (loop.kind == LoopKind::Thread) check_thread(loop, around, loop.is_lane ? threads : ++threads);
            around.enter(nest_, loop);
        }
    }

private:
    void refuse(const Origin& origin, const Origin* conflict, std::string_view problem, std::string fix) {
        if (refused_ || conflict == nullptr) return;
        refused_ = true;
        Diagnostic& error = diagnostics_.error("loop-nesting", origin, fmt::format("`{}` {}", name_, problem));
        if (conflict->span != origin.span) error.note(conflict->span, "because of this");
        error.fix(std::move(fix));
    }

    void check_host(const Origin& origin) {
        refuse(origin, outside_.kernel(), "cannot run on the host, because it is computed inside a GPU kernel",
               "compute it outside the block loops, or remove host()");
        refuse(origin, nest_.uses_gpu() ? &origin : nullptr, "cannot both run on the host and have GPU loops",
               "remove host() or the GPU directives");
    }

    void check_parallel(const Origin& origin, const Surroundings& around) {
        refuse(origin, around.kernel(), "cannot have a parallel loop inside a GPU kernel", "use gpu_threads there");
        refuse(origin, around.vector, "cannot have a parallel loop inside a vector loop",
               "move the parallel loop, or the func, outside the vector loop");
    }

    void check_launch(const Origin& origin, const Surroundings& around) {
        if (around.kernel() != nullptr) return;
        refuse(origin, around.parallel, "cannot launch a kernel from inside a parallel loop",
               "make that loop serial, or a block loop");
        refuse(origin, around.vector, "cannot launch a kernel from inside a vector loop",
               "reorder the vector loop inside the thread loops");
    }

    void check_block(const Origin& origin, const Surroundings& around, int count) {
        check_launch(origin, around);
        refuse(origin, outside_.kernel(),
               "cannot have block loops, because it is computed inside another func's kernel",
               "use gpu_threads for it, or compute_root()");
        refuse(origin, around.thread, "cannot have a block loop inside a thread loop",
               "reorder the block loops outermost");
        refuse(origin, count > gpu_dimensions ? &origin : nullptr, "has more than three block loops",
               "fuse two of them");
    }

    void check_thread(const Loop& loop, const Surroundings& around, int count) {
        const Origin& origin = loop.marked_at;
        check_launch(origin, around);
        refuse(origin, loop.is_lane ? outside_.lane : outside_.thread,
               "cannot have thread loops, because it is computed by a single thread",
               loop.is_lane ? "compute it outside the lane loop, or remove gpu_lanes"
                            : "compute it at a block loop, or remove gpu_threads");
        refuse(origin, nest_.single_thread ? &*nest_.single_thread : nullptr,
               "cannot both run on a single thread and have thread loops", "remove gpu_single_thread() or gpu_threads");
        refuse(origin, around.lane, "cannot have a thread or lane loop inside a lane loop",
               "keep one lane loop, and reorder it inside the thread loops");
        refuse(origin, count > gpu_dimensions ? &origin : nullptr, "has more than three thread loops",
               "fuse two of them");
    }

    const Nest& nest_;
    std::string name_;
    Surroundings outside_;
    Diagnostics& diagnostics_;
    bool refused_ = false;
};

} // namespace

void check_nesting(const Schedule& schedule, FuncId id, const Path& path, Device device, Diagnostics& diagnostics) {
    Surroundings outside;
    for (const Site& site : path) {
        const Nest& nest = schedule.nest_at(site);
        outside.enter(nest, nest.loops[site.position]);
    }
    const Func& func = schedule.funcs[id];
    for (const Nest& nest : schedule.of[id].nests) {
        const size_t k = nest.definition;
        const std::string name = definition_name(func, k);
        NestingCheck(nest, name, outside, diagnostics).run();
        if (device == Device::Cuda && path.empty() && !nest.uses_gpu() && !nest.host)
            diagnostics
                .warning("runs-on-host", nest.specialized.value_or(func.definitions[k].origin),
                         fmt::format("`{}` has no GPU loops, so it runs on the host, with copies", name))
                .fix(fmt::format("schedule it with gpu_tile, or write {0}.gpu_single_thread() or {0}.host()", name));
    }
}

} // namespace hlsc

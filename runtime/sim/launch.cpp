// Schedules a launch. A warp runs in lockstep until it diverges; then its paths take turns, lowest rank first, and
// merge when they meet.
#include "launch.hpp"

#include <algorithm>

namespace hlssim {
namespace {

void add_path(Warp& warp, Path path) {
    if (path.lanes == 0) return;
    for (Path& other : warp.paths) {
        if (other.pc == path.pc && other.waiting == path.waiting) {
            other.lanes |= path.lanes;
            return;
        }
    }
    warp.paths.push_back(path);
}

uint32_t first_thread_of(const Warp& warp, Lanes lanes) { return warp.first_thread + std::countr_zero(lanes); }

/// An instruction's text, with each run of white space as one space.
std::string tidy(std::string_view text) {
    std::string tidied;
    for (const char c : text) {
        if (c > ' ')
            tidied += c;
        else if (!tidied.ends_with(' '))
            tidied += ' ';
    }
    return tidied;
}

} // namespace

Launch::Launch(const LaunchRequest& request, DeviceMemory& memory, const Textures& textures)
    : request_(request), kernel_(*request.kernel), memory_(memory), textures_(textures), counts_(kernel_.code.size()),
      views_(kernel_.code.size()) {
    const uint8_t* parameter = request.parameters.data();
    for (const Variable& variable : kernel_.variables) {
        const uint64_t size = variable.dynamic ? request.dynamic_shared_bytes : variable.size;
        const uint64_t copies = is_private(variable.space) ? block_threads() : 1;
        const Region& region =
            variables_.emplace_back(std::string(variable.name), variable.space, variable.address, size, copies);
        // A struct may be passed with its padding, so arguments count as initialized.
        region.set_initialized(0, size * copies, variable.space == Space::Param || variable.space == Space::Argument);
        if (variable.space == Space::Param) std::copy_n(std::exchange(parameter, parameter + size), size, region.data);
    }
    for (const Region& region : variables_) variable_targets_.emplace_back(region);
    for (uint32_t thread = 0; thread < block_threads(); ++thread) {
        thread_ids_.push_back(request.block.point(thread));
        if (thread % warp_size == 0) warps_.push_back({.launch = this, .first_thread = thread});
    }
}

void Launch::run(Counts& counts) {
    try {
        for (block_ = 0; block_ < request_.grid.volume(); ++block_) run_block();
    } catch (const Error&) {
        if (!uninitialized_read_) throw;
    }
    if (uninitialized_read_) throw Error(*uninitialized_read_);

    ++counts.totals[HLS_SIM_LAUNCHES];
    std::map<std::pair<uint32_t, uint32_t>, LineCounts*> lines;
    for (size_t pc = 0; pc < counts_.size(); ++pc) {
        if (counts_[pc][HLS_SIM_INSTRUCTIONS] == 0) continue;
        const SourceLine source = kernel_.code[pc].source;
        LineCounts*& line = lines[{source.file, source.line}];
        if (!line)
            line = &counts.lines[{std::string(kernel_.name), request_.module->file_name(source.file), source.line}];
        for (size_t i = 0; i < line->size(); ++i) (*line)[i] += counts_[pc][i];
    }
}

void Launch::run_block() {
    clock_.start_block();
    if (!uninitialized_read_) steps_left_ = request_.step_limit;
    for (const Region& region : variables_) {
        if (region.space == Space::Shared) region.set_initialized(0, region.size, false);
        if (region.space == Space::Local) region.set_initialized(0, region.size * block_threads(), false);
    }
    for (Warp& warp : warps_) {
        start_warp(warp);
        run_warp(warp);
    }
    while (open_barrier())
        for (Warp& warp : warps_) run_warp(warp);
    abandon_copies();
}

void Launch::start_warp(Warp& warp) {
    if (spare_registers_.empty()) {
        Row unwritten;
        unwritten.fill(poison);
        warp.rows.assign(kernel_.row_count, unwritten);
        for (const auto& [value, row] : kernel_.constants) warp.rows[row].fill(value);
    } else {
        warp.rows = std::move(spare_registers_.back());
        spare_registers_.pop_back();
    }
    warp.alive = low_mask(std::min<int>(warp_size, block_threads() - warp.first_thread));
    warp.paths = {{.lanes = warp.alive}};
    for (const auto& [which, id] : kernel_.specials) {
        Row& row = warp.rows[id];
        if (which >= Special::Ntid && which < Special::LaneId)
            row.fill(special(which, 0));
        else
            for_each_lane(warp.alive,
                          [&, which = which](int lane) { row[lane] = special(which, warp.first_thread + lane); });
    }
}

Bits Launch::special(Special which, uint32_t thread) const {
    const int axis = int(which) % 3;
    const int lane = int(thread % warp_size);
    if (which < Special::Ntid) return thread_ids_[thread][axis];
    if (which < Special::Ctaid) return request_.block[axis];
    if (which < Special::Nctaid) return request_.grid.point(block_)[axis];
    switch (which) {
    case Special::LaneId: return lane;
    case Special::WarpId: return thread / warp_size;
    case Special::LaneMaskEq: return Bits{1} << lane;
    case Special::LaneMaskLt: return low_mask(lane);
    case Special::LaneMaskLe: return low_mask(lane + 1);
    case Special::LaneMaskGt: return ~low_mask(lane + 1);
    case Special::LaneMaskGe: return ~low_mask(lane);
    case Special::DynamicSharedBytes: return request_.dynamic_shared_bytes;
    default: return request_.grid[axis];
    }
}

/// Runs until each lane has exited or waits at a barrier.
void Launch::run_warp(Warp& warp) {
    while (warp.alive != 0) {
        const auto next = std::ranges::min_element(
            warp.paths, {}, [&](const Path& path) { return std::pair(path.waiting, kernel_.code[path.pc].rank); });
        if (next->waiting) break;
        const Path path = *next;
        warp.paths.erase(next);
        follow(warp, path);
    }
    if (warp.alive == 0) spare_registers_.push_back(std::move(warp.rows));
    for (const Path& path : warp.paths)
        if (kernel_.code[path.pc].flow == Flow::Collective)
            fault(Status::LaunchFailed, "divergent warp: a lane that the mask names never reaches this instruction",
                  kernel_.code[path.pc], first_thread_of(warp, path.lanes));
}

/// Runs one path until it splits, stops or catches up with another.
void Launch::follow(Warp& warp, Path path) {
    uint32_t rival_rank = UINT32_MAX;
    for (const Path& other : warp.paths)
        if (!other.waiting) rival_rank = std::min(rival_rank, kernel_.code[other.pc].rank);
    const int threads = std::popcount(path.lanes);
    const Instruction* const code = kernel_.code.data();
    uint32_t pc = path.pc;
    do {
        const Instruction& instruction = code[pc];
        if (steps_left_-- == 0)
            fault(Status::LaunchTimeout,
                  fmt::format("endless loop: the block is still running after {} steps", request_.step_limit),
                  instruction, first_thread_of(warp, path.lanes));
        counts_[pc][HLS_SIM_INSTRUCTIONS] += threads;
        Lanes lanes = path.lanes;
        if (instruction.guard != sink_row) lanes &= warp.where(instruction.guard, instruction.guard_negated);
        if (lanes == 0) {
            ++pc;
        } else if (instruction.flow == Flow::Next) {
            instruction.run(instruction, warp, lanes);
            ++pc;
        } else if (instruction.flow == Flow::Branch && lanes == path.lanes) {
            pc = instruction.target;
        } else {
            add_path(warp, {pc + 1, path.lanes & ~lanes});
            return divert(warp, pc, lanes);
        }
    } while (code[pc].rank < rival_rank);
    add_path(warp, {pc, path.lanes});
}

/// Executes an instruction after which `lanes` do not simply go on.
void Launch::divert(Warp& warp, uint32_t pc, Lanes lanes) {
    const Instruction& instruction = kernel_.code[pc];
    switch (instruction.flow) {
    case Flow::Branch: return add_path(warp, {instruction.target, lanes});
    case Flow::Switch: return jump_through_table(warp, instruction, lanes);
    case Flow::Barrier: return add_path(warp, {pc, lanes, true});
    case Flow::Collective: return run_collective(warp, pc, lanes);
    default:
        warp.alive &= ~lanes;
        // Nobody waits for a lane that has exited.
        for (const Path& path : std::vector(warp.paths))
            if (path.waiting && kernel_.code[path.pc].flow == Flow::Collective) run_collective(warp, path.pc, 0);
    }
}

void Launch::jump_through_table(Warp& warp, const Instruction& instruction, Lanes lanes) {
    const std::vector<uint32_t>& table = kernel_.jump_tables[instruction.target];
    for_each_lane(lanes, [&](int lane) {
        const auto index = uint32_t(warp.operand(instruction, 0)[lane]);
        if (index >= table.size())
            fault(Status::LaunchFailed, fmt::format("branch to entry {} of a table of {}", index, table.size()),
                  instruction, warp.first_thread + lane);
        add_path(warp, {table[index], Lanes{1} << lane});
    });
}

/// Adds `lanes` to those that wait at `pc`, and executes it for those whose partners are all there.
void Launch::run_collective(Warp& warp, uint32_t pc, Lanes lanes) {
    const Instruction& instruction = kernel_.code[pc];
    const auto earlier =
        std::ranges::find_if(warp.paths, [&](const Path& path) { return path.waiting && path.pc == pc; });
    if (earlier != warp.paths.end()) {
        lanes |= earlier->lanes;
        warp.paths.erase(earlier);
    }
    Lanes ready = 0;
    for_each_lane(lanes, [&](int lane) {
        const auto members = Lanes(warp.operand(instruction, instruction.operand_count - 1)[lane]);
        if (!(members >> lane & 1))
            fault(Status::LaunchFailed,
                  fmt::format("divergent warp: the mask {:#x} leaves out the thread that gives it", members),
                  instruction, warp.first_thread + lane);
        if ((members & warp.alive & ~lanes) == 0) ready |= Lanes{1} << lane;
    });
    if (ready != 0) instruction.run(instruction, warp, ready);
    add_path(warp, {pc + 1, ready});
    add_path(warp, {pc, lanes & ~ready, true});
}

/// Lets the block pass the barrier that it waits at. Says false if it has finished.
bool Launch::open_barrier() {
    const auto first = std::ranges::find_if(warps_, [](const Warp& warp) { return warp.alive != 0; });
    if (first == warps_.end()) return false;
    const Path arrived = first->paths.front();
    const Instruction& barrier = kernel_.code[arrived.pc];
    uint32_t threads = 0;
    votes_ = 0;
    for (const Warp& warp : warps_) {
        if (warp.paths.size() != 1 || warp.paths[0].pc != arrived.pc) break;
        threads += std::popcount(warp.alive);
        if (barrier.run) votes_ += std::popcount(warp.alive & warp.where(barrier.operands[1], barrier.negated));
    }
    if (threads != block_threads()) divergent_barrier(arrived.pc, first_thread_of(*first, arrived.lanes));
    for (Warp& warp : warps_) {
        if (barrier.run) barrier.run(barrier, warp, warp.alive);
        warp.paths[0] = {arrived.pc + 1, warp.alive};
    }
    clock_.pass_barrier();
    return true;
}

void Launch::divergent_barrier(uint32_t pc, uint32_t thread) const {
    std::string report = heading("divergent barrier: not all threads of the block reach it") +
                         describe("reached by", kernel_.code[pc], block_, thread);
    for (uint32_t other = 0;; ++other) {
        const std::vector<Path>& paths = warps_[other / warp_size].paths;
        const auto path =
            std::ranges::find_if(paths, [&](const Path& each) { return each.lanes >> other % warp_size & 1; });
        if (path == paths.end())
            fail(Status::LaunchFailed, "{}\n  thread {} has exited", report, to_string(thread_ids_[other]));
        if (path->pc != pc)
            throw Error{Status::LaunchFailed,
                        report + describe("another barrier holds", kernel_.code[path->pc], block_, other)};
    }
}

std::string Launch::heading(std::string_view headline) const {
    return fmt::format("kernel {}: {}", kernel_.name, headline);
}

std::string Launch::describe(std::string_view role, const Instruction& instruction, uint64_t block,
                             uint32_t thread) const {
    std::string text = fmt::format("\n  {} block {}, thread {}", role, to_string(request_.grid.point(block)),
                                   to_string(thread_ids_[thread]));
    if (const SourceLine source = instruction.source; source.line != 0)
        text += fmt::format(" at {}:{}:{}", request_.module->file_name(source.file), source.line, source.column);
    return text + fmt::format("\n    PTX line {}: {}", instruction.ptx_line, tidy(instruction.text));
}

void Launch::fault(Status status, std::string_view headline, const Instruction& instruction, uint32_t thread) const {
    throw Error{status, heading(headline) + describe("in", instruction, block_, thread)};
}

} // namespace hlssim

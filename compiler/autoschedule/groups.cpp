#include "autoschedule/groups.hpp"

#include "arith/algebra.hpp"
#include "arith/prover.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hlsc::autoschedule {
namespace {

constexpr double first_cache = 32 << 10, second_cache = 640 << 10, shared_memory = 32 << 10;
constexpr double task_cost = 400, row_cost = 20, thread_cost = 16, least_parallel_cost = 20'000;
/// The last tasks leave this many threads idle, on a machine that we know nothing of.
constexpr double idle_tasks = 2;
/// Packing a product's panels takes as long as multiplying by this many columns.
constexpr double packing_rows = 4;
/// How often a block must read each point for a copy in shared memory to pay.
constexpr double least_reuse = 4;
/// Two for each multiprocessor of a large GPU.
constexpr double least_blocks = 264;
constexpr int64_t longest_probe = 64;
constexpr size_t most_members = 48;

double product_of(std::span<const double> factors) {
    return std::accumulate(factors.begin(), factors.end(), 1.0, std::multiplies());
}

} // namespace

double cost_of_moving(const Problem& problem, double bytes, double working_set) {
    if (problem.on_gpu()) return 3 * bytes;
    return bytes * (working_set <= first_cache ? 0 : working_set <= second_cache ? 0.006 : 0.22);
}

Group::Group(const Problem& problem, Sweep& root, bool is_open) : problem_(&problem), root_(&root) {
    if (!is_open || root.pure.empty()) return;
    const FuncId id = root.subject.func;
    Graph& graph = problem.graph();
    Box point{graph.boolean(true)};
    for (size_t d = 0; d < problem.func(id).rank(); ++d) {
        const int64_t extent = problem.sizes.extents(id)[d];
        const int64_t first = problem.sizes.value(problem.algorithm.bounds.boxes[id].dims[d].min).value_or(0) +
                              extent / (4 * longest_probe) * 2 * longest_probe;
        const bool is_whole = root.channels && root.channels->dimension == d;
        // Shared memory must hold any tile.
        const Expr start = problem.on_gpu() && !is_whole ? graph.variable("tile", types::index, {-(1 << 29), 1 << 29})
                                                         : graph.index(first);
        point.dims.push_back({start, start + (is_whole ? extent - 1 : 0)});
    }
    probes_.push_back({1, {{id, point}}});
    for (const SweepLoop& loop : root.pure) {
        Box line = point;
        const int64_t span = std::min(loop.usual, longest_probe);
        line.dims[loop.dimension].max = point.dims[loop.dimension].min + (span - 1);
        probes_.push_back({span, {{id, line}}});
    }
    follow(id);
}

std::optional<size_t> Group::row() const {
    if (root_->turned && !problem_->on_gpu()) return root_->turned;
    for (size_t i = 1; i < root_->pure.size(); ++i)
        if (root_->pure[i].usual > short_loop) return i;
    return std::nullopt;
}

std::optional<size_t> Group::layer() const {
    const size_t first = row() == 1 ? 2 : 1;
    return first < root_->pure.size() ? std::optional(first) : std::nullopt;
}

bool Group::is_small() const { return members_.empty() && root_->points() * root_->whole_cost() < least_parallel_cost; }

void Group::follow(FuncId func) {
    Variables& variables = *problem_->algorithm.bounds.variables;
    for (Probe& probe : probes_)
        if (const auto demand = probe.demands.extract(func))
            add_reads(variables, func, definition_boxes(variables, func, demand.mapped()), probe.demands);
    const Readers own = readers_[func];
    for (const Definition& definition : problem_->func(func).definitions)
        for (const FuncId callee : callees_of(definition)) {
            Readers& readers = readers_[callee];
            readers = {std::max(readers.depth, own.depth), readers.at_tile || own.at_tile};
        }
}

bool Group::measure(Member& member, bool is_computed) const {
    for (const Probe& probe : probes_) {
        const auto demand = probe.demands.find(member.func);
        if (demand == probe.demands.end()) return false;
        const Box box = is_computed
                            ? definition_boxes(*problem_->algorithm.bounds.variables, member.func, demand->second).at(0)
                            : demand->second;
        std::vector<double> extents;
        // Shared memory is sized for the largest call.
        for (const Interval& range : box.dims)
            extents.push_back(static_cast<double>(problem_->on_gpu() ? Prover().upper_bound(range.extent())
                                                                     : problem_->sizes.extent(range)));
        if (&probe == probes_.data()) {
            member.least = extents;
            continue;
        }
        for (size_t d = 0; d < extents.size(); ++d)
            extents[d] =
                std::max(extents[d] - member.least[d], 0.0) / static_cast<double>(std::max<int64_t>(probe.span - 1, 1));
        member.growth.push_back(std::move(extents));
    }
    return !probes_.empty();
}

std::optional<Member> Group::candidate(FuncId func, std::span<Sweep> sweeps) const {
    if (probes_.empty() || members_.size() == most_members) return std::nullopt;
    if (problem_->on_gpu() && (!is_pointwise(problem_->func(func)) || has_product(sweeps))) return std::nullopt;
    Member member{func, sweeps, Level::Tile, readers_.at(func).depth + 1};
    if (!measure(member, true)) return std::nullopt;
    member.level = level_of(member);
    return member;
}

/// A member follows the root's rows if just one of its dimensions moves with them, and not the one along its own rows.
Level Group::level_of(Member& member) const {
    if (problem_->on_gpu()) {
        const double points = product_of(member.least);
        const bool is_shared = root_->points() * points > problem_->sizes.points(member.func);
        return is_shared || points > short_loop || readers_.at(member.func).at_tile ? Level::Tile : Level::Point;
    }
    const std::optional<size_t> loop = row();
    if (!loop || readers_.at(member.func).at_tile || has_product(member.sweeps)) return Level::Tile;
    const std::vector<double>& growth = member.growth[*loop];
    const auto moves = [](double step) { return step > 0; };
    if (std::ranges::count_if(growth, moves) != 1 || member.sweeps[0].pure.empty() ||
        moves(growth[member.sweeps[0].pure.at(0).dimension]))
        return Level::Tile;
    const size_t d = member.row_dimension = static_cast<size_t>(std::ranges::find_if(growth, moves) - growth.begin());
    return member.least[d] > growth[d] ? Level::Window : Level::Row;
}

double Group::extra_cost_of(const Member& member) {
    double needed = 0;
    for (const Sweep& sweep : member.sweeps) needed += sweep.points() * sweep.whole_cost();
    const double before = best().first;
    members_.push_back(member);
    const double after = best().first;
    members_.pop_back();
    return std::max(after - before - needed, 0.0);
}

void Group::add(Member member) {
    readers_[member.func] = {member.depth, member.level == Level::Tile};
    follow(member.func);
    members_.push_back(std::move(member));
}

std::vector<Shape> Group::shapes() const {
    const std::optional<size_t> loop = row();
    if (problem_->on_gpu() && !loop) return {{128}, {256}};
    std::vector<Shape> all;
    const int64_t layers = layer() && !members_.empty() ? root_->pure[*layer()].usual : 0;
    if (problem_->on_gpu()) {
        for (const Shape shape : {Shape{32, 8}, {32, 16}, {64, 16}, {64, 32}}) {
            if (shape.width > 32 && tiles_of(sides_of(shape)) < least_blocks) break;
            all.push_back(shape);
            if (root_->pure.size() == 3 && layers > 1 && layers <= short_loop)
                all.push_back({shape.width, shape.height, 0});
        }
        return all;
    }
    for (const int64_t depth : {1, 0, 16, 32, 64})
        for (const int64_t width : {0, 16384, 4096, 1024, 512, 256, 128})
            for (const int64_t height : {4, 8, 16, 32, 64, 128, 256}) {
                const bool fits = width < root_->pure[0].usual && (!root_->turned || height >= turned_side);
                if (fits && (depth == 1 || depth < layers) && (loop || height == 256))
                    all.push_back({width, loop ? height : 0, depth});
            }
    return all;
}

std::pair<double, Shape> Group::best() const {
    const std::vector<Shape> all = shapes();
    std::pair best(cost_of(all[0]), all[0]);
    for (const Shape& shape : all)
        if (const double cost = cost_of(shape); cost < best.first) best = {cost, shape};
    return best;
}

/// By the root's pure loops.
std::vector<double> Group::sides_of(const Shape& shape) const {
    std::vector<double> sides;
    const std::optional<size_t> loop = row();
    for (size_t i = 0; i < root_->pure.size(); ++i) {
        const int64_t side = i == 0                             ? shape.width
                             : i == loop                        ? shape.height
                             : i == layer() || shape.depth == 0 ? shape.depth
                                                                : 1;
        sides.push_back(static_cast<double>(side == 0 ? root_->pure[i].usual : std::min(side, root_->pure[i].usual)));
    }
    return sides;
}

double Group::tiles_of(std::span<const double> sides) const { return root_->points() / product_of(sides); }

std::vector<double> Group::extents_of(const Member& member, std::span<const double> sides) const {
    std::vector<double> extents = member.least;
    for (size_t d = 0; d < extents.size(); ++d) {
        for (size_t i = 0; i < sides.size(); ++i) extents[d] += member.growth[i][d] * (sides[i] - 1);
        if (!problem_->on_gpu())
            extents[d] = std::min(extents[d], static_cast<double>(problem_->sizes.extents(member.func)[d]));
    }
    return extents;
}

double Group::redundancy(const Member& member, const Shape& shape) const {
    const std::vector<double> sides = sides_of(shape);
    return tiles_of(sides) * product_of(extents_of(member, sides)) / problem_->sizes.points(member.func);
}

double Group::bytes_of(const Member& member, std::span<const double> sides) const {
    return product_of(extents_of(member, sides)) * static_cast<double>(problem_->sizes.bytes_per_point(member.func));
}

std::vector<Group::Fetch> Group::fetches(std::span<const double> sides) const {
    std::map<FuncId, double> loads;
    const auto count_loads = [&](const Sweep& sweep, double points) {
        for (const auto& [func, count] : sweep.loads)
            loads[func] += points * (sweep.read_by_columns.contains(func) ? 2 * least_reuse : count > 1 ? count : 0);
    };
    count_loads(*root_, product_of(sides));
    for (const Member& member : members_)
        for (const Sweep& sweep : member.sweeps) count_loads(sweep, product_of(extents_of(member, sides)));
    for (const Member& member : members_) loads.erase(member.func);

    std::vector<Fetch> all;
    for (const auto& [func, count] : loads)
        if (Member box{func}; count >= product_of(sides) && measure(box, false))
            all.push_back({func, bytes_of(box, sides), count / product_of(extents_of(box, sides))});
    return all;
}

std::vector<FuncId> Group::worth_sharing(const Shape& shape) const {
    const std::vector<double> sides = sides_of(shape);
    double room = shared_memory;
    for (const Member& member : members_) room -= member.level == Level::Tile ? bytes_of(member, sides) : 0;
    std::vector<FuncId> funcs;
    for (const Fetch& fetch : fetches(sides)) {
        if (fetch.bytes > room || fetch.reuse < least_reuse) continue;
        room -= fetch.bytes;
        funcs.push_back(fetch.func);
    }
    return funcs;
}

/// Each row wastes half a vector, and takes time to start.
double Group::cost_over(const Sweep& sweep, std::span<const double> extents) const {
    if (sweep.pure.empty()) return sweep.whole_cost();
    double rows = 1;
    for (size_t i = 1; i < sweep.pure.size(); ++i)
        rows *= extents[sweep.pure[i].dimension] + (sweep.product && i == sweep.product->across ? packing_rows : 0);
    const double length = extents[sweep.pure[0].dimension];
    if (problem_->on_gpu()) return rows * length * sweep.whole_cost();
    return rows * ((length + problem_->target.lanes(types::f32) / 2.0) * sweep.whole_cost() + row_cost);
}

double Group::cost_of(const Shape& shape) const {
    const std::vector<double> sides = sides_of(shape);
    std::vector<double> one_row = sides, own(problem_->func(root_->subject.func).rank());
    if (const std::optional<size_t> loop = row()) one_row[*loop] = root_->turned ? turned_side : 1;
    for (size_t i = 0; i < sides.size(); ++i) own[root_->pure[i].dimension] = sides[i];

    double work = cost_over(*root_, own), held = 0, stored = 0;
    for (const Member& member : members_) {
        const std::vector<double> extents = extents_of(member, sides);
        const auto bytes = static_cast<double>(problem_->sizes.bytes_per_point(member.func));
        for (const Sweep& sweep : member.sweeps) work += cost_over(sweep, extents);
        stored += bytes * product_of(extents);
        if (member.level != Level::Point)
            held += bytes * product_of(member.level == Level::Tile ? extents : extents_of(member, one_row));
    }
    const double tiles = tiles_of(sides);
    if (problem_->on_gpu()) {
        for (const Fetch& fetch : fetches(sides))
            work += cost_of_moving(*problem_, fetch.bytes * std::min(fetch.reuse, 1.0), 0);
        work += thread_cost * std::min<double>(product_of(sides), most_threads);
        // A larger block leaves room for fewer others.
        return held > shared_memory ? HUGE_VAL : tiles * work * std::pow(product_of(sides) / 256, 0.03);
    }
    // A row that is cut short starts the processor's prefetching afresh.
    work += product_of(sides) / sides[0] * 12 * row_cost;
    return (tiles + idle_tasks) * (work + 2 * cost_of_moving(*problem_, stored, held) + task_cost);
}

} // namespace hlsc::autoschedule

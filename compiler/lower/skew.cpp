// `skew()`. In shared memory it tries each padding on the accesses of a first warp, and takes the least that needs the
// fewest turns at the banks. Elsewhere it makes a row an odd number of cache lines, so that a column uses every set.
#include "lower/references.hpp"
#include "lower/tiles.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>

namespace hlsc {
namespace {

constexpr int64_t banks = 32, bank_bytes = 4;
constexpr int64_t most_counted_repeats = 1024;

/// One reference, as the first warp makes it.
struct Request {
    std::vector<std::vector<int64_t>> points; ///< for each thread
    int64_t run = 1;                          ///< how many adjacent elements each could move at once
    double repeats = 1;
};

/// Nothing if the points depend on data.
std::optional<Request> first_request(const Reference& reference) {
    Counters counters;
    const std::vector<Expr> coordinates = counters.apply_to(reference, true);
    Graph& graph = *coordinates[0]->graph;
    Request request;
    for (const For* loop : reference.loops) {
        if (loop->kind == LoopKind::Thread) continue;
        request.repeats *= static_cast<double>(std::min(loop->max_count, most_counted_repeats));
        const Expr counter = counters.of(*loop);
        if (loop->kind == LoopKind::Unrolled &&
            is_constant(substitute(coordinates[0], counter, counter + 1) - coordinates[0], 1))
            request.run = loop->max_count;
    }
    for (int64_t thread = 0; thread < warp_size; ++thread) {
        Rewriter numbers([&](Expr e, Rewriter&) {
            return e->op == Op::Var && e->type.is_integer() ? graph.integer(e->type, 0)
                   : e->op == Op::Var && e->type.is_index() ? graph.index(0)
                                                            : Expr();
        });
        int64_t rest = thread;
        for (const For* loop : std::views::reverse(reference.loops)) {
            if (loop->kind != LoopKind::Thread) continue;
            const auto count = loop->lanes != 0
                                   ? static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(loop->max_count)))
                                   : loop->max_count;
            numbers.bind(counters.of(*loop), graph.index(std::min(rest % count, loop->max_count - 1)));
            rest /= count;
        }
        if (rest > 0) break;
        std::vector<int64_t>& point = request.points.emplace_back();
        for (const Expr coordinate : numbers(coordinates)) {
            if (coordinate->op != Op::Const) return std::nullopt;
            point.push_back(coordinate->payload);
        }
    }
    return request;
}

/// For each element that a thread moves.
double turns_for(const Request& request, std::span<const int64_t> extents, int64_t element_bytes) {
    auto width = static_cast<int64_t>(
        std::bit_floor(static_cast<uint64_t>(std::min(request.run, widest_access_bytes / element_bytes))));
    std::vector<int64_t> offsets;
    for (const std::vector<int64_t>& point : request.points) {
        uint64_t offset = 0;
        for (size_t d = point.size(); d-- > 0;) offset = offset * extents[d] + point[d];
        offsets.push_back(static_cast<int64_t>(offset % INT32_MAX));
        while (offsets.back() % width != 0 || extents[0] % width != 0) width /= 2;
    }
    const int64_t words = std::max<int64_t>(width * element_bytes / bank_bytes, 1);
    int64_t turns = 0;
    // Wide accesses are served half a warp, or a quarter, at a time.
    for (size_t first = 0; first < offsets.size(); first += warp_size / words) {
        std::vector<std::set<int64_t>> by_bank(banks);
        for (const int64_t offset : offsets | std::views::drop(first) | std::views::take(warp_size / words)) {
            const int64_t word = offset * element_bytes / bank_bytes;
            by_bank[word % banks].insert(word);
        }
        turns += std::ssize(std::ranges::max(by_bank, {}, &std::set<int64_t>::size));
    }
    return request.repeats * static_cast<double>(turns) / static_cast<double>(width);
}

int64_t skew_for_banks(const Allocate& allocate, std::span<Stmt> uses, int64_t element_bytes) {
    std::vector<Request> requests;
    for (const Reference& reference : references_to({allocate.buffer}, uses))
        if (std::optional<Request> request = first_request(reference)) requests.push_back(std::move(*request));
    std::vector<int64_t> extents;
    for (const Expr extent : allocate.extents)
        extents.push_back(std::min<int64_t>(largest_value_of(extent), INT32_MAX));
    std::vector<double> costs;
    for (int64_t skew = 0; skew * element_bytes < banks * bank_bytes; ++skew, ++extents[0]) {
        double& cost = costs.emplace_back();
        for (const Request& request : requests) cost += turns_for(request, extents, element_bytes);
    }
    return std::ranges::min_element(costs) - costs.begin();
}

/// Each thread will have a slot, and their first elements should fall into as many banks as they can.
int64_t skew_for_slots(const Allocate& allocate, int64_t element_bytes) {
    constexpr int64_t span = banks * bank_bytes;
    int64_t row_bytes = element_bytes;
    for (const Expr extent : std::span(allocate.extents).subspan(1))
        row_bytes = row_bytes * (largest_value_of(extent) % span) % span;
    const auto bytes_between_banks = [&](int64_t skew) {
        return std::max(std::gcd((largest_value_of(allocate.extents[0]) % span + skew) * row_bytes, span), bank_bytes);
    };
    return std::ranges::min(std::views::iota(int64_t{0}, bank_bytes + 1), {}, bytes_between_banks);
}

} // namespace

int64_t pick_skew(Allocate& allocate, std::span<Stmt> uses, const Lowered& lowered) {
    const int64_t element_bytes = lowered.buffers[allocate.buffer].type.bytes();
    const int64_t line = cache_line / element_bytes;
    const int64_t before = largest_value_of(allocate.extents[0]);
    const int64_t skew = allocate.owner == Runner::Block  ? skew_for_banks(allocate, uses, element_bytes)
                         : allocate.wants(Memory::Shared) ? skew_for_slots(allocate, element_bytes)
                                                          : 0;
    const bool fills_lines = allocate.owner == Runner::Host && before > line;
    for (Expr* extent : {allocate.extents.data(), allocate.extents_at_root.data()})
        *extent = fills_lines ? (*extent + (line - 1)) / (2 * line) * (2 * line) + line : *extent + skew;
    allocate.keeps_rows = true;
    return before > INT32_MAX ? 0 : largest_value_of(allocate.extents[0]) - before;
}

} // namespace hlsc

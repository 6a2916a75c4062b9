// Registers have no addresses, so a buffer stays in them only if each of its indices is a constant.
#include "tools/explain/sections.hpp"

#include <fmt/core.h>

namespace hlsc {
namespace {

/// The allocations of one buffer on the path that whole tiles take, or those on the others.
struct Candidate {
    int64_t bytes = 0;
    const Kernel* kernel = nullptr;
    std::optional<Span> indexed_at; ///< the first read whose index is not a constant, or else the first such write
    bool is_by_read = false;
    std::set<std::vector<uint32_t>> written; ///< the points, by their coordinates' numbers
};

/// Of the first store in a statement, which is the definition that its loads belong to.
Span span_of(const Stmt& stmt) {
    std::optional<Span> span;
    for_each_stmt(std::span(&stmt, 1), [&](const Stmt& inner) {
        if (const auto* store = inner.as<Store>(); store != nullptr && !span) span = store->span;
    });
    return span.value_or(Span{});
}

class IndexChecker {
public:
    /// By buffer, and whether it is allocated at an edge.
    std::map<std::pair<BufferId, bool>, Candidate> candidates;

    void walk(const Block& block, const Kernel* kernel, bool at_edge) {
        for (const Stmt& stmt : block) {
            if (const auto* allocate = stmt.as<Allocate>()) add(*allocate, kernel, at_edge);
            check_accesses(stmt);
            const auto* loop = stmt.as<For>();
            // A vector's lanes are constants too.
            const bool is_fixed =
                loop != nullptr && (loop->kind == LoopKind::Vector || loop->max_count == 1) && is_known(loop->first);
            if (is_fixed) fixed_.insert(loop->variable);
            const std::vector<const Block*> inner = blocks_in(stmt);
            for (size_t i = 0; i < inner.size(); ++i)
                walk(*inner[i], stmt.as<Kernel>() != nullptr ? stmt.as<Kernel>() : kernel, at_edge || i > 0);
            if (is_fixed) fixed_.erase(loop->variable);
        }
    }

private:
    bool is_known(Expr index) const {
        bool known = !index->reads;
        visit(index, [&](Expr e) {
            const bool is_single = e->limits.min == e->limits.max;
            known &= is_single || e->op != Op::Var || fixed_.contains(e);
            return known && !is_single;
        });
        return known;
    }

    void add(const Allocate& allocate, const Kernel* kernel, bool at_edge) {
        live_.erase(allocate.buffer);
        if (allocate.memory != Memory::Register && (allocate.memory != Memory::Stack || kernel == nullptr)) return;
        live_[allocate.buffer] =
            &candidates.try_emplace({allocate.buffer, at_edge}, Candidate{allocate.most_bytes, kernel}).first->second;
    }

    void check_accesses(const Stmt& stmt) {
        const auto* store = stmt.as<Store>();
        for (const BufferId buffer : store != nullptr ? store->buffers : std::vector<BufferId>()) {
            if (!live_.contains(buffer)) continue;
            check(buffer, store->coordinates, stmt, false);
            std::vector<uint32_t> point;
            for (const Expr coordinate : store->coordinates) point.push_back(coordinate->id);
            live_.at(buffer)->written.insert(std::move(point));
        }
        for (const Expr load : accesses_in(expressions_in(stmt)))
            if (const auto buffer = static_cast<BufferId>(load->payload); live_.contains(buffer))
                check(buffer, load->args, stmt, true);
    }

    void check(BufferId buffer, std::span<const Expr> coordinates, const Stmt& stmt, bool reads) {
        Candidate& candidate = *live_.at(buffer);
        if (candidate.indexed_at && (candidate.is_by_read || !reads)) return;
        if (std::ranges::all_of(coordinates, [&](Expr index) { return is_known(index); })) return;
        candidate.indexed_at = span_of(stmt);
        candidate.is_by_read = reads;
    }

    ExprSet fixed_;
    std::map<BufferId, Candidate*> live_;
};

/// LLVM unrolls a kernel's short loops of its own accord, and ptxas may test an index against each of its values. Only
/// the local memory that is left tells. `all_bytes` is for all of the kernel's buffers that a variable indexes.
std::string_view fate_of(const Candidate& indexed, int64_t all_bytes, std::span<const CompiledKernel> kernels) {
    const auto compiled = std::ranges::find(kernels, indexed.kernel, &CompiledKernel::kernel);
    if (compiled == kernels.end()) return "at run time, so it lives on the stack";
    if (compiled->local_bytes < indexed.bytes)
        return "by a variable, but LLVM removed that, so it can stay in registers";
    const auto is_below = [&](int64_t bytes) {
        return [bytes](const auto& on_gpu) { return on_gpu.second.local_bytes < bytes; };
    };
    const auto& usages = compiled->usages;
    if (!usages.empty() && std::ranges::all_of(usages, is_below(indexed.bytes)))
        return "at run time, but ptxas still keeps it out of local memory";
    return usages.empty() || std::ranges::any_of(usages, is_below(all_bytes))
               ? "at run time, so it may live in local memory"
               : "at run time, so it lives in local memory";
}

} // namespace

std::map<BufferId, std::vector<Row>> describe_indexing(const Lowered& lowered, std::span<const CompiledKernel> kernels,
                                                       const Wording& wording) {
    IndexChecker checker;
    checker.walk(lowered.body, nullptr, false);
    std::map<const Kernel*, int64_t> indexed_bytes;
    for (const auto& [key, candidate] : checker.candidates)
        if (candidate.indexed_at) indexed_bytes[candidate.kernel] += candidate.bytes;

    std::map<BufferId, std::vector<Row>> verdicts;
    for (const auto& [key, candidate] : checker.candidates) {
        const Buffer& buffer = lowered.buffers[key.first];
        std::string verdict = candidate.indexed_at
                                  ? fmt::format("{} indexes it {}", wording.line({*candidate.indexed_at}),
                                                fate_of(candidate, indexed_bytes[candidate.kernel], kernels))
                                  : "all are constants after unrolling, so it can stay in registers";
        std::vector<Row>& rows = verdicts[key.first];
        if (!rows.empty()) {
            if (rows[0][1] != verdict) rows.push_back({"", "at edges, " + verdict});
            continue;
        }
        rows.push_back({"indices", std::move(verdict)});
        // In a kernel each point has a store of its own, and a tile's unread points have none.
        const auto points = std::ssize(candidate.written);
        if (buffer.tile && candidate.kernel != nullptr && !candidate.indexed_at &&
            points * buffer.type.bytes() < candidate.bytes)
            rows.push_back({"", fmt::format("it keeps only the {} in use", counted(points, "point"))});
    }
    return verdicts;
}

} // namespace hlsc

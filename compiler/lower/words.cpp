// Turns the gathers of neighbouring elements of an input, such as a pixel's channels or a filter's taps, into one
// gather of a word that holds them all. A word that would pass the end of the needed row starts earlier, so nothing
// else is read. Its offset is counted in 32 bits. The old loop stays, for rows that are too short and regions that are
// too large.
//
// It runs after unrolling and interleaving, when the neighbours are in one vector loop and their distances are known.
#include "arith/conditions.hpp"
#include "arith/convert.hpp"
#include "arith/dependents.hpp"
#include "arith/prover.hpp"
#include "lower/passes.hpp"

#include <map>

namespace hlsc {
namespace {

constexpr int64_t longest_word = 8, shortest_word = 4;
constexpr int64_t largest_word_offset = 1 << 30;
/// Grouping takes time that grows with the square of their number.
constexpr size_t most_in_a_row = 64;

struct Gather {
    Expr load;
    Expr offset; ///< in elements, from the start of the needed row
};

std::vector<Expr> lanes_in(const Stmt& loop) {
    std::vector<Expr> lanes;
    for_each_stmt({&loop, 1}, [&](const Stmt& stmt) {
        if (const auto* inner = stmt.as<For>(); inner != nullptr && inner->kind == LoopKind::Vector)
            lanes.push_back(inner->variable);
    });
    return lanes;
}

/// The loads that every active lane makes.
ExprSet sure_loads(const For& loop) {
    if (const For* inner = loop.body.size() == 1 ? loop.body[0].as<For>() : nullptr)
        return inner->kind == LoopKind::Vector ? sure_loads(*inner) : ExprSet();
    ExprSet loads;
    for (const Stmt& stmt : loop.body)
        if (const auto* store = stmt.as<Store>())
            visit(store->values, [&](Expr e) {
                if (e->op == Op::Load) loads.insert(e);
                return e->reads && e->op != Op::Choose && e->op != Op::Fold;
            });
    return loads;
}

/// Whether the dimension is one of those whose elements follow each other with no wide gap.
bool is_in_row(const Buffer& buffer, size_t d) {
    return buffer.strides[d] > 0 && buffer.strides[d] * buffer.type.bytes() < widest_gap;
}

class WordMaker {
public:
    /// `loop` is a vector loop.
    WordMaker(const Lowered& lowered, const Stmt& loop)
        : lowered_(lowered), graph_(lowered.graph()), varies_(lanes_in(loop)), sure_(sure_loads(*loop.as<For>())),
          fits_(graph_.boolean(true)) {
        for (const auto& [parts, members] : gathers_by_row(loop))
            if (members.size() <= most_in_a_row) group(members);
    }

    Block convert(Stmt loop) const {
        if (replacements_.empty() || is_false(fits_)) return block_of(std::move(loop));
        Block with_words = block_of(loop);
        Rewriter rewriter([&](Expr e, Rewriter& self) {
            const auto found = replacements_.find(e);
            return found != replacements_.end() ? self.with_rewritten_operands(found->second) : e->reads ? Expr() : e;
        });
        rewrite(with_words, rewriter);
        if (is_true(fits_)) return with_words;
        return block_of({If{fits_, std::move(with_words), block_of(std::move(loop))}});
    }

private:
    const Buffer& buffer_of(Expr load) const { return lowered_.buffers[load->payload]; }
    const std::vector<Interval>& region_of(Expr load) const { return lowered_.bounds.boxes[buffer_of(load).func].dims; }

    /// Whether a coordinate comes from data or floats that differ between lanes.
    bool is_gather(Expr load) {
        bool found = false;
        visit(load->args, [&](Expr e) {
            found |= !e->type.is_index() && !e->type.is_bool() && varies_(e);
            return !found && varies_(e);
        });
        return found;
    }

    /// Loads go together only if their offsets are made of the same variables and data, which each may then read.
    std::map<std::vector<uint32_t>, std::vector<Gather>> gathers_by_row(const Stmt& loop) {
        std::vector<Expr> values;
        for_each_stmt({&loop, 1}, [&](const Stmt& stmt) {
            if (const auto* store = stmt.as<Store>()) std::ranges::copy(store->values, std::back_inserter(values));
        });
        std::map<std::vector<uint32_t>, std::vector<Gather>> rows;
        for (const Expr load : accesses_in(values)) {
            const Buffer& buffer = buffer_of(load);
            if (buffer.parameter == nullptr || buffer.parameter->kind != Parameter::Kind::Input ||
                buffer.dense_dimension() == load->args.size() || buffer.type.is_bool() || !is_gather(load))
                continue;
            Expr offset = graph_.index(0), row_start = offset;
            std::vector<uint32_t> key{static_cast<uint32_t>(load->payload)};
            for (size_t d = 0; d < load->args.size(); ++d) {
                const int64_t stride = is_in_row(buffer, d) ? buffer.strides[d] : 0;
                if (stride == 0) key.push_back(load[d]->id);
                offset = offset + load[d] * stride;
                row_start = row_start + region_of(load)[d].min * stride;
            }
            std::set<uint32_t> parts;
            visit(offset, [&](Expr e) {
                const bool is_whole = e->op == Op::Var || e->op == Op::Choose || !e->type.is_index();
                if (is_whole) parts.insert(e->id);
                return !is_whole;
            });
            key.insert(key.end(), parts.begin(), parts.end());
            rows[key].push_back({load, offset - row_start});
        }
        return rows;
    }

    void group(std::vector<Gather> left) {
        const int64_t bytes = left[0].load->type.bytes();
        while (!left.empty()) {
            Expr lowest = left[0].offset;
            for (const Gather& member : left)
                if (prover_.proves_at_most(member.offset, lowest)) lowest = member.offset;
            // Members at constant distances, such as a pixel's channels, join another's word together or not at all.
            std::map<Expr, int64_t, ByCreation> reaches;
            for (const Gather& member : left) {
                int64_t& reach = reaches[base_of(member.offset)];
                reach = prover_.proves_at_most(lowest, member.offset)
                            ? std::max(reach, prover_.upper_bound(member.offset - lowest))
                            : INT64_MAX;
            }
            std::vector<Gather> members;
            int64_t farthest = 1;
            std::erase_if(left, [&](const Gather& member) {
                const int64_t reach = as_integer(member.offset - lowest).value_or(reaches.at(base_of(member.offset)));
                if (reach < 0 || reach >= longest_word / bytes) return false;
                members.push_back(member);
                farthest = std::max(farthest, reach);
                return true;
            });
            if (members.size() > 1)
                share_word(members, lowest, farthest * bytes < shortest_word ? types::u32 : types::u64);
        }
    }

    static Expr in_i32(Op op, Expr a, Expr b) { return build(op, types::i32, {a, b}); }
    Expr number(int64_t value) const { return graph_.integer(types::i32, value); }

    /// An index whose value fits an i32, with no wider arithmetic in the lanes.
    Expr narrowed(Expr index) {
        Expr total = number(0);
        for (const auto [atom, coefficient] : terms_of(index)) {
            if (!varies_(atom)) continue;
            total = in_i32(Op::Add, total, in_i32(Op::Mul, build(Op::Cast, types::i32, {atom}), number(coefficient)));
            index = index - atom * coefficient;
        }
        return in_i32(Op::Add, total, build(Op::Cast, types::i32, {index}));
    }

    /// The word that starts `start` elements into the needed part of the load's row.
    Expr word_at(Expr load, Expr start, Type type) {
        const Buffer& buffer = buffer_of(load);
        const int64_t room = largest_word_offset / std::ssize(load->args);
        std::vector<Expr> corner;
        for (size_t d = 0; d < load->args.size(); ++d) {
            const Interval& range = region_of(load)[d];
            const Expr stride =
                buffer.strides[d] != 0 ? number(buffer.strides[d]) : buffer.parameter->dimensions[d].stride;
            const Expr step = max(to_index(stride), -to_index(stride));
            fits_ = both(fits_, at_most(min(range.max - range.min, largest_word_offset) * step, graph_.index(room)));
            corner.push_back(range.min);
            if (!is_in_row(buffer, d))
                start = in_i32(Op::Add, start, in_i32(Op::Mul, narrowed(load[d] - range.min), stride));
        }
        Expr& dense = corner[buffer.dense_dimension()];
        dense = dense + graph_.make(Op::Cast, types::index, {start});
        return graph_.make(Op::Load, type, corner, load->payload);
    }

    void share_word(std::span<const Gather> members, Expr lowest, Type word_type) {
        const Expr first = members[0].load;
        const Buffer& buffer = buffer_of(first);
        Expr latest = graph_.index(1 - word_type.bytes() / buffer.type.bytes());
        for (size_t d = 0; d < first->args.size(); ++d)
            if (is_in_row(buffer, d)) latest = latest + (region_of(first)[d].extent() - 1) * buffer.strides[d];
        fits_ = both(fits_, is_non_negative(latest));

        // Under `?:`, one member may lie before the row where a later one does not.
        const bool are_sure = std::ranges::all_of(members, [&](const Gather& m) { return sure_.contains(m.load); });
        Expr start = in_i32(Op::Min, narrowed(lowest), narrowed(latest));
        if (!are_sure) start = in_i32(Op::Max, start, number(0));
        const Expr word = word_at(first, start, word_type);

        for (const auto& [load, offset] : members) {
            // Channels share the shift that differs between lanes, and then the narrower word.
            int64_t channel = 0;
            for (const Gather& other : are_sure ? members : std::span<const Gather>())
                if (const int64_t ahead = as_integer(offset - other.offset).value_or(0);
                    (ahead + 1) * load->type.bytes() <= shortest_word)
                    channel = std::max(channel, ahead);
            const Expr part = shifted(word, in_i32(Op::Sub, narrowed(offset - channel), start), load->type);
            const Type bits{Type::Kind::UInt, load->type.bits};
            const Expr element =
                build(Op::Cast, bits, {shifted(build(Op::Cast, types::u32, {part}), number(channel), load->type)});
            replacements_[load] = bits == load->type ? element : build(Op::Reinterpret, load->type, {element});
        }
    }

    /// Without its first `count` elements. The mask spares the test for a count that is too large.
    Expr shifted(Expr word, Expr count, Type element) const {
        const Expr bits = in_i32(Op::And, in_i32(Op::Mul, count, number(element.bits)), number(word->type.bits - 1));
        return build(Op::Shr, word->type, {word, bits});
    }

    const Lowered& lowered_;
    Graph& graph_;
    Dependents varies_;
    ExprSet sure_;
    Prover prover_;
    ExprMap replacements_;
    Expr fits_; ///< whether the regions suit the words
};

void gather_words(Block& block, const Lowered& lowered) {
    replace_each(block, [&](Stmt stmt) {
        if (stmt.as<For>() != nullptr && stmt.as<For>()->kind == LoopKind::Vector) {
            const WordMaker maker(lowered, stmt);
            return maker.convert(std::move(stmt));
        }
        if (stmt.as<Kernel>() == nullptr)
            for (Block* inner : blocks_in(stmt)) gather_words(*inner, lowered);
        return block_of(std::move(stmt));
    });
}

} // namespace

void gather_words(Lowered& lowered) { gather_words(lowered.body, lowered); }

} // namespace hlsc

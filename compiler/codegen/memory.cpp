// Loads and stores. A vector access is taken apart lane by lane, into runs of elements at constant distances. That one
// rule finds dense, reversed, strided, interleaved, halved and two-dimensional accesses. The rest are gathered,
// in gathers.cpp.
#include "arith/algebra.hpp"
#include "arith/lattice.hpp"
#include "codegen/emitter.hpp"

#include <algorithm>
#include <bit>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <numeric>

namespace hlsc {
namespace {

/// A run may load this many elements for each that it uses.
constexpr int64_t sparsest_run = 4;

std::optional<int64_t> constant_stride(const Value* stride) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(stride);
    return constant != nullptr ? std::optional(constant->getSExtValue()) : std::nullopt;
}

Range range_of(const Buffer& parameter, size_t d) {
    const Dimension& dimension = parameter.parameter->dimensions[d];
    return dimension.demanded.value_or(Range{dimension.min, dimension.max, true});
}

/// The first `lanes` of a vector, with zeros past its end.
Value* with_lanes(Builder& b, Value* vector, unsigned lanes) {
    if (lanes == lanes_of(vector)) return vector;
    std::vector<int> order(lanes);
    for (unsigned i = 0; i < lanes; ++i) order[i] = static_cast<int>(std::min(i, lanes_of(vector)));
    return b.CreateShuffleVector(vector, llvm::Constant::getNullValue(vector->getType()), order);
}

/// LLVM widens a masked access that does not fill whole registers, and may leave the added lanes active. So we do it.
unsigned masked_lanes(llvm::Type* element, int64_t length) {
    return std::max(std::bit_ceil(static_cast<unsigned>(length)), 128 / element->getScalarSizeInBits());
}

Value* masked_load(Builder& b, llvm::Type* element, Value* pointer, Value* mask,
                   const std::function<Value*(llvm::Instruction*)>& annotate) {
    auto* type = llvm::FixedVectorType::get(element, masked_lanes(element, lanes_of(mask)));
    Value* loaded =
        annotate(b.CreateMaskedLoad(type, pointer, natural_alignment(element),
                                    with_lanes(b, mask, type->getNumElements()), llvm::Constant::getNullValue(type)));
    return with_lanes(b, loaded, lanes_of(mask));
}

/// Whether `order` turns a square of `rows` vectors over.
bool is_transposition(std::span<const int> order, size_t rows, size_t width) {
    if (rows != width || rows < 4 || !std::has_single_bit(rows) || order.size() != rows * rows) return false;
    for (size_t i = 0; i < order.size(); ++i)
        if (static_cast<size_t>(order[i]) != i % rows * rows + i / rows) return false;
    return true;
}

/// Each round swaps one bit of the row with that bit of the column. LLVM would build each row from all the others.
std::vector<Value*> transposed(Builder& b, std::vector<Value*> rows) {
    const int side = static_cast<int>(rows.size());
    for (int bit = side / 2; bit > 0; bit /= 2) {
        std::vector<int> upper, lower;
        for (int column = 0; column < side; ++column) {
            upper.push_back((column & bit) != 0 ? side + column - bit : column);
            lower.push_back(upper.back() + bit);
        }
        for (int row = 0; row < side; ++row)
            if ((row & bit) == 0)
                std::tie(rows[row], rows[row + bit]) =
                    std::pair(b.CreateShuffleVector(rows[row], rows[row + bit], upper),
                              b.CreateShuffleVector(rows[row], rows[row + bit], lower));
    }
    return rows;
}

} // namespace

llvm::Type* Emitter::element_type(BufferId buffer) const {
    return memory_type(b_.getContext(), unit_.lowered.buffers[buffer].type);
}

bool Emitter::has_masked_moves(BufferId buffer) const {
    return unit_.lowered.target.masks_runs_of(unit_.lowered.buffers[buffer].type);
}

/// No two buffers overlap unless both are only read, so each is a type of its own to LLVM's alias analysis.
llvm::Instruction* Emitter::annotated(llvm::Instruction* access, BufferId buffer) {
    llvm::MDBuilder metadata(b_.getContext());
    llvm::MDNode* type = metadata.createTBAAScalarTypeNode(std::to_string(buffer), metadata.createTBAARoot("buffers"));
    access->setMetadata(llvm::LLVMContext::MD_tbaa, metadata.createTBAAStructTagNode(type, type, 0));
    if (views_.at(buffer).is_read_only && llvm::isa<llvm::LoadInst>(access))
        access->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(b_.getContext(), {}));
    return access;
}

/// What the innermost loop leaves alone comes first, so that it is hoisted. Constants come last, so that neighbouring
/// accesses share all but a displacement.
Value* Emitter::address(BufferId buffer, std::span<const Expr> coordinates, int64_t shift) {
    const View& view = views_.at(buffer);
    const bool is_on_chip = call_ == nullptr && view.base->getType()->getPointerAddressSpace() != global_space;
    const unsigned bits = is_on_chip ? 32 : 64;
    Value* pointer = view.base;
    const auto advance = [&](Value* count, Value* stride) {
        if (constant_stride(count) == 0) return;
        Value* offset = constant_stride(stride) == 1 ? count : b_.CreateMul(count, resized(stride, bits));
        pointer = b_.CreateGEP(element_type(buffer), pointer, offset);
    };
    std::vector<Expr> moving(coordinates.size());
    for (size_t d = coordinates.size(); d-- > 0;) {
        const std::optional<int64_t> stride = constant_stride(view.strides[d]);
        std::vector<Term> terms = terms_of(coordinates[d]);
        std::erase_if(terms, [&](const Term& term) {
            return call_ == nullptr || innermost_ == nullptr || !depends_on(term.atom, innermost_->variable);
        });
        moving[d] = sum_of(unit_.lowered.graph(), terms);
        advance(index(base_of(coordinates[d] - moving[d]), bits), view.strides[d]);
        if (!stride) advance(resized(b_.getInt64(constant_of(coordinates[d])), bits), view.strides[d]);
        shift += stride.value_or(0) * constant_of(coordinates[d]);
    }
    for (size_t d = coordinates.size(); d-- > 0;) advance(index(moving[d], bits), view.strides[d]);
    advance(b_.getInt64(shift), b_.getInt64(1));
    return pointer;
}

/// One address, and each lane's offset from it.
std::pair<Value*, Value*> Emitter::lane_addresses(BufferId buffer, std::span<const Expr> coordinates) {
    const View& view = views_.at(buffer);
    Graph& graph = unit_.lowered.graph();
    std::vector<Expr> uniform;
    Expr with_constant_strides = graph.index(0);
    Value* offsets = nullptr;
    for (size_t d = 0; d < coordinates.size(); ++d) {
        std::vector<Term> terms = terms_of(coordinates[d]);
        std::erase_if(terms, [&](const Term& term) { return !is_varying(term.atom); });
        const Expr varying = sum_of(graph, terms);
        uniform.push_back(coordinates[d] - varying);
        if (const std::optional<int64_t> stride = constant_stride(view.strides[d])) {
            with_constant_strides = with_constant_strides + varying * *stride;
        } else if (!terms.empty()) {
            Value* part = b_.CreateMul(widened(index(varying)), widened(view.strides[d]));
            offsets = offsets == nullptr ? part : b_.CreateAdd(offsets, part);
        }
    }
    Value* rest = widened(value(with_constant_strides));
    return {address(buffer, uniform), offsets == nullptr ? rest : b_.CreateAdd(offsets, resized(rest, 64))};
}

/// Empty where the lanes have no simple pattern.
const std::vector<Expr>& Emitter::in_each_lane(Expr base) {
    const auto [entry, is_new] = in_each_lane_.try_emplace(base);
    if (!is_new) return entry->second;
    bool is_simple = true;
    visit(base, [&](Expr e) {
        if (!is_varying(e)) return false;
        const bool is_lane = std::ranges::find(lanes_, e, &Lane::variable) != lanes_.end();
        is_simple &= is_lane || e->op == Op::Sum || ((e->op == Op::Div || e->op == Op::Mod) && e[1]->op == Op::Const);
        return is_simple;
    });
    if (!is_simple) return entry->second;
    std::vector<Expr> values{base};
    for (const auto [variable, width] : lanes_) {
        std::vector<Expr> finer;
        for (const Expr coarse : values)
            for (unsigned i = 0; i < width; ++i) finer.push_back(substitute(coarse, variable, base->graph->index(i)));
        values = std::move(finer);
    }
    return entry->second = std::move(values);
}

/// Empty if the access is better gathered.
std::vector<Emitter::Run> Emitter::runs_of(BufferId buffer, std::span<const Expr> coordinates) {
    const View& view = views_.at(buffer);
    for (const Expr coordinate : coordinates)
        if (in_each_lane(base_of(coordinate)).empty()) return {};
    std::vector<Run> runs;
    for (unsigned lane = 0; lane < lane_count_; ++lane) {
        std::vector<Expr> start;
        int64_t offset = 0;
        for (size_t d = 0; d < coordinates.size(); ++d) {
            const Expr part = in_each_lane(base_of(coordinates[d]))[lane];
            const std::optional<int64_t> stride = constant_stride(view.strides[d]);
            start.push_back(stride ? base_of(part) : part + constant_of(coordinates[d]));
            offset += stride.value_or(0) * (constant_of(part) + constant_of(coordinates[d]));
        }
        auto run = std::ranges::find(runs, start, &Run::start);
        if (run == runs.end()) run = runs.insert(run, {start});
        run->lanes.push_back(lane);
        run->offsets.push_back(offset);
    }
    if (runs.size() > 1 && runs.size() * 2 > lane_count_) return {};

    // A dense stride can be longer than a row, as in a small tile that is vectorized both ways.
    const int64_t bytes = unit_.lowered.buffers[buffer].type.bytes();
    std::vector<Run> pieces;
    for (const Run& run : runs) {
        std::vector<size_t> order(run.lanes.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {}, [&](size_t i) { return std::pair(run.offsets[i], i); });
        for (size_t k = 0; k < order.size(); ++k) {
            const int64_t offset = run.offsets[order[k]];
            const int64_t gap = k == 0 ? INT32_MAX : offset - run.offsets[order[k - 1]];
            if (gap > sparsest_run || gap * bytes >= widest_gap) pieces.push_back({run.start, {}, {}, offset});
            pieces.back().lanes.push_back(run.lanes[order[k]]);
            pieces.back().offsets.push_back(offset - pieces.back().shift);
            pieces.back().length = pieces.back().offsets.back() + 1;
        }
    }
    return pieces.size() > 1 && pieces.size() * 2 > lane_count_ ? std::vector<Run>() : pieces;
}

/// Of the run's element at `offset`, in a buffer that the schedule says is aligned.
llvm::Align Emitter::alignment_of(BufferId id, const Run& run, int64_t offset) {
    const Buffer& buffer = unit_.lowered.buffers[id];
    if (buffer.alignment <= buffer.type.bytes()) return natural_alignment(element_type(id));
    Expr distance = unit_.lowered.graph().index(run.shift + offset);
    for (size_t d = 0; d < run.start.size(); ++d)
        distance = distance + (run.start[d] - unit_.lowered.bounds.variables->interval_of(range_of(buffer, d)).min) *
                                  buffer.strides[d];
    return alignment_at(distance, buffer.type, buffer.alignment);
}

/// Of the element that lies `distance` elements from one that is aligned to `bytes`.
llvm::Align Emitter::alignment_at(Expr distance, Type type, int64_t bytes) {
    std::unordered_map<Expr, Lattice> known;
    const Lattice elements = lattice_of(Rewriter(steps_)(distance), known);
    return llvm::Align(std::gcd(std::gcd(elements.stride, elements.shift) * type.bytes(), bytes));
}

/// LLVM joins a GPU thread's adjacent accesses where it knows that they are aligned.
llvm::Align Emitter::alignment_of(BufferId buffer, std::span<const Expr> point) {
    if (call_ != nullptr) return natural_alignment(element_type(buffer));
    const View& view = views_.at(buffer);
    if (view.base->getType()->getPointerAddressSpace() != shared_space)
        return alignment_of(buffer, {.start = {point.begin(), point.end()}}, 0);
    Expr distance = unit_.lowered.graph().index(0);
    for (size_t d = 0; d < point.size(); ++d)
        distance = distance + point[d] * constant_stride(view.strides[d]).value_or(1);
    return alignment_at(distance, unit_.lowered.buffers[buffer].type, widest_access_bytes);
}

/// Which elements of the run an active lane uses. No two lanes may share one.
Value* Emitter::mask_of(const Run& run) {
    Value* active = mask_ != nullptr ? widened(mask_) : widened(b_.getTrue());
    std::vector<int> users(run.length, static_cast<int>(lane_count_));
    for (size_t i = 0; i < run.lanes.size(); ++i) users[run.offsets[i]] = static_cast<int>(run.lanes[i]);
    return b_.CreateShuffleVector(active, llvm::Constant::getNullValue(active->getType()), users);
}

Value* Emitter::load_runs(BufferId buffer, std::span<const Run> runs) {
    llvm::Type* element = element_type(buffer);
    std::vector<Value*> chunks;
    std::vector<std::pair<size_t, int64_t>> sources(lane_count_);
    for (const Run& run : runs) {
        prefetch_next_row(buffer, run);
        // A length that no register has is read as whole vectors, the last overlapping the one before.
        const bool is_whole = mask_ != nullptr || run.length == static_cast<int64_t>(run.lanes.size());
        const auto width =
            is_whole ? run.length : static_cast<int64_t>(std::bit_floor(std::min<uint64_t>(run.length, lane_count_)));
        auto* type = llvm::FixedVectorType::get(element, static_cast<unsigned>(width));
        for (int64_t covered = 0; covered < run.length; covered += width) {
            const int64_t start = std::min(covered, run.length - width);
            Value* pointer = address(buffer, run.start, run.shift + start);
            for (size_t i = 0; i < run.lanes.size(); ++i)
                if (run.offsets[i] >= covered) sources[run.lanes[i]] = {chunks.size(), run.offsets[i] - start};
            const auto annotate = [&](llvm::Instruction* access) { return annotated(access, buffer); };
            chunks.push_back(mask_ == nullptr
                                 ? annotate(b_.CreateAlignedLoad(type, pointer, alignment_of(buffer, run, start)))
                                 : masked_load(b_, element, pointer, mask_of(run), annotate));
        }
    }
    const unsigned widest = lanes_of(*std::ranges::max_element(chunks, {}, lanes_of));
    for (Value*& chunk : chunks)
        if (lanes_of(chunk) < widest)
            chunk =
                b_.CreateShuffleVector(chunk, llvm::createSequentialMask(0, lanes_of(chunk), widest - lanes_of(chunk)));
    std::vector<int> order;
    for (const auto& [chunk, position] : sources) order.push_back(static_cast<int>(chunk * widest + position));
    if (is_transposition(order, chunks.size(), widest)) return llvm::concatenateVectors(b_, transposed(b_, chunks));
    Value* all = chunks.size() == 1 ? chunks[0] : llvm::concatenateVectors(b_, chunks);
    return llvm::ShuffleVectorInst::isIdentityMask(order, static_cast<int>(lanes_of(all)))
               ? all
               : b_.CreateShuffleVector(all, order);
}

void Emitter::store_run(BufferId buffer, const Run& run, Value* value) {
    std::vector<int> order(run.length, llvm::PoisonMaskElem);
    for (size_t i = 0; i < run.lanes.size(); ++i) order[run.offsets[i]] = static_cast<int>(run.lanes[i]);
    if (!llvm::ShuffleVectorInst::isIdentityMask(order, static_cast<int>(lane_count_)))
        value = b_.CreateShuffleVector(value, order);
    Value* pointer = address(buffer, run.start, run.shift);
    const llvm::Align alignment = alignment_of(buffer, run, 0);
    const unsigned lanes = masked_lanes(element_type(buffer), run.length);
    if (mask_ != nullptr || run.length != static_cast<int64_t>(run.lanes.size()))
        annotated(
            b_.CreateMaskedStore(with_lanes(b_, value, lanes), pointer, alignment, with_lanes(b_, mask_of(run), lanes)),
            buffer);
    else if (!stream(buffer, run, pointer, value))
        annotated(b_.CreateAlignedStore(value, pointer, alignment), buffer);
}

Value* Emitter::load(Expr e) {
    const auto buffer = static_cast<BufferId>(e->payload);
    llvm::Type* element = element_type(buffer);
    const auto shares_elements = [](const Run& run) {
        return std::ranges::adjacent_find(run.offsets) != run.offsets.end();
    };
    Value* result = nullptr;
    if (e->type != unit_.lowered.buffers[buffer].type) {
        llvm::Type* word = memory_type(b_.getContext(), e->type);
        result =
            is_varying(e)
                ? move_lanes(true, buffer, e->args, widened(llvm::Constant::getNullValue(word)))
                : annotated(b_.CreateAlignedLoad(word, address(buffer, e->args), natural_alignment(element)), buffer);
    } else if (!is_varying(e)) {
        result =
            annotated(b_.CreateAlignedLoad(element, address(buffer, e->args), alignment_of(buffer, e->args)), buffer);
    } else if (const std::vector<Run> runs = runs_of(buffer, e->args);
               !runs.empty() &&
               (mask_ == nullptr || (has_masked_moves(buffer) && std::ranges::none_of(runs, shares_elements)))) {
        result = load_runs(buffer, runs);
    } else if (result = look_up_in_row(e); result == nullptr) {
        const auto gather = [&] {
            return move_lanes(true, buffer, e->args, widened(llvm::Constant::getNullValue(element)));
        };
        result = runs.empty() ? gather() : if_all_active([&] { return load_runs(buffer, runs); }, gather);
    }

    return e->type.is_bool() ? b_.CreateIsNotNull(result) : result;
}

void Emitter::store(BufferId buffer, std::span<const Expr> coordinates, Value* value) {
    llvm::Type* element = element_type(buffer);
    if (unit_.lowered.buffers[buffer].type.is_bool())
        value = b_.CreateZExt(value, value->getType()->getWithNewType(element));
    if (lanes_.empty()) {
        annotated(b_.CreateAlignedStore(value, address(buffer, coordinates), alignment_of(buffer, coordinates)),
                  buffer);
        return;
    }
    const std::vector<Run> runs = runs_of(buffer, coordinates);
    const auto is_storable = [&](const Run& run) {
        if (std::ranges::adjacent_find(run.offsets) != run.offsets.end()) return false;
        const bool is_dense = run.length == static_cast<int64_t>(run.lanes.size());
        // Before AVX-512, a masked store is slower than the scalar stores that it would save.
        return is_dense || unit_.lowered.target.masks_runs_of(types::u8);
    };
    const auto store_runs = [&]() -> Value* {
        for (const Run& run : runs) store_run(buffer, run, widened(value));
        return nullptr;
    };
    const auto scatter = [&] { return move_lanes(false, buffer, coordinates, widened(value)); };
    if (runs.empty() || !std::ranges::all_of(runs, is_storable))
        scatter();
    else if (mask_ == nullptr || has_masked_moves(buffer))
        store_runs();
    else
        if_all_active(store_runs, scatter);
}

} // namespace hlsc

// A gather from a row that fits a few registers is a permutation of them. Only the pipeline's own memory is read this
// way, since the last register may pass the end of the row: every host allocation has room for that.
#include "codegen/emitter.hpp"

#include <bit>
#include <hls/abi.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace hlsc {
namespace {

/// The instructions that pick each lane from one register, and from two.
struct Permutes {
    llvm::Intrinsic::ID of_one = 0, of_two = 0;
    int64_t most_registers = 0; ///< for which they beat a load for each lane
};

Permutes permutes_of(const Target& target, unsigned bits) {
    using namespace llvm::Intrinsic;
    if (target.vector_bytes == 32 && bits == 32) return {x86_avx2_permd, 0, 4};
    if (target.vector_bytes != 64) return {};
    if (bits == 32) return {x86_avx512_permvar_si_512, x86_avx512_vpermi2var_d_512, 16};
    if (bits == 16) return {x86_avx512_permvar_hi_512, x86_avx512_vpermi2var_hi_512, 32};
    if (bits == 8 && target.features.find("+avx512vbmi,") != std::string::npos)
        return {x86_avx512_permvar_qi_512, x86_avx512_vpermi2var_qi_512, 32};
    return {};
}

/// The elements of `registers` at `positions`, which are as many as one of them holds.
Value* permute(Builder& b, const Permutes& permutes, std::span<Value* const> registers, Value* positions) {
    Value* low_bits = b.CreateZExtOrTrunc(positions, registers[0]->getType());
    if (registers.size() == 1) return b.CreateIntrinsic(permutes.of_one, {registers[0], low_bits});
    if (registers.size() == 2 && permutes.of_two != 0)
        return b.CreateIntrinsic(permutes.of_two, {registers[0], low_bits, registers[1]});
    const size_t half = std::bit_ceil(registers.size()) / 2;
    return b.CreateSelect(b.CreateIsNull(b.CreateAnd(positions, half * lanes_of(positions))),
                          permute(b, permutes, registers.first(half), positions),
                          permute(b, permutes, registers.subspan(half), positions));
}

} // namespace

/// Null unless permutes pay for a row of `length` elements.
Value* Emitter::permute_row(Value* row, llvm::Type* element, int64_t length, Value* positions,
                            const std::function<Value*(llvm::Instruction*)>& annotate) {
    const Target& target = unit_.lowered.target;
    const unsigned bits = element->getScalarSizeInBits();
    const Permutes permutes = permutes_of(target, bits);
    const unsigned width = target.vector_bytes * 8 / bits;
    const int64_t count = (length - 1) / width + 1;
    if (count * width > permutes.most_registers * std::min(width, lane_count_)) return nullptr;

    auto* type = llvm::FixedVectorType::get(b_.getIntNTy(bits), width);
    std::vector<Value*> registers;
    for (int64_t i = 0; i < count; ++i)
        registers.push_back(b_.CreateFreeze(
            annotate(b_.CreateAlignedLoad(type, b_.CreateConstGEP1_64(type, row, i), natural_alignment(element)))));
    positions = resized(b_.CreateFreeze(widened(positions)), std::max(bits, 16U));
    std::vector<Value*> pieces;
    for (unsigned first = 0; first < lane_count_; first += width) {
        std::vector<int> order(width);
        for (unsigned i = 0; i < width; ++i) order[i] = static_cast<int>(std::min(first + i, lane_count_ - 1));
        pieces.push_back(permute(b_, permutes, registers, b_.CreateShuffleVector(positions, order)));
    }
    Value* all = pieces.size() == 1 ? pieces[0] : llvm::concatenateVectors(b_, pieces);
    all = b_.CreateShuffleVector(all, llvm::createSequentialMask(0, lane_count_, 0));
    return b_.CreateBitCast(all, all->getType()->getWithNewType(element));
}

/// Whether every lane reads the same row of the pipeline's own memory.
bool Emitter::stays_in_row(Expr load, Dependents& varies) const {
    const Buffer& buffer = unit_.lowered.buffers[load->payload];
    return buffer.parameter == nullptr && (buffer.sides & hls_side_device) == 0 && load->type == buffer.type &&
           !load->args.empty() && varies(load[0]) && std::ranges::none_of(load->args.subspan(1), std::ref(varies));
}

/// The most elements in a row whose length is found at run time.
int64_t Emitter::short_row(Expr load) const { return 2 * unit_.lowered.target.vector_bytes / load->type.bytes(); }

/// Null if the load must be gathered.
Value* Emitter::look_up_in_row(Expr load) {
    if (!stays_in_row(load, is_varying_)) return nullptr;
    const auto buffer = static_cast<BufferId>(load->payload);
    const auto* fixed = llvm::dyn_cast<llvm::ConstantInt>(views_.at(buffer).strides[1]);
    if (fixed == nullptr && !short_rows_.contains(buffer)) return nullptr;
    std::vector<Expr> start(load->args.begin(), load->args.end());
    start[0] = load->graph->index(0);
    return permute_row(address(buffer, start), element_type(buffer),
                       fixed != nullptr ? fixed->getSExtValue() : short_row(load), value(load[0]),
                       [&](llvm::Instruction* access) { return annotated(access, buffer); });
}

/// Emits a vector loop that looks data up in rows of unknown length twice: once for when they are all short.
void Emitter::emit_for_row_lengths(const For& loop) {
    std::vector<Expr> lanes{loop.variable}, roots;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
        if (const auto* inner = stmt.as<For>(); inner != nullptr && inner->kind == LoopKind::Vector)
            lanes.push_back(inner->variable);
        if (const auto* store = stmt.as<Store>()) std::ranges::copy(store->values, std::back_inserter(roots));
    });
    Dependents varies(lanes);
    const std::set<BufferId> written = accesses_in(loop.body).written;
    std::set<BufferId> tables;
    Value* are_short = b_.getTrue();
    for (const Expr load : accesses_in(roots)) {
        const auto buffer = static_cast<BufferId>(load->payload);
        if (load->op != Op::Load || !stays_in_row(load, varies) || !load[0]->reads || written.contains(buffer) ||
            permutes_of(unit_.lowered.target, load->type.bytes() * 8).of_one == 0)
            continue;
        Value* length = views_.at(buffer).strides[1];
        if (!llvm::isa<llvm::Constant>(length) && tables.insert(buffer).second)
            are_short = b_.CreateAnd(are_short, b_.CreateICmpSLE(length, b_.getInt64(short_row(load))));
    }
    if (tables.empty()) return emit_vector(loop);
    emit_either(
        are_short,
        [&] {
            short_rows_ = tables;
            emit_vector(loop);
            short_rows_.clear();
        },
        [&] { emit_vector(loop); });
}

} // namespace hlsc

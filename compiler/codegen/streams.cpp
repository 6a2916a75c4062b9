// Rows that come from memory or go to it. Reads ask for the next row early, and a large output is written around the
// caches, which saves reading each of its lines first.
#include "arith/algebra.hpp"
#include "codegen/emitter.hpp"
#include "ir/limits.hpp"

#include <llvm/IR/IntrinsicsX86.h>

namespace hlsc {
namespace {

/// More rows than this would crowd out the loop's own loads.
constexpr size_t most_rows = 8;

int64_t coefficient_of(Expr variable, Expr e) {
    const std::vector<Term> terms = terms_of(e);
    const auto term = std::ranges::find(terms, variable, &Term::atom);
    return term != terms.end() ? term->coefficient : 0;
}

} // namespace

/// Rows that do not start on lines would share some with ordinary stores, which costs more than streaming saves.
Value* Emitter::streaming_mask(const Parameter& output, const View& view) {
    const Target& target = unit_.lowered.target;
    Limits sizes = exactly(output.type.bytes());
    for (const Dimension& dimension : output.dimensions) {
        const std::optional<Range>& range = dimension.demanded;
        sizes = sizes * (range ? range->end->limits - range->min->limits : dimension.extent->limits);
    }
    // Another thread could run the update before the first definition's stores had landed.
    if (unit_.lowered.pipeline.funcs[output.func].has_updates()) return nullptr;
    if (target.architecture != Architecture::X86 || sizes.max <= target.smallest_streamed_bytes) return nullptr;
    Value* bytes = b_.getInt64(output.type.bytes());
    for (const Dimension& dimension : output.dimensions) bytes = b_.CreateMul(bytes, index(dimension.extent));
    Value* strides = b_.getInt64(0);
    for (Value* stride : view.strides)
        if (!llvm::isa<llvm::Constant>(stride)) strides = b_.CreateOr(stride, strides);
    Value* is_ragged = b_.CreateIsNotNull(b_.CreateAnd(strides, cache_line / output.type.bytes() - 1));
    Value* is_small = b_.CreateICmpSLT(bytes, b_.getInt64(target.smallest_streamed_bytes));
    return b_.CreateSExt(b_.CreateOr(is_small, is_ragged), b_.getInt64Ty());
}

/// How many bytes an access moves on in each iteration of the innermost loop, if it stays in its row. Otherwise 0.
int64_t Emitter::bytes_per_step(BufferId buffer, std::span<const Expr> coordinates) {
    if (innermost_ == nullptr || innermost_->step->op != Op::Const) return 0;
    int64_t elements = 0;
    for (size_t d = 0; d < coordinates.size(); ++d) {
        if (!depends_on(coordinates[d], innermost_->variable)) continue;
        const auto* stride = llvm::dyn_cast<llvm::ConstantInt>(views_.at(buffer).strides[d]);
        const int64_t coefficient = coefficient_of(innermost_->variable, coordinates[d]);
        if (stride == nullptr || coefficient <= 0) return 0;
        elements += coefficient * stride->getSExtValue();
    }
    return elements * innermost_->step->payload * unit_.lowered.buffers[buffer].type.bytes();
}

/// The processor's own prefetching follows a row only while the loop is in it.
void Emitter::prefetch_next_row(BufferId buffer, const Run& run) {
    const View& view = views_.at(buffer);
    const int64_t bytes = bytes_per_step(buffer, run.start);
    const auto is_open = [](Value* stride) { return !llvm::isa<llvm::Constant>(stride); };
    const auto strides = std::span(view.strides).first(run.start.size());
    const auto row = static_cast<size_t>(std::ranges::find_if(strides, is_open) - strides.begin());
    if ((!view.is_read_only && view.streaming_mask == nullptr) || mask_ != nullptr || bytes < cache_line / 4 ||
        bytes > 8 * cache_line || row == strides.size())
        return;

    // A loop that reads every other row needs the one after next.
    int64_t ahead = 1;
    for (const Term& term : terms_of(run.start[row]))
        if (term.atom->op == Op::Var && term.coefficient <= 4) ahead = std::max(ahead, term.coefficient);
    std::vector<Expr> next = run.start;
    next[row] = next[row] + ahead;
    // No buffer holds indices, so this is no load that the program has.
    const Expr key = next[row]->graph->make(Op::Load, types::index, next, buffer);
    if (known_.contains(key) || ++prefetched_rows_ > most_rows) return;
    bind(key, b_.getTrue());
    Value* pointer = address(buffer, next, run.shift);
    for (int64_t offset = 0; offset < bytes; offset += cache_line)
        prefetch_on_host(b_, b_.CreateConstGEP1_64(b_.getInt8Ty(), pointer, offset));
}

/// Stores whole lines around the caches if the buffer is large and `pointer` is aligned. False if it stored nothing.
bool Emitter::stream(BufferId buffer, const Run& run, Value* pointer, Value* value) {
    const int64_t bytes = run.length * unit_.lowered.buffers[buffer].type.bytes();
    const int64_t unit = unit_.lowered.target.vector_bytes;
    Value* unless = views_.at(buffer).streaming_mask;
    const bool fills_lines =
        bytes % cache_line == 0 || (bytes % unit == 0 && bytes_per_step(buffer, run.start) == bytes);
    if (unless == nullptr || !fills_lines) return false;
    Value* low_bits = b_.CreateOr(unless, (bytes % cache_line == 0 ? cache_line : unit) - 1);
    emit_either(
        b_.CreateIsNull(b_.CreateAnd(b_.CreatePtrToInt(pointer, b_.getInt64Ty()), low_bits)),
        [&] {
            // Volatile, or LLVM might merge it with the other.
            annotated(b_.CreateAlignedStore(value, pointer, llvm::Align(unit), true), buffer)
                ->setMetadata(llvm::LLVMContext::MD_nontemporal,
                              llvm::MDNode::get(b_.getContext(), llvm::ConstantAsMetadata::get(b_.getInt32(1))));
        },
        [&] {
            prefetch_next_row(buffer, run);
            annotated(b_.CreateAlignedStore(value, pointer, alignment_of(buffer, run, 0)), buffer);
        });
    streamed_.insert(buffer);
    return true;
}

/// Other threads may see streamed stores late, unless a fence follows them.
void Emitter::finish() {
    for (const BufferId buffer : streamed_)
        emit_if(b_.CreateIsNull(views_.at(buffer).streaming_mask),
                [&] { b_.CreateIntrinsic(llvm::Intrinsic::x86_sse_sfence, {}); });
    b_.CreateRet(b_.getInt32(0));
}

} // namespace hlsc

// What `-profile` and `-trace` add to the code.
#include "codegen/emitter.hpp"

#include <fmt/core.h>
#include <hls/abi.h>
#include <llvm/IR/Module.h>

namespace hlsc {

uint32_t ProfileRows::number_of(const std::string& name) {
    auto found = std::ranges::find(all, name, [](const auto& row) { return row.first; });
    if (found == all.end()) found = all.insert(found, {name, 0});
    return static_cast<uint32_t>(found - all.begin());
}

/// Empty for a thread's working values.
std::string Emitter::profile_name_of(BufferId id) const {
    const Buffer& buffer = unit_.lowered.buffers[id];
    if (buffer.is_table) return buffer.name.substr(0, buffer.name.rfind('.'));
    return buffer.parameter != nullptr || buffer.region.needed ? unit_.lowered.pipeline.funcs[buffer.func].path : "";
}

/// The row changes at the largest statements that compute one func, so most inner loops have no store for it.
void Emitter::emit_profiled(const Stmt& stmt, const std::function<void()>& emit_it) {
    if (unit_.profile == nullptr || call_ == nullptr || has_profile_row_) return emit_it();
    std::set<std::string> names;
    for (const BufferId buffer : accesses_in({&stmt, 1}).written) names.insert(profile_name_of(buffer));
    names.erase("");
    if (const auto* kernel = stmt.as<Kernel>()) names = {kernel->name};
    const bool launches =
        contains({&stmt, 1}, [&](const Stmt& inner) { return &inner != &stmt && inner.as<Kernel>() != nullptr; });
    has_profile_row_ = names.size() == 1 && !launches;

    if (profile_position_ == nullptr) {
        const llvm::IRBuilderBase::InsertPointGuard guard(b_);
        const llvm::DebugLoc location = b_.getCurrentDebugLocation();
        b_.SetInsertPoint(&function_->getEntryBlock(), function_->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
        b_.SetCurrentDebugLocation(location);
        profile_position_ = call_runtime("hls_profile_position", b_.getPtrTy(), {});
    }
    // A Store's neighbours may be its temporaries' stores, which keep its row.
    if (stmt.as<Store>() == nullptr || has_profile_row_) {
        const uint32_t row = has_profile_row_ ? unit_.profile->number_of(*names.begin()) : 0;
        llvm::StoreInst* mark = b_.CreateStore(b_.getInt32(row), profile_position_, true);
        mark->setAtomic(llvm::AtomicOrdering::Monotonic);
    }
    emit_it();
    has_profile_row_ = false;
}

void Emitter::profile_memory(const Allocate& allocate, Value* bytes) {
    const std::string name = unit_.profile != nullptr ? profile_name_of(allocate.buffer) : "";
    if (name.empty()) return;
    const uint32_t row = unit_.profile->number_of(name);
    if (releases_.empty() || releases_.back().buffer != allocate.buffer) {
        const Buffer& buffer = unit_.lowered.buffers[allocate.buffer];
        int64_t& local_bytes = unit_.profile->all[row].second;
        // A tuple's elements add up, and a func's copies in other places do not.
        const int64_t before = buffer.first == allocate.buffer ? 0 : local_bytes;
        local_bytes = std::max(local_bytes, before + llvm::cast<llvm::ConstantInt>(bytes)->getSExtValue());
        return;
    }
    const auto note = [this, row](Value* change) {
        call_runtime("hls_profile_memory", b_.getVoidTy(), {b_.getInt32(row), change});
    };
    // A device allocation is made later, and may then turn out too large.
    bytes = b_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, bytes, b_.getInt64(int64_t{1} << 48));
    note(bytes);
    releases_.back().emit = [this, note, bytes, release = releases_.back().emit] {
        release();
        note(b_.CreateNeg(bytes));
    };
}

Value* Emitter::trace(Expr e) {
    const auto [callee, is_store] = TracedAccess::of(e);
    const Func& func = unit_.lowered.pipeline.funcs[callee.func];
    Value* result = value(e[0]);
    const unsigned lanes = is_varying(e) ? lane_count_ : 1;
    const auto in_lanes = [&](Value* v, llvm::Type* type) {
        v = is_varying(e) ? widened(v) : v;
        return v->getType()->isIntOrIntVectorTy(1) ? b_.CreateZExt(v, v->getType()->getWithNewType(type)) : v;
    };
    const auto in_memory = [&](Value* v) {
        return b_.CreateAlignedStore(v, stack_slot(v->getType()), llvm::Align(8))->getPointerOperand();
    };

    const size_t rank = func.rank();
    Value* coordinates = stack_slot(b_.getInt32Ty(), lanes * rank);
    for (size_t d = 0; d < rank; ++d) {
        Value* all = in_lanes(index(e[d + 1], 32), nullptr);
        for (unsigned lane = 0; lane < lanes; ++lane)
            b_.CreateStore(lanes_of(all) > 0 ? b_.CreateExtractElement(all, lane) : all,
                           b_.CreateConstGEP1_64(b_.getInt32Ty(), coordinates, lane * rank + d));
    }
    const std::string name = func.types.size() == 1 ? func.path : fmt::format("{}[{}]", func.path, callee.element);
    const std::pair<size_t, Value*> fields[] = {
        {offsetof(hls_trace_event_t, algorithm), text(unit_.lowered.pipeline.name)},
        {offsetof(hls_trace_event_t, func), text(name)},
        {offsetof(hls_trace_event_t, kind), b_.getInt32(is_store ? hls_trace_store : hls_trace_load)},
        {offsetof(hls_trace_event_t, type), runtime_type(b_.getContext(), e->type)},
        {offsetof(hls_trace_event_t, rank), b_.getInt32(static_cast<uint32_t>(rank))},
        {offsetof(hls_trace_event_t, coordinates), coordinates},
        {offsetof(hls_trace_event_t, value), in_memory(in_lanes(result, b_.getInt8Ty()))}};
    Value* event = stack_slot(b_.getInt8Ty(), sizeof(hls_trace_event_t));
    for (const auto& [offset, field] : fields)
        b_.CreateStore(field, b_.CreateConstGEP1_64(b_.getInt8Ty(), event, offset));
    Value* is_active = in_lanes(mask_ != nullptr && is_varying(e) ? mask_ : b_.getTrue(), b_.getInt8Ty());
    call_runtime("hls_trace", b_.getVoidTy(), {event, b_.getInt32(lanes), in_memory(is_active)});
    return result;
}

} // namespace hlsc

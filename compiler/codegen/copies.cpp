// A GPU thread's part in copying a tile: wide moves, and those that go straight from global to shared memory.
#include "codegen/emitter.hpp"

#include <llvm/IR/IntrinsicsNVPTX.h>

namespace hlsc {

void Emitter::emit_copy(const Store& copy) {
    for (size_t i = 0; i < copy.buffers.size(); ++i) {
        const Expr load = copy.values[i];
        const auto source = static_cast<BufferId>(load->payload);
        Value* from = address(source, load->args);
        Value* to = address(copy.buffers[i], copy.coordinates);
        const int64_t bytes = load->type.bytes() * copy.width;
        // A tile that found no room in shared memory is in device memory.
        if (copy.is_async && to->getType()->getPointerAddressSpace() == shared_space) {
            // Only the widest can bypass the first-level cache, which a tile has no use for.
            const llvm::Intrinsic::ID instruction = bytes == 4   ? llvm::Intrinsic::nvvm_cp_async_ca_shared_global_4
                                                    : bytes == 8 ? llvm::Intrinsic::nvvm_cp_async_ca_shared_global_8
                                                                 : llvm::Intrinsic::nvvm_cp_async_cg_shared_global_16;
            b_.CreateIntrinsic(instruction, {to, from});
            continue;
        }
        llvm::Type* type = element_type(source);
        if (copy.width > 1) type = llvm::FixedVectorType::get(type, static_cast<unsigned>(copy.width));
        Value* moved = annotated(b_.CreateAlignedLoad(type, from, llvm::Align(bytes)), source);
        annotated(b_.CreateAlignedStore(moved, to, llvm::Align(bytes)), copy.buffers[i]);
    }
    forget_loads();
}

void Emitter::wait_for_copies(int64_t groups_in_flight) {
    b_.CreateIntrinsic(llvm::Intrinsic::nvvm_cp_async_commit_group, {});
    b_.CreateIntrinsic(llvm::Intrinsic::nvvm_cp_async_wait_group,
                       {b_.getInt32(static_cast<uint32_t>(groups_in_flight))});
}

/// On the host, before a launch.
void Emitter::bind_phase(BufferId id) {
    const Buffer& buffer = unit_.lowered.buffers[id];
    if (!buffer.phase) return;
    const View& view = views_.at(id);
    const uint64_t bytes = buffer.type.bytes();
    const uint64_t width = widest_access_bytes / bytes;
    Value* strides = b_.getInt64(0);
    for (size_t d = 0; d < view.strides.size(); ++d)
        if (d != buffer.dense_dimension()) strides = b_.CreateOr(view.strides[d], strides);
    Value* first = b_.CreateUDiv(b_.CreatePtrToInt(view.base, b_.getInt64Ty()), b_.getInt64(bytes));
    bind(buffer.phase, b_.CreateSelect(b_.CreateIsNull(b_.CreateAnd(strides, width - 1)),
                                       b_.CreateAnd(first, width - 1), b_.getInt64(width)));
}

} // namespace hlsc

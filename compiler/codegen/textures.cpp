// Asking the runtime for textures, and fetching from them.
#include "arith/conditions.hpp"
#include "codegen/emitter.hpp"

#include <hls/abi.h>
#include <llvm/IR/InlineAsm.h>

namespace hlsc {
namespace {

static_assert(static_cast<int>(Outside::Clamp) == hls_outside_clamp &&
              static_cast<int>(Outside::Zero) == hls_outside_zero &&
              static_cast<int>(Outside::Wrap) == hls_outside_wrap &&
              static_cast<int>(Outside::Mirror) == hls_outside_mirror);

hls_texels_t texels_of(const Texture& texture, Type type) {
    return !texture.filters ? hls_texels_bits : type.is_float() ? hls_texels_float : hls_texels_unsigned;
}

} // namespace

/// The handle, which is 0 if there can be no such texture.
Value* Emitter::make_texture(const Texture& texture) {
    const Type type = unit_.lowered.buffers[texture.buffer].type;
    static_assert(sizeof(hls_texture_axis_t) == 2 * sizeof(int64_t));
    std::vector<Value*> words;
    for (const size_t d : texture.axes)
        words.insert(words.end(), {index(texture.window.dims[d].extent()),
                                   b_.CreateMul(views_.at(texture.buffer).strides[d], b_.getInt64(type.bytes()))});
    Value* axes = stack_slot(b_.getInt64Ty(), words.size());
    for (size_t i = 0; i < words.size(); ++i) b_.CreateStore(words[i], b_.CreateConstGEP1_64(b_.getInt64Ty(), axes, i));
    std::vector<Expr> corner;
    for (const Interval& range : texture.window.dims) corner.push_back(range.min);

    Value* handle = stack_slot(b_.getInt64Ty());
    b_.CreateStore(b_.getInt64(0), handle);
    emit_if(value(texture.window.needed), [&] {
        Value* code =
            call_runtime("hls_texture", b_.getInt32Ty(),
                         {b_.CreatePtrToInt(address(texture.buffer, corner), b_.getInt64Ty()), axes,
                          b_.getInt32(static_cast<uint32_t>(texture.axes.size())), b_.getInt32(type.bytes()),
                          b_.getInt32(texels_of(texture, type) + (texture.may_copy ? 0 : int{hls_texels_in_place})),
                          b_.getInt32(static_cast<uint32_t>(texture.outside.value_or(Outside::Clamp))), handle});
        fail_if(b_.CreateIsNotNull(code), [&] { return code; });
    });
    return b_.CreateLoad(b_.getInt64Ty(), handle);
}

void Emitter::emit(const Textured& textured) {
    const Scope scope(*this);
    Value* has_all = b_.getTrue();
    for (const Texture& texture : textured.textures) {
        Value* handle = make_texture(texture);
        bind(texture.handle, handle);
        has_all = b_.CreateAnd(b_.CreateIsNotNull(handle), has_all);
    }
    emit_either(has_all, [&] { emit(textured.with); }, [&] { emit(textured.without); });
}

/// As assembly, because LLVM's intrinsics want to know where each handle came from.
Value* Emitter::fetch(Expr e) {
    const bool filters = e->payload != 0;
    llvm::Type* channel = filters ? b_.getFloatTy() : b_.getInt32Ty();
    auto* type = llvm::FunctionType::get(llvm::StructType::get(channel, channel, channel, channel),
                                         {b_.getInt64Ty(), b_.getFloatTy(), b_.getFloatTy()}, false);
    auto* instruction = llvm::InlineAsm::get(
        type, std::string("tex.2d.v4.") + (filters ? "f32" : "u32") + ".f32 {$0, $1, $2, $3}, [$4, {$5, $6}];",
        filters ? "=f,=f,=f,=f,l,f,f" : "=r,=r,=r,=r,l,f,f", false);
    llvm::CallInst* channels = b_.CreateCall(instruction, {value(e[0]), value(e[1]), value(e[2])});
    channels->setDoesNotAccessMemory();
    channels->setDoesNotThrow();
    channels->addFnAttr(llvm::Attribute::WillReturn);

    Value* bits = b_.CreateExtractValue(channels, 0);
    if (filters) return bits;
    if (e->type.is_bool()) return b_.CreateIsNotNull(bits);
    bits = b_.CreateZExtOrTrunc(bits, b_.getIntNTy(e->type.bits));
    if (e->type.bits == 64)
        bits = b_.CreateOr(bits, b_.CreateShl(b_.CreateZExt(b_.CreateExtractValue(channels, 1), b_.getInt64Ty()), 32));
    return b_.CreateBitCast(bits, memory_type(b_.getContext(), e->type));
}

} // namespace hlsc

// The language's operations as LLVM instructions, on scalars or on vectors alike. None of them is ever undefined.
#pragma once

#include "ir/expr.hpp"

#include <llvm/IR/IRBuilder.h>

namespace hlsc {

using Builder = llvm::IRBuilder<>;
using llvm::Value;

/// How a value is held. f16 and bf16 are held as their bits, and an index in 64 bits unless it is narrowed.
llvm::Type* value_type(llvm::LLVMContext& context, Type type);
/// How it lies in memory.
llvm::Type* memory_type(llvm::LLVMContext& context, Type type);
Value* constant_value(llvm::LLVMContext& context, Expr constant);

/// 0 for a scalar.
unsigned lanes_of(const Value* value);

/// `e`'s operation, from Cast to Pick, or an Extern. The operands are all scalars, or all vectors of one length.
Value* emit_operation(Builder& builder, Expr e, std::span<Value* const> operands);

Value* emit_cast(Builder& builder, Type to, Type from, Value* value);

/// An integer of any type, clamped into an array of `count` elements, as an i32.
Value* emit_position(Builder& builder, Type type, Value* position, int64_t count);

/// Euclidean. `dividend` may use its limits to skip the handling of signs.
Value* emit_division(Builder& builder, bool is_remainder, bool is_signed, Limits dividend, Value* a, Value* b);

} // namespace hlsc

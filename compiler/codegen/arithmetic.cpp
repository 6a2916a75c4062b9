#include "codegen/arithmetic.hpp"

#include "codegen/approx.hpp"
#include "ir/constant.hpp"
#include "ir/verify.hpp"

#include <cmath>
#include <llvm/IR/Module.h>

namespace hlsc {
namespace {

using llvm::CmpInst;
using llvm::ConstantFP;
using llvm::Intrinsic::ID;
using Operands = std::span<Value* const>;

bool is_half(Type type) { return type.is_float() && type.bits == 16; }

llvm::Type* shaped_like(const Value* model, llvm::Type* element) { return model->getType()->getWithNewType(element); }

Value* integer_like(const Value* model, int64_t value) {
    return llvm::ConstantInt::get(model->getType(),
                                  llvm::APInt(64, value).trunc(model->getType()->getScalarSizeInBits()));
}

Value* real_like(const Value* model, double value) { return ConstantFP::get(model->getType(), value); }

Value* bits_of(Builder& b, Value* real) {
    return b.CreateBitCast(real, shaped_like(real, b.getIntNTy(real->getType()->getScalarSizeInBits())));
}

// Conversions. One that must pass through a wider type rounds to odd there, so the final rounding is the only one
// that shows.

/// Makes `rounded` odd if it is inexact, moving toward zero first where it `overshot`.
Value* to_odd(Builder& b, Value* rounded, Value* is_inexact, Value* overshot) {
    Value* bits = bits_of(b, rounded);
    bits = b.CreateSub(bits, b.CreateZExt(overshot, bits->getType()));
    return b.CreateBitCast(b.CreateOr(bits, b.CreateZExt(is_inexact, bits->getType())), rounded->getType());
}

Value* f64_to_odd_f32(Builder& b, Value* wide) {
    Value* narrow = b.CreateFPTrunc(wide, shaped_like(wide, b.getFloatTy()));
    Value* back = b.CreateFPExt(narrow, wide->getType());
    const auto magnitude = [&](Value* v) { return b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, v); };
    return to_odd(b, narrow, b.CreateFCmpONE(back, wide), b.CreateFCmpOGT(magnitude(back), magnitude(wide)));
}

Value* half_to_f32(Builder& b, Type type, Value* bits) {
    llvm::Type* f32 = shaped_like(bits, b.getFloatTy());
    if (type == types::f16) return b.CreateFPExt(b.CreateBitCast(bits, shaped_like(bits, b.getHalfTy())), f32);
    return b.CreateBitCast(b.CreateShl(b.CreateZExt(bits, shaped_like(bits, b.getInt32Ty())), 16), f32);
}

Value* to_half(Builder& b, Type type, Value* real) {
    if (real->getType()->getScalarType()->isDoubleTy()) real = f64_to_odd_f32(b, real);
    if (type == types::f16) return bits_of(b, b.CreateFPTrunc(real, shaped_like(real, b.getHalfTy())));
    // The processors' own bf16 conversions flush subnormals.
    Value* bits = bits_of(b, real);
    Value* to_even = b.CreateAdd(b.CreateAnd(b.CreateLShr(bits, 16), 1), integer_like(bits, 0x7fff));
    Value* rounded = b.CreateTrunc(b.CreateLShr(b.CreateAdd(bits, to_even), 16), shaped_like(bits, b.getInt16Ty()));
    return b.CreateSelect(b.CreateFCmpUNO(real, real), integer_like(rounded, 0x7fc0), rounded);
}

/// A 64-bit integer with the bits that an f64 would round away gathered into the lowest that it keeps.
Value* with_sticky_bit(Builder& b, bool is_signed, Value* value) {
    constexpr int64_t lost = 0x7ff;
    Value* sticky =
        b.CreateAnd(b.CreateOr(value, b.CreateAdd(b.CreateAnd(value, lost), integer_like(value, lost))), ~lost);
    Value* size = is_signed ? b.CreateBinaryIntrinsic(llvm::Intrinsic::abs, value, b.getFalse()) : value;
    return b.CreateSelect(b.CreateICmpULT(size, integer_like(value, int64_t{1} << 53)), value, sticky);
}

Value* integer_to_float(Builder& b, Type to, Type from, Value* value) {
    const bool is_signed = from.is_signed_integer();
    if (is_half(to) && from.bits == 64) value = with_sticky_bit(b, is_signed, value);
    const Type exact = !is_half(to) ? to : from.bits <= 16 ? types::f32 : types::f64;
    llvm::Type* type = shaped_like(value, value_type(b.getContext(), exact));
    Value* real = is_signed ? b.CreateSIToFP(value, type) : b.CreateUIToFP(value, type);
    return is_half(to) ? to_half(b, to, real) : real;
}

/// LLVM's own saturating conversion is scalar on x86.
Value* float_to_integer(Builder& b, Type to, Value* real) {
    const bool is_signed = to.is_signed_integer();
    const int magnitude_bits = to.bits - (is_signed ? 1 : 0);
    const double beyond = std::ldexp(1.0, magnitude_bits);
    const bool highest_is_exact = magnitude_bits <= real->getType()->getScalarType()->getFPMantissaWidth();

    Value* lowest = real_like(real, is_signed ? -beyond : 0);
    Value* clamped = b.CreateSelect(b.CreateFCmpOGT(real, lowest), real, lowest);
    if (highest_is_exact) {
        Value* highest = real_like(real, beyond - 1);
        clamped = b.CreateSelect(b.CreateFCmpOLT(clamped, highest), clamped, highest);
    }
    llvm::Type* wide = shaped_like(real, b.getIntNTy(std::max<unsigned>(to.bits, 32)));
    Value* result = is_signed || to.bits < 32 ? b.CreateFPToSI(clamped, wide) : b.CreateFPToUI(clamped, wide);
    if (!highest_is_exact)
        result =
            b.CreateSelect(b.CreateFCmpOGE(real, real_like(real, beyond)),
                           integer_like(result, static_cast<int64_t>(UINT64_MAX >> (64 - magnitude_bits))), result);
    if (is_signed) result = b.CreateSelect(b.CreateFCmpUNO(real, real), integer_like(result, 0), result);
    return b.CreateTrunc(result, shaped_like(real, b.getIntNTy(to.bits)));
}

Value* reinterpret(Builder& b, Type to, Type from, Value* value) {
    if (!from.is_float()) return b.CreateBitCast(value, shaped_like(value, value_type(b.getContext(), to)));
    Value* real = is_half(from) ? half_to_f32(b, from, value) : value;
    Value* bits = bits_of(b, value);
    Value* quiet_nan = integer_like(bits, static_cast<int64_t>(float_to_bits(from, NAN)));
    bits = b.CreateSelect(b.CreateFCmpUNO(real, real), quiet_nan, bits);
    return b.CreateBitCast(bits, shaped_like(value, value_type(b.getContext(), to)));
}

// Operations.

Value* float_operation(Builder& b, Op op, Operands args) {
    const auto intrinsic = [&](ID id) {
        return b.CreateIntrinsic(id, {args[0]->getType()}, llvm::ArrayRef(args.data(), args.size()));
    };
    switch (op) {
    case Op::Neg: return b.CreateFNeg(args[0]);
    case Op::Abs: return intrinsic(llvm::Intrinsic::fabs);
    case Op::Sqrt: return intrinsic(llvm::Intrinsic::sqrt);
    case Op::Floor: return intrinsic(llvm::Intrinsic::floor);
    case Op::Ceil: return intrinsic(llvm::Intrinsic::ceil);
    case Op::Round: return intrinsic(llvm::Intrinsic::roundeven);
    case Op::Trunc: return intrinsic(llvm::Intrinsic::trunc);
    case Op::Fma: return intrinsic(llvm::Intrinsic::fma);
    case Op::Add: return b.CreateFAdd(args[0], args[1]);
    case Op::Sub: return b.CreateFSub(args[0], args[1]);
    case Op::Mul: return b.CreateFMul(args[0], args[1]);
    case Op::Div: return b.CreateFDiv(args[0], args[1]);
    case Op::Min: return b.CreateSelect(b.CreateFCmpOLT(args[0], args[1]), args[0], args[1]);
    case Op::Max: return b.CreateSelect(b.CreateFCmpOGT(args[0], args[1]), args[0], args[1]);
    case Op::Eq: return b.CreateFCmpOEQ(args[0], args[1]);
    case Op::Ne: return b.CreateFCmpUNE(args[0], args[1]);
    case Op::Lt: return b.CreateFCmpOLT(args[0], args[1]);
    case Op::Le: return b.CreateFCmpOLE(args[0], args[1]);
    default: ensure(false, "every float operation is known"); return nullptr;
    }
}

/// The product is exact in f64, and the sum's error is found by Knuth's two-sum.
Value* fma_rounded_to_odd(Builder& b, Operands args) {
    const auto widen = [&](Value* v) { return b.CreateFPExt(v, shaped_like(v, b.getDoubleTy())); };
    Value* product = b.CreateFMul(widen(args[0]), widen(args[1]));
    Value* addend = widen(args[2]);
    Value* sum = b.CreateFAdd(product, addend);
    Value* addend_part = b.CreateFSub(sum, product);
    Value* error =
        b.CreateFAdd(b.CreateFSub(product, b.CreateFSub(sum, addend_part)), b.CreateFSub(addend, addend_part));
    Value* zero = real_like(sum, 0);
    Value* is_inexact = b.CreateFCmpONE(error, zero);
    Value* signs_differ = b.CreateXor(b.CreateFCmpOLT(error, zero), b.CreateFCmpOLT(sum, zero));
    return to_odd(b, sum, is_inexact, b.CreateAnd(is_inexact, signs_differ));
}

/// An f32 has more than twice the digits of a 16-bit float, so rounding through it is harmless but for Fma.
Value* rounded_operation(Builder& b, Op op, Type type, Operands args) {
    if (op == Op::Mod) {
        Value* quotient = rounded_operation(b, Op::Floor, type, {{rounded_operation(b, Op::Div, type, args)}});
        return rounded_operation(b, Op::Sub, type,
                                 {{args[0], rounded_operation(b, Op::Mul, type, {{args[1], quotient}})}});
    }
    if (!is_half(type)) return float_operation(b, op, args);
    std::vector<Value*> wide;
    for (Value* arg : args) wide.push_back(half_to_f32(b, type, arg));
    Value* result = op == Op::Fma ? fma_rounded_to_odd(b, wide) : float_operation(b, op, wide);
    return result->getType()->isFPOrFPVectorTy() ? to_half(b, type, result) : result;
}

/// `%` has none, since a slightly different quotient would change it by a whole divisor.
bool has_freedoms(Expr e) {
    const bool rounds = e->op == Op::Sqrt || e->op == Op::Fma || (e->op >= Op::Add && e->op <= Op::Div);
    return e->approx && rounds && !is_half(e->type);
}

Value* shift(Builder& b, Op op, bool is_signed, Value* value, Value* count) {
    const int width = static_cast<int>(value->getType()->getScalarSizeInBits());
    const auto opcode = op == Op::Shl ? llvm::Instruction::Shl
                        : is_signed   ? llvm::Instruction::AShr
                                      : llvm::Instruction::LShr;
    // In two halves, because NVPTX turns the form below into a shift by the count's low 32 bits.
    if (count->getType()->getScalarSizeInBits() == 64 && !llvm::isa<llvm::Constant>(count)) {
        count = b.CreateTrunc(b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, count, integer_like(count, width)),
                              value->getType());
        Value* half = b.CreateLShr(count, 1);
        return b.CreateBinOp(opcode, b.CreateBinOp(opcode, value, half), b.CreateSub(count, half));
    }
    Value* in_range = b.CreateICmpULT(count, integer_like(count, width));
    count = b.CreateSelect(in_range, b.CreateZExtOrTrunc(count, value->getType()), integer_like(value, width - 1));
    Value* shifted = b.CreateBinOp(opcode, value, count);
    return opcode == llvm::Instruction::AShr ? shifted : b.CreateSelect(in_range, shifted, integer_like(value, 0));
}

Value* integer_operation(Builder& b, Expr e, Operands args) {
    const bool is_signed = e[0]->type.is_signed_integer();
    const auto extremum = [&](ID if_signed, ID if_unsigned) {
        Value* result = args[0];
        for (Value* arg : args.subspan(1))
            result = b.CreateBinaryIntrinsic(is_signed ? if_signed : if_unsigned, result, arg);
        return result;
    };
    switch (e->op) {
    case Op::Neg: return b.CreateNeg(args[0]);
    case Op::Abs: return is_signed ? b.CreateBinaryIntrinsic(llvm::Intrinsic::abs, args[0], b.getFalse()) : args[0];
    case Op::Not: return b.CreateNot(args[0]);
    case Op::Popcount: return b.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, args[0]);
    case Op::Clz: return b.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, args[0], b.getFalse());
    case Op::Add: return b.CreateAdd(args[0], args[1]);
    case Op::Sub: return b.CreateSub(args[0], args[1]);
    case Op::Mul: return b.CreateMul(args[0], args[1]);
    case Op::Div:
    case Op::Mod: return emit_division(b, e->op == Op::Mod, is_signed, e[0]->limits, args[0], args[1]);
    case Op::Min: return extremum(llvm::Intrinsic::smin, llvm::Intrinsic::umin);
    case Op::Max: return extremum(llvm::Intrinsic::smax, llvm::Intrinsic::umax);
    case Op::And: return b.CreateAnd(args[0], args[1]);
    case Op::Or: return b.CreateOr(args[0], args[1]);
    case Op::Xor: return b.CreateXor(args[0], args[1]);
    case Op::Shl:
    case Op::Shr: return shift(b, e->op, is_signed, args[0], args[1]);
    case Op::Eq: return b.CreateICmpEQ(args[0], args[1]);
    case Op::Ne: return b.CreateICmpNE(args[0], args[1]);
    case Op::Lt: return b.CreateICmp(is_signed ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT, args[0], args[1]);
    case Op::Le: return b.CreateICmp(is_signed ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE, args[0], args[1]);
    default: ensure(false, "every integer operation is known"); return nullptr;
    }
}

/// A tree of comparisons.
Value* pick(Builder& b, Value* position, Operands elements, int64_t first) {
    if (elements.size() == 1) return elements[0];
    const size_t half = elements.size() / 2;
    const int64_t middle = first + static_cast<int64_t>(half);
    Value* low = pick(b, position, elements.first(half), first);
    Value* high = pick(b, position, elements.subspan(half), middle);
    return b.CreateSelect(b.CreateICmpSLT(position, integer_like(position, middle)), low, high);
}

llvm::Function* declare_extern(llvm::Module& module, Expr call) {
    const std::string& name = call->graph->name(call);
    if (llvm::Function* declared = module.getFunction(name)) return declared;
    std::vector<llvm::Type*> parameters;
    for (const Expr argument : call->args) parameters.push_back(value_type(module.getContext(), argument->type));
    auto* type = llvm::FunctionType::get(value_type(module.getContext(), call->type), parameters, false);
    auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
    function->addFnAttr(llvm::Attribute::NoBuiltin); // or LLVM would put its own `sinf` in place of the application's
    function->setDoesNotAccessMemory();
    function->setWillReturn();
    for (unsigned i = 0; i < parameters.size(); ++i)
        if (const Type narrow = call[i]->type; narrow.bits < 32)
            function->addParamAttr(i, narrow.is_signed_integer() ? llvm::Attribute::SExt : llvm::Attribute::ZExt);
    return function;
}

/// Once for each lane. Processors differ in the NaNs that they make, and C could tell, so it is given only one.
Value* call_extern(Builder& b, Expr e, Operands args) {
    llvm::Function* function = declare_extern(*b.GetInsertBlock()->getModule(), e);
    std::vector<Value*> arguments;
    for (size_t i = 0; i < args.size(); ++i) arguments.push_back(reinterpret(b, e[i]->type, e[i]->type, args[i]));
    const unsigned lanes = args.empty() ? 0 : lanes_of(args[0]);
    if (lanes == 0) return b.CreateCall(function, arguments);

    Value* results = llvm::PoisonValue::get(shaped_like(args[0], function->getReturnType()));
    for (unsigned lane = 0; lane < lanes; ++lane) {
        std::vector<Value*> scalars;
        for (Value* argument : arguments) scalars.push_back(b.CreateExtractElement(argument, lane));
        results = b.CreateInsertElement(results, b.CreateCall(function, scalars), lane);
    }
    return results;
}

} // namespace

llvm::Type* value_type(llvm::LLVMContext& context, Type type) {
    if (type == types::f32) return llvm::Type::getFloatTy(context);
    if (type == types::f64) return llvm::Type::getDoubleTy(context);
    return llvm::Type::getIntNTy(context, type.bits);
}

llvm::Type* memory_type(llvm::LLVMContext& context, Type type) {
    return value_type(context, type.is_bool() ? types::u8 : type);
}

Value* constant_value(llvm::LLVMContext& context, Expr constant) {
    llvm::Constant* bits = llvm::ConstantInt::get(context, llvm::APInt(constant->type.bits, storage_bits(constant)));
    return llvm::ConstantExpr::getBitCast(bits, value_type(context, constant->type));
}

unsigned lanes_of(const Value* value) {
    const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
    return type != nullptr ? type->getNumElements() : 0;
}

Value* emit_cast(Builder& b, Type to, Type from, Value* value) {
    if (to == from) return value;
    if (is_half(from)) return emit_cast(b, to, types::f32, half_to_f32(b, from, value));
    llvm::Type* type = shaped_like(value, value_type(b.getContext(), to));
    if (to.is_bool()) return from.is_float() ? b.CreateFCmpUNE(value, real_like(value, 0)) : b.CreateIsNotNull(value);
    if (!from.is_float())
        return to.is_float() ? integer_to_float(b, to, from, value)
                             : b.CreateIntCast(value, type, from.is_signed_integer());
    if (!to.is_float()) return float_to_integer(b, to, value);
    return is_half(to) ? to_half(b, to, value) : b.CreateFPCast(value, type);
}

Value* emit_division(Builder& b, bool is_remainder, bool is_signed, Limits dividend, Value* a, Value* divisor) {
    Value* zero = integer_like(a, 0);
    Value* is_zero = b.CreateICmpEQ(divisor, zero);
    Value* is_negative = is_signed ? b.CreateICmpSLT(divisor, zero) : llvm::ConstantInt::getFalse(is_zero->getType());
    const auto select = [&](Value* condition, Value* then, Value* otherwise) {
        const auto* constant = llvm::dyn_cast<llvm::Constant>(condition);
        return constant != nullptr && constant->isNullValue() ? otherwise : b.CreateSelect(condition, then, otherwise);
    };
    Value* size = select(is_zero, integer_like(a, 1), select(is_negative, b.CreateNeg(divisor), divisor));

    auto* constant = llvm::dyn_cast<llvm::Constant>(size);
    if (constant != nullptr && lanes_of(constant) > 0) constant = constant->getSplatValue();
    const auto* known = llvm::dyn_cast_or_null<llvm::ConstantInt>(constant);
    Value* floored = nullptr;
    if (known != nullptr && known->getValue().isPowerOf2()) {
        if (is_remainder) return b.CreateAnd(a, b.CreateSub(size, integer_like(a, 1)));
        const unsigned count = known->getValue().logBase2();
        floored = is_signed ? b.CreateAShr(a, count) : b.CreateLShr(a, count);
    } else if (is_signed && dividend.min < 0) {
        // For a negative dividend, floor(a / n) is ~(~a / n).
        Value* sign = b.CreateAShr(a, a->getType()->getScalarSizeInBits() - 1);
        floored = b.CreateXor(b.CreateUDiv(b.CreateXor(a, sign), size), sign);
    } else {
        floored = b.CreateUDiv(a, size);
    }
    if (is_remainder) return b.CreateSub(a, b.CreateMul(floored, size));
    return select(is_zero, zero, select(is_negative, b.CreateNeg(floored), floored));
}

Value* emit_position(Builder& b, Type type, Value* position, int64_t count) {
    if (type.bits < 32) position = emit_cast(b, types::i32, type, position);
    if (type.is_signed_integer())
        position = b.CreateBinaryIntrinsic(llvm::Intrinsic::smax, position, integer_like(position, 0));
    position = b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, position, integer_like(position, count - 1));
    return b.CreateTrunc(position, shaped_like(position, b.getInt32Ty()));
}

Value* emit_operation(Builder& b, Expr e, std::span<Value* const> operands) {
    if (e->op == Op::Extern) return call_extern(b, e, operands);
    const Type type = e[0]->type;
    switch (e->op) {
    case Op::Cast: return emit_cast(b, e->type, type, operands[0]);
    case Op::Reinterpret: return e->payload != 0 ? bits_of(b, operands[0]) : reinterpret(b, e->type, type, operands[0]);
    case Op::Seldom: return operands[0];
    case Op::Select:
    case Op::Choose: return b.CreateSelect(operands[0], operands[1], operands[2]);
    case Op::Pick:
        return pick(b, emit_position(b, type, operands[0], std::ssize(operands) - 1), operands.subspan(1), 0);
    default: break;
    }
    if (!type.is_float()) return integer_operation(b, e, operands);
    Value* result = rounded_operation(b, e->op, type, operands);
    if (has_freedoms(e)) mark_as_approx(result);
    return result;
}

} // namespace hlsc

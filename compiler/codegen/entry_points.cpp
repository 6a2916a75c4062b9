#include "codegen/entry_points.hpp"

#include "bounds/variables.hpp"
#include "codegen/direct_call.hpp"
#include "codegen/kernel_module.hpp"
#include "ir/constant.hpp"

#include <hls/abi.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace hlsc {
namespace {

using llvm::Constant;
using Constants = std::vector<Constant*>;

Constant* table_of(llvm::Module& module, Constant* contents) {
    auto* table = new llvm::GlobalVariable(module, contents->getType(), true, llvm::GlobalValue::PrivateLinkage,
                                           contents, ".table");
    table->setAlignment(llvm::Align(8));
    return table;
}

Constant* text_of(llvm::Module& module, const std::string& text) {
    return table_of(module, llvm::ConstantDataArray::getString(module.getContext(), text));
}

Constant* null_pointer(llvm::Module& module) {
    return llvm::ConstantPointerNull::get(llvm::PointerType::get(module.getContext(), 0));
}

Constant* array_of(llvm::Module& module, const Constants& items) {
    if (items.empty()) return null_pointer(module);
    return table_of(module, llvm::ConstantArray::get(llvm::ArrayType::get(items[0]->getType(), items.size()), items));
}

Constant* record(const Constants& fields) { return llvm::ConstantStruct::getAnon(fields); }

Value* field(Builder& b, llvm::Type* type, Value* record, size_t offset) {
    return b.CreateLoad(type, b.CreateConstGEP1_64(b.getInt8Ty(), record, offset));
}

int error_code(EntryCheck::Kind kind) {
    switch (kind) {
    case EntryCheck::Kind::ScalarTooSmall: return hls_error_scalar_too_small;
    case EntryCheck::Kind::ScalarTooLarge: return hls_error_scalar_too_large;
    case EntryCheck::Kind::DemandedRange: return hls_error_constraint;
    case EntryCheck::Kind::Require: return hls_error_require;
    case EntryCheck::Kind::Overflow: return hls_error_overflow;
    }
    return hls_error_generic;
}

/// An extern might, whatever its types.
bool may_round(const llvm::Function& function) {
    return llvm::any_of(llvm::instructions(function), [](const llvm::Instruction& instruction) {
        const auto is_float = [](const Value* value) { return value->getType()->isFPOrFPVectorTy(); };
        const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        return is_float(&instruction) || llvm::any_of(instruction.operand_values(), is_float) ||
               (call != nullptr && call->isNoBuiltin());
    });
}

class AlgorithmEmitter {
public:
    explicit AlgorithmEmitter(Unit& unit)
        : unit_(unit), module_(unit.module), pipeline_(unit.lowered.pipeline), b_(module_.getContext()),
          pointer_(b_.getPtrTy()) {}

    /// The hls_pipeline_t.
    Constant* emit_table(Constant* kernels, llvm::Function* call) {
        const size_t kernels_before = unit_.kernels.names().size();
        const size_t functions_before = module_.size();
        std::vector<llvm::Function*> bodies{emit_body(unit_.lowered)};
        for (const Lowered& variant : unit_.lowered.variants) bodies.push_back(emit_body(variant));
        if (unit_.lowered.target.profiles) wrap_in_profiles(bodies);
        Constants variants;
        for (const Lowered& variant : unit_.lowered.variants)
            variants.push_back(record({describe_plans(variant), bodies[variants.size() + 1]}));
        const bool launches = unit_.kernels.names().size() > kernels_before;
        Constant* metadata =
            record({text_of(module_, pipeline_.name),
                    text_of(module_, unit_.lowered.target.device == Device::Cuda ? "cuda" : "cpu"),
                    b_.getInt32(static_cast<uint32_t>(pipeline_.parameters.size())), describe_arguments(), call});
        const PipelineFunctions functions{emit_check(), emit_regions(), bodies};
        // Before AVX2, LLVM shifts vectors by way of floats.
        const Target& target = unit_.lowered.target;
        const bool rounds = (target.architecture == Architecture::X86 && target.vector_bytes < 32) ||
                            llvm::any_of(llvm::drop_begin(module_, functions_before), may_round);
        Constant* direct = launches ? null_pointer(module_) : emit_direct(functions);
        return table_of(module_, record({b_.getInt32(HLS_ABI_VERSION), metadata, describe_plans(unit_.lowered),
                                         launches ? kernels : null_pointer(module_), functions.check, functions.regions,
                                         bodies[0], b_.getInt64(variants.size()), array_of(module_, variants), direct,
                                         b_.getInt32(rounds ? 1 : 0)}));
    }

    llvm::Function* declare_call() { return function(".call", b_.getInt32Ty(), {pointer_, pointer_}); }

    /// `table` is the form that runs anywhere, and `alternatives` is null if there is no other.
    void emit_entry_points(llvm::Function* call, Constant* table, Constant* alternatives) {
        const auto best = [&](Value* context) -> Value* {
            if (alternatives == nullptr) return table;
            return b_.CreateCall(module_.getOrInsertFunction("hls_pipeline_choose", pointer_, pointer_, pointer_),
                                 {context, alternatives});
        };
        begin(call);
        b_.CreateRet(b_.CreateCall(runtime_entry("hls_pipeline_run"),
                                   {call->getArg(0), best(call->getArg(0)), call->getArg(1)}));
        emit_entry_point("", "hls_pipeline_run", best);
        emit_entry_point("_with", "hls_pipeline_run", best);
        emit_entry_point("_bounds", "hls_pipeline_bounds", [&](Value*) { return table; });
        begin(function("_metadata", pointer_, {}));
        b_.CreateRet(b_.CreateConstGEP1_64(b_.getInt8Ty(), table, offsetof(hls_pipeline_t, metadata)));
    }

    void emit_declared_ranges() {
        llvm::Function* ranges = function("$ranges", b_.getVoidTy(), {pointer_, pointer_});
        Emitter emitter(unit_, ranges, null_pointer(module_));
        Builder& b = emitter.builder();
        bind_parameters(emitter, ranges->getArg(0));
        size_t written = 0;
        const auto write = [&](Value* value) {
            b.CreateStore(value, b.CreateConstGEP1_64(b.getInt64Ty(), ranges->getArg(1), written++));
        };
        for (const Parameter& parameter : pipeline_.parameters)
            for (const Dimension& dimension : parameter.dimensions) {
                const std::optional<Range> range = dimension.demanded ? dimension.demanded : dimension.default_range;
                const auto wide = [&](Expr e) { return b.CreateSExt(emitter.value(e), b.getInt64Ty()); };
                Value* min = range ? wide(range->min) : b.getInt64(0);
                write(min);
                write(range ? b.CreateBinaryIntrinsic(
                                  llvm::Intrinsic::smax, b.getInt64(0),
                                  b.CreateAdd(b.CreateSub(wide(range->end), min), b.getInt64(range->inclusive ? 1 : 0)))
                            : llvm::ConstantInt::getSigned(b.getInt64Ty(), -1));
            }
        b.CreateRetVoid();
    }

private:
    /// A suffix that starts with a dot is private to the object.
    llvm::Function* function(const std::string& suffix, llvm::Type* result,
                             const std::vector<llvm::Type*>& parameters) {
        return llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                      suffix.starts_with('.') ? llvm::Function::InternalLinkage
                                                              : llvm::Function::ExternalLinkage,
                                      pipeline_.name + suffix, module_);
    }

    void begin(llvm::Function* function) {
        b_.SetInsertPoint(llvm::BasicBlock::Create(b_.getContext(), "entry", function));
    }

    llvm::FunctionCallee runtime_entry(const char* name) {
        return module_.getOrInsertFunction(name, b_.getInt32Ty(), pointer_, pointer_, pointer_);
    }

    void emit_entry_point(const std::string& suffix, const char* runtime_function,
                          const std::function<Value*(Value*)>& table) {
        const unsigned first = suffix == "_with" ? 1 : 0;
        std::vector<llvm::Type*> types(first, pointer_);
        for (const Parameter& parameter : pipeline_.parameters)
            types.push_back(parameter.is_buffer() ? pointer_ : memory_type(b_.getContext(), parameter.type));
        llvm::Function* entry = function(suffix, b_.getInt32Ty(), types);
        begin(entry);
        Value* arguments = b_.CreateAlloca(llvm::ArrayType::get(pointer_, pipeline_.parameters.size()));
        for (unsigned i = 0; i < pipeline_.parameters.size(); ++i) {
            Value* argument = entry->getArg(first + i);
            if (!pipeline_.parameters[i].is_buffer())
                argument = b_.CreateStore(argument, b_.CreateAlloca(argument->getType()))->getPointerOperand();
            b_.CreateStore(argument, b_.CreateConstGEP1_64(pointer_, arguments, i));
        }
        Value* context = first == 1 ? static_cast<Value*>(entry->getArg(0)) : null_pointer(module_);
        b_.CreateRet(b_.CreateCall(runtime_entry(runtime_function), {context, table(context), arguments}));
    }

    Constant* describe_arguments() {
        Constants arguments;
        for (const Parameter& parameter : pipeline_.parameters) {
            Constants names;
            for (const Dimension& dimension : parameter.dimensions) names.push_back(text_of(module_, dimension.name));
            const Expr preset = parameter.default_value;
            arguments.push_back(
                record({text_of(module_, parameter.name), b_.getInt32(static_cast<uint32_t>(parameter.kind)),
                        runtime_type(b_.getContext(), parameter.type), b_.getInt32(static_cast<uint32_t>(names.size())),
                        array_of(module_, names),
                        preset ? table_of(module_, b_.getInt64(storage_bits(preset))) : null_pointer(module_)}));
        }
        return array_of(module_, arguments);
    }

    Constant* describe_plans(const Lowered& lowered) {
        Constants plans;
        auto buffer = lowered.buffers.begin();
        for (const Parameter& parameter : pipeline_.parameters) {
            const Buffer described = parameter.is_buffer() ? *buffer++ : Buffer{};
            Constants strides;
            for (const int64_t stride : described.strides) strides.push_back(b_.getInt64(stride));
            plans.push_back(
                record({b_.getInt32(described.sides), b_.getInt16(static_cast<uint16_t>(described.alignment)),
                        b_.getInt16(described.is_merged_in_words ? 1 : 0), array_of(module_, strides)}));
        }
        return array_of(module_, plans);
    }

    /// Gives the scalars and the buffers' ranges their values, and returns each buffer's hls_view_t.
    std::vector<Value*> bind_parameters(Emitter& emitter, Value* arguments) {
        Builder& b = emitter.builder();
        std::vector<Value*> views;
        for (size_t i = 0; i < pipeline_.parameters.size(); ++i) {
            const Parameter& parameter = pipeline_.parameters[i];
            Value* argument = field(b, pointer_, arguments, i * sizeof(void*));
            if (!parameter.is_buffer()) {
                Value* value = field(b, memory_type(b.getContext(), parameter.type), argument, 0);
                emitter.bind(parameter.value, parameter.type.is_bool() ? b.CreateIsNotNull(value) : value);
                continue;
            }
            views.push_back(argument);
            Value* ranges = field(b, pointer_, argument, offsetof(hls_view_t, range));
            for (size_t d = 0; d < parameter.dimensions.size(); ++d) {
                const Dimension& dimension = parameter.dimensions[d];
                Value* min =
                    field(b, b.getInt32Ty(), ranges, d * sizeof(hls_dimension_t) + offsetof(hls_dimension_t, min));
                Value* extent =
                    field(b, b.getInt32Ty(), ranges, d * sizeof(hls_dimension_t) + offsetof(hls_dimension_t, extent));
                emitter.bind(dimension.min, min);
                emitter.bind(dimension.extent, extent);
                emitter.bind(dimension.max, b.CreateSub(b.CreateAdd(min, extent), b.getInt32(1)));
            }
        }
        return views;
    }

    static Value* report(Emitter& emitter, const EntryCheck& check) {
        Builder& b = emitter.builder();
        Value* values = emitter.stack_slot(b.getInt64Ty(), check.message.size());
        std::string format;
        size_t count = 0;
        for (const auto& part : check.message) {
            if (const auto* text = std::get_if<std::string>(&part)) {
                for (const char c : *text) format += c == '%' ? "%%" : std::string(1, c);
                continue;
            }
            const Expr e = std::get<Expr>(part);
            const Type shown = e->type.is_float() ? types::f64 : e->type.is_signed_integer() ? types::i64 : types::u64;
            format += shown == types::f64 ? "%g" : shown == types::i64 ? "%d" : "%u";
            b.CreateStore(emit_cast(b, shown, e->type, emitter.value(e)),
                          b.CreateConstGEP1_64(b.getInt64Ty(), values, count++));
        }
        Value* code = llvm::ConstantInt::getSigned(b.getInt32Ty(), error_code(check.kind));
        return emitter.call_runtime("hls_fail", b.getInt32Ty(), {code, emitter.text(format), values});
    }

    llvm::Function* emit_check() {
        llvm::Function* check = function(".check", b_.getInt32Ty(), {pointer_, pointer_});
        Emitter emitter(unit_, check, check->getArg(0));
        Builder& b = emitter.builder();
        bind_parameters(emitter, check->getArg(1));
        for (const EntryCheck& entry : unit_.lowered.bounds.checks)
            emitter.fail_if(b.CreateNot(emitter.value(entry.holds)), [&] { return report(emitter, entry); });
        b.CreateRet(b.getInt32(0));
        return check;
    }

    llvm::Function* emit_regions() {
        llvm::Function* regions = function(".regions", b_.getVoidTy(), {pointer_, pointer_, pointer_});
        Emitter emitter(unit_, regions, null_pointer(module_));
        Builder& b = emitter.builder();
        bind_parameters(emitter, regions->getArg(0));
        const Expr zero = pipeline_.graph->index(0);
        size_t written = 0;
        const auto write = [&](unsigned array, Value* needed, const Interval& interval) {
            Value* slot = b.CreateConstGEP1_64(b.getInt8Ty(), regions->getArg(array), written * sizeof(hls_interval_t));
            b.CreateStore(b.CreateSelect(needed, emitter.index(interval.min), b.getInt64(0)), slot);
            b.CreateStore(b.CreateSelect(needed, emitter.index(interval.max), b.getInt64(-1)),
                          b.CreateConstGEP1_64(b.getInt64Ty(), slot, 1));
        };
        for (const Parameter& parameter : pipeline_.parameters) {
            if (!parameter.is_buffer()) continue;
            const Box& box = unit_.lowered.bounds.boxes[parameter.func];
            Value* needed = emitter.value(box.needed);
            for (size_t d = 0; d < std::max<size_t>(box.dims.size(), 1); ++d, ++written) {
                const Interval interval = box.dims.empty() ? Interval{zero, zero} : box.dims[d];
                const std::optional<Range> demanded =
                    box.dims.empty() ? std::nullopt : parameter.dimensions[d].demanded;
                write(1, needed, interval);
                write(2, demanded ? b.getTrue() : needed,
                      demanded ? unit_.lowered.bounds.variables->interval_of(*demanded) : interval);
            }
        }
        b.CreateRetVoid();
        return regions;
    }

    llvm::Function* emit_direct(const PipelineFunctions& functions) {
        llvm::Function* direct = function(".direct", b_.getInt32Ty(), {pointer_, pointer_});
        emit_direct_call(direct, unit_.lowered, functions);
        return direct;
    }

    View view_of(Builder& b, const Buffer& buffer, Value* argument) const {
        View view{.storage = argument,
                  .origin = b.getInt64(0),
                  .is_read_only = buffer.parameter->kind == Parameter::Kind::Input};
        Value* windows = field(b, pointer_, argument, offsetof(hls_view_t, window));
        for (size_t d = 0; d < buffer.strides.size(); ++d) {
            const auto window = [&](size_t offset) {
                return field(b, b.getInt64Ty(), windows, d * sizeof(hls_window_t) + offset);
            };
            view.strides.push_back(buffer.strides[d] != 0 ? b.getInt64(buffer.strides[d])
                                                          : window(offsetof(hls_window_t, stride)));
            view.origin =
                b.CreateAdd(view.origin, b.CreateMul(window(offsetof(hls_window_t, min)), view.strides.back()));
        }
        const size_t side =
            buffer.sides == hls_side_device ? offsetof(hls_storage_t, device) : offsetof(hls_storage_t, host);
        view.base = b.CreateGEP(memory_type(b.getContext(), buffer.type), field(b, pointer_, argument, side),
                                b.CreateNeg(view.origin));
        return view;
    }

    llvm::Function* emit_body(const Lowered& lowered) {
        static_assert(offsetof(hls_view_t, storage) == 0);
        llvm::Function* body = function(".body", b_.getInt32Ty(), {pointer_, pointer_});
        Unit unit{lowered, unit_.module, unit_.kernels, unit_.lines, lowered.target.profiles ? &profile_ : nullptr};
        Emitter emitter(unit, body, body->getArg(0));
        const std::vector<Value*> arguments = bind_parameters(emitter, body->getArg(1));
        const std::set<BufferId> read = accesses_in(lowered.body).read;
        for (BufferId id = 0; id < arguments.size(); ++id) {
            const Buffer& buffer = lowered.buffers[id];
            View view = view_of(emitter.builder(), buffer, arguments[id]);
            for (size_t d = 0; d < view.strides.size(); ++d)
                emitter.bind(buffer.parameter->dimensions[d].stride,
                             emitter.builder().CreateTrunc(view.strides[d], b_.getInt32Ty()));
            if (!read.contains(id) && buffer.sides == hls_side_host)
                view.streaming_mask = emitter.streaming_mask(*buffer.parameter, view);
            emitter.bind_buffer(id, std::move(view));
        }
        emitter.emit(lowered.body);
        emitter.finish();
        return body;
    }

    void wrap_in_profiles(std::span<llvm::Function*> bodies) {
        Constants rows;
        for (const auto& [name, local_bytes] : profile_.all)
            rows.push_back(record({text_of(module_, name), b_.getInt64(local_bytes)}));
        Constant* table = table_of(module_, record({b_.getInt64(rows.size()), array_of(module_, rows)}));
        const llvm::FunctionCallee run =
            module_.getOrInsertFunction("hls_profile_run", b_.getInt32Ty(), pointer_, pointer_, pointer_, pointer_);
        for (llvm::Function*& body : bodies) {
            llvm::Function* wrapper = function(".profiled", b_.getInt32Ty(), {pointer_, pointer_});
            begin(wrapper);
            b_.CreateRet(
                b_.CreateCall(run, {wrapper->getArg(0), table, std::exchange(body, wrapper), wrapper->getArg(1)}));
        }
    }

    Unit& unit_;
    ProfileRows profile_;
    llvm::Module& module_;
    const Pipeline& pipeline_;
    Builder b_;
    llvm::Type* pointer_;
};

} // namespace

uint8_t type_code(Type type) {
    if (type.kind == Type::Kind::BFloat) return hls_type_bfloat;
    return type.is_float() ? hls_type_float : type.is_signed_integer() ? hls_type_int : hls_type_uint;
}

llvm::Constant* runtime_type(llvm::LLVMContext& context, Type type) {
    Builder b(context);
    return record({b.getInt8(type_code(type)), b.getInt8(type.bits), b.getInt16(1)});
}

void emit_algorithm(std::span<Form> forms) {
    AlgorithmEmitter plainest(forms[0].unit);
    llvm::Module& module = forms[0].unit.module;
    const Target& least = forms[0].unit.lowered.target;
    llvm::Function* call = plainest.declare_call();
    Builder b(module.getContext());
    Constants alternatives;
    for (auto& [unit, kernels] : forms) {
        const Target& target = unit.lowered.target;
        const bool is_wider = target.processor != least.processor;
        Constant* table = AlgorithmEmitter(unit).emit_table(kernels, call);
        const int capability = target.compute_capability > least.compute_capability ? target.compute_capability : 0;
        alternatives.insert(alternatives.begin(),
                            record({b.getInt32(is_wider ? 4 : 0), b.getInt32(capability), table}));
    }
    plainest.emit_entry_points(call, alternatives.back()->getAggregateElement(2),
                               forms.size() > 1 ? array_of(module, alternatives) : nullptr);
}

void emit_declared_ranges(Unit& unit) { AlgorithmEmitter(unit).emit_declared_ranges(); }

llvm::GlobalVariable* declare_kernel_table(llvm::Module& module) {
    Constant* null = null_pointer(module);
    Constant* empty = record({null, Builder(module.getContext()).getInt32(0), null, null});
    return new llvm::GlobalVariable(module, empty->getType(), false, llvm::GlobalValue::PrivateLinkage, empty,
                                    ".kernels");
}

void define_kernel_table(llvm::GlobalVariable& table, const std::string& ptx, std::span<const std::string> names) {
    llvm::Module& module = *table.getParent();
    Constants texts;
    for (const std::string& name : names) texts.push_back(text_of(module, name));
    table.setInitializer(
        record({text_of(module, ptx), Builder(module.getContext()).getInt32(static_cast<uint32_t>(names.size())),
                array_of(module, texts), null_pointer(module)}));
}

} // namespace hlsc

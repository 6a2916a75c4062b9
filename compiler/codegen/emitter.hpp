// Emits the body of one LLVM function: a pipeline's, a parallel task's or a kernel's.
//
// A vector loop is emitted once, with a lane for each iteration. A value stays a scalar until it depends on a lane.
// Control flow that differs between lanes narrows a mask, and code under a mask runs only while some lane is active,
// so a scalar access needs none.
#pragma once

#include "arith/dependents.hpp"
#include "codegen/arithmetic.hpp"
#include "codegen/kernel_module.hpp"
#include "lower/lowered.hpp"

#include <array>
#include <map>

namespace hlsc {

inline llvm::Align natural_alignment(llvm::Type* element) { return llvm::Align(element->getScalarSizeInBits() / 8); }

/// What `-profile` gives time and memory to: funcs, kernels and tables.
struct ProfileRows {
    std::vector<std::pair<std::string, int64_t>> all{{"(other)", 0}}; ///< each with its local bytes

    uint32_t number_of(const std::string& name);
};

/// What the functions of one pipeline share.
struct Unit {
    const Lowered& lowered;
    llvm::Module& module;
    KernelModule& kernels;
    LineTable* lines = nullptr;     ///< of `module`, if it has one
    ProfileRows* profile = nullptr; ///< null unless its functions are profiled
};

/// A buffer, as a function sees it.
struct View {
    Value* base = nullptr;       ///< where coordinate 0 would be
    std::vector<Value*> strides; ///< i64, in elements. A host allocation has one more: its length.
    Value* storage = nullptr;    ///< its hls_storage_t, if the runtime moves it
    Value* origin = nullptr;     ///< the offset from `base` of the address that the storage holds
    bool is_read_only = false;
    /// If not null, an i64 that is 0 where its stores should bypass the caches, or else -1.
    Value* streaming_mask = nullptr;
};

void prefetch_on_host(Builder& b, Value* pointer);

/// An hls_type_code_t, and an hls_type_t.
uint8_t type_code(Type type);
llvm::Constant* runtime_type(llvm::LLVMContext& context, Type type);

class Emitter {
public:
    /// `call` is the hls_call_t, and null in a kernel.
    Emitter(Unit& unit, llvm::Function* function, Value* call);

    Builder& builder() { return b_; }
    void bind(Expr e, Value* value);
    void bind_buffer(BufferId buffer, View view) { views_[buffer] = std::move(view); }

    /// A scalar, or a vector with the lanes of some of the vector loops around it. An index may come in 32 bits.
    Value* value(Expr e);
    Value* index(Expr e, unsigned bits = 64);
    void emit(const Block& block);
    /// A View's, for an output that the pipeline never reads.
    Value* streaming_mask(const Parameter& output, const View& view);
    /// Returns 0 from a host function.
    void finish();

    /// Calls a function of the runtime, passing the hls_call_t first.
    Value* call_runtime(const char* name, llvm::Type* result, std::vector<Value*> arguments);
    /// Returns `code` from the function if `failed` holds, after releasing what it has allocated.
    void fail_if(Value* failed, const std::function<Value*()>& code);
    Value* stack_slot(llvm::Type* type, uint64_t count = 1);
    Value* text(const std::string& content);

private:
    /// Forgets, at its end, the values that were emitted within it and any change to the mask.
    class Scope {
    public:
        explicit Scope(Emitter& emitter);
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;
        ~Scope();

    private:
        Emitter& emitter_;
        size_t known_, varying_;
        Value* mask_;
    };

    struct Known {
        Value* value;
        int64_t time; ///< a value that reads memory holds only until that may have changed
    };

    struct Release {
        BufferId buffer;
        std::function<void()> emit;
        llvm::BasicBlock* unwinding = nullptr; ///< releases it and those before it, and fails
    };

    struct Lane {
        Expr variable;
        unsigned width;
    };

    /// Lanes whose elements lie at constant distances from one address.
    struct Run {
        std::vector<Expr> start; ///< coordinates
        std::vector<unsigned> lanes;
        std::vector<int64_t> offsets; ///< from `start`, the lowest being 0
        int64_t shift = 0;            ///< added to all of them
        int64_t length = 0;           ///< from the lowest to the highest
    };

    // expressions.cpp
    uint64_t buffers_read_by(Expr e);
    bool still_holds(Expr e, const Known& known);
    Value* compute(Expr e);
    Value* compute_index(Expr e);
    Value* compute_sum(Expr e, unsigned bits);
    Value* compute_comparison(Expr e);
    Value* compute_choice(Expr e);
    Value* compute_interleaving(Expr pick);
    Value* compute_where(Value* condition, Expr e);
    void compute_fold(Expr node);
    void write_out_fold(const Fold& fold, int64_t count);
    Value* operate(Expr e, std::vector<Value*> operands);
    unsigned bits_for(Limits limits, bool is_vector) const;
    bool is_varying(Expr e) { return is_varying_(e); }
    void push_lane(Lane lane);
    void pop_lane();
    Value* widened(Value* value);
    Value* resized(Value* index, unsigned bits);
    Value* masked(Value* condition);
    Value* any(Value* lanes);
    llvm::BasicBlock* new_block(const char* name);

    // memory.cpp
    Value* load(Expr e);
    void store(BufferId buffer, std::span<const Expr> coordinates, Value* value);
    Value* address(BufferId buffer, std::span<const Expr> coordinates, int64_t shift = 0);
    std::pair<Value*, Value*> lane_addresses(BufferId buffer, std::span<const Expr> coordinates);
    const std::vector<Expr>& in_each_lane(Expr base);
    std::vector<Run> runs_of(BufferId buffer, std::span<const Expr> coordinates);
    Value* load_runs(BufferId buffer, std::span<const Run> runs);
    void store_run(BufferId buffer, const Run& run, Value* value);
    Value* mask_of(const Run& run);
    llvm::Type* element_type(BufferId buffer) const;
    bool has_masked_moves(BufferId buffer) const;
    llvm::Instruction* annotated(llvm::Instruction* access, BufferId buffer);
    llvm::Align alignment_of(BufferId buffer, const Run& run, int64_t offset);
    llvm::Align alignment_of(BufferId buffer, std::span<const Expr> point);
    llvm::Align alignment_at(Expr distance, Type type, int64_t bytes);

    // gathers.cpp
    Value* move_lanes(bool is_load, BufferId buffer, std::span<const Expr> coordinates, Value* data);
    std::vector<Value*> each_lane(Value* vector);
    void prefetch_below(BufferId buffer, Value* pointer);
    Value* look_up(Expr pick);
    Value* if_all_active(const std::function<Value*()>& whole, const std::function<Value*()>& in_part);
    void emit(const Prefetch& prefetch);

    // lookups.cpp
    Value* permute_row(Value* row, llvm::Type* element, int64_t length, Value* positions,
                       const std::function<Value*(llvm::Instruction*)>& annotate);
    bool stays_in_row(Expr load, Dependents& varies) const;
    int64_t short_row(Expr load) const;
    Value* look_up_in_row(Expr load);
    void emit_for_row_lengths(const For& loop);

    // streams.cpp
    int64_t bytes_per_step(BufferId buffer, std::span<const Expr> coordinates);
    void prefetch_next_row(BufferId buffer, const Run& run);
    bool stream(BufferId buffer, const Run& run, Value* pointer, Value* value);

    // copies.cpp
    void emit_copy(const Store& copy);
    void wait_for_copies(int64_t groups_in_flight);
    void bind_phase(BufferId buffer);

    // textures.cpp
    Value* make_texture(const Texture& texture);
    void emit(const Textured& textured);
    Value* fetch(Expr e);

    // instruments.cpp
    std::string profile_name_of(BufferId buffer) const;
    void emit_profiled(const Stmt& stmt, const std::function<void()>& emit_it);
    void profile_memory(const Allocate& allocate, Value* bytes);
    Value* trace(Expr e);

    // merges.cpp
    void merge(BufferId buffer, std::span<const Expr> coordinates, Op op, Value* value, bool is_atomic);
    void merge_at(Value* pointer, BufferId buffer, Op op, Value* value, bool is_atomic);
    Value* combined(Op op, Type type, Value* a, Value* b);
    Value* total_of_lanes(Op op, Type type, Value* value);
    void emit(const Shuffle& shuffle);
    Value* lanes_around(int64_t width);

    // statements.cpp
    llvm::BasicBlock* unwinding();
    void emit(const Stmt& stmt);
    void emit(const For& loop);
    void emit(const If& branch);
    void emit(const Store& statement);
    void emit(const Tile& /*tile*/) {}
    void emit(const Allocate& allocate);
    void emit(const Free& free);
    void emit(const Barrier& barrier);
    void emit(const Use& use);
    void emit_serial(const For& loop);
    void emit_in_two(const For& loop);
    void emit_shifting(const For& loop);
    void hoist_branches(const For& loop);
    void emit_vector(const For& loop);
    void emit_masked_serial(const For& loop);
    void emit_iteration(const For& loop, const Block& body, Value* position);
    void emit_if(Value* condition, const std::function<void()>& body);
    void emit_either(Value* condition, const std::function<void()>& then, const std::function<void()>& otherwise);
    Value* largest_lane(Value* index);
    Value* on_heap(BufferId buffer, Value* bytes);
    Value* on_stack_if_it_fits(BufferId buffer, Value* bytes);
    void forget_loads() { all_changed_at_ = ++time_; }
    void forget_loads(BufferId buffer) { changed_at_[buffer % changed_at_.size()] = ++time_; }

    // closures.cpp
    std::pair<llvm::Function*, Value*> make_task(const Stmt& whole, const std::string& name, bool precompute,
                                                 const std::function<void(Emitter&)>& body);
    void emit_parallel(const For& loop);
    bool has_many_stages(const Block& block) const;
    void emit_stage(const Stmt& stage);
    void emit(const Kernel& kernel);

    Unit& unit_;
    llvm::Function* function_;
    Value* call_;
    Builder b_;

    std::unordered_map<Expr, Known> known_;
    std::vector<Expr> known_order_;
    int64_t time_ = 0, all_changed_at_ = 0;
    std::array<int64_t, 64> changed_at_{};            ///< by BufferId, modulo its length
    std::unordered_map<Expr, uint64_t> buffers_read_; ///< a bit for each place in `changed_at_`

    const For* innermost_ = nullptr; ///< of the serial loops
    size_t prefetched_rows_ = 0;     ///< in it
    std::vector<Lane> lanes_;        ///< outermost first; the innermost varies fastest
    unsigned lane_count_ = 1;
    std::vector<Expr> varying_; ///< the variables that differ between lanes
    Dependents is_varying_;
    Value* mask_ = nullptr; ///< null when every lane is active
    std::unordered_map<Expr, std::vector<Expr>> in_each_lane_;
    std::map<std::pair<size_t, llvm::Type*>, Value*> lane_slots_; ///< where `move_lanes` passes each argument

    std::map<BufferId, View> views_;
    std::set<BufferId> short_rows_, streamed_;
    std::vector<Release> releases_;      ///< of the buffers that are allocated here and now, in that order
    Value* error_ = nullptr;             ///< where a failure leaves its code
    llvm::BasicBlock* failed_ = nullptr; ///< returns that
    std::pair<Value*, size_t> task_slots_{};
    Value* shared_memory_ = nullptr;
    Value* profile_position_ = nullptr;
    bool has_profile_row_ = false; ///< one row stands for all of the statement in hand
    ExprMap steps_; ///< for the variables of loops over aligned buffers: the first value, plus any number of steps
};

} // namespace hlsc

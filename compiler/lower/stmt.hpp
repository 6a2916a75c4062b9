// Statements: loops over buffers. Every coordinate, bound and extent is an index expression.
#pragma once

#include "arith/lattice.hpp"
#include "arith/rewrite.hpp"
#include "schedule/schedule.hpp"

#include <variant>

namespace hlsc {

struct Stmt;
using Block = std::vector<Stmt>;
using BufferId = uint32_t;

constexpr int64_t most_threads = 1024, warp_size = 32;
/// For a kernel whose only thread loops are those that the compiler made.
constexpr int64_t default_threads = 128;
constexpr int64_t largest_stack_bytes = 256 << 10, cache_line = 64;
/// A bound this large comes from the limits of a type.
constexpr int64_t no_real_bound = 1 << 20;
/// The most that a GPU thread moves at once.
constexpr int64_t widest_access_bytes = 16;
/// The language lets a load span a gap between two needed elements that are fewer bytes apart than this.
constexpr int64_t widest_gap = 64;

/// Who runs a statement. All of a block's threads, or a warp's lanes, run what is outside the loops that share them
/// out.
enum class Runner : uint8_t { Host, Block, Warp, Thread };

/// A second body for the iterations in `range`, where nothing needs a mask, a clamp or a guard.
struct Interior {
    Interval range;
    Block body;
};

/// `variable` takes the values `first`, `first + step`, ... up to `last`.
struct For {
    Expr variable, first, last, step;
    LoopKind kind = LoopKind::Serial;
    int64_t max_count = INT64_MAX;
    Block body;
    std::optional<Interior> interior;
    /// If not null, an iteration that would start beyond it may start at it instead (but not before `first`). It then
    /// repeats some points of the one before, and has no tail.
    Expr shift_to;
    bool is_over = false; ///< it comes from an `over` loop
    Expr grid_extent;     ///< of a block loop: its most iterations, in terms that the host knows
    bool spreads = false; ///< of a thread loop: it shares out its iterations among whatever threads there are
    int64_t lanes = 0;    ///< of a lane loop: the adjacent threads that it takes, a power of two
    bool partitions = true;
    bool is_trimmed = false;        ///< a `where` ends it before its region does
    bool indexes_registers = false; ///< so it must never become a serial loop
    bool may_overrun = false;       ///< its iterations past the end would write only registers that nothing needs
    bool copies_tile = false;       ///< of a thread loop: the block's threads are filling a tile
    bool is_ahead = false;          ///< it fills a copy of the tile that no thread is reading
    bool deals_out_func = false;    ///< of a thread loop: it loads or writes back points that no one thread owns
    Origin origin;
    ExprMap former; ///< the variables that it had before it counted its iterations, and what they stood for

    bool runs_in_order() const { return kind == LoopKind::Serial || kind == LoopKind::Unrolled; }
    /// No iteration is beyond it.
    Expr highest() const;
};

struct If {
    Expr condition;
    Block then, otherwise;
    bool is_usual = false; ///< it fails only at the edges of a region
};

/// Computes every value, then writes each to its buffer.
struct Store {
    std::vector<BufferId> buffers;
    std::vector<Expr> coordinates, values;
    Span span;
    /// If not empty, each value is combined with what is there by its operation, even where lanes meet at one element.
    std::vector<Op> merges;
    bool is_atomic = false; ///< other threads merge too
    int64_t width =
        1; ///< if more, its value is a Load, and this many adjacent elements move from one aligned place to another
    bool is_async = false; ///< its values are Loads, which may arrive as late as the next Barrier that waits for them
};

/// Stands for a tile's allocation and its copy, until they are made from the accesses that follow it. Those use the
/// func's own coordinates meanwhile.
struct Tile {
    FuncId func;
    Store copy; ///< of one point, whose coordinates are variables. It has no values if what follows fills the tile.
    Box box;
    std::vector<Expr> lowest;  ///< the box may start earlier, but no point below these may be copied
    std::vector<Expr> highest; ///< where the box must end, if it grows to hold what other threads need
    std::vector<Lattice> points;
    Runner owner;
    bool is_part = false;          ///< other Tiles hold the rest of what its func is read at
    std::optional<FuncId> updated; ///< the func that it is written back to
};

/// Sets a buffer of rank 0 to the `value` of another of the `width` adjacent threads, which must all be here.
struct Shuffle {
    BufferId buffer;
    Expr value, lane;
    int64_t width;
};

struct Prefetch {
    Expr load;
};

/// The buffer lives until the Free in the same block. Its first dimension is dense, and coordinates start at 0.
struct Allocate {
    BufferId buffer;
    std::vector<Expr> extents;
    std::vector<Expr> extents_at_root; ///< no smaller, and known outside every loop
    Runner owner = Runner::Host;       ///< who has a copy
    const Directive* store_in = nullptr;
    bool keeps_rows = false; ///< the schedule chose its first extent
    /// Device memory is reached through a Use. The stack gives way to the heap if the extents turn out too large.
    Memory memory = Memory::Heap;
    int64_t shared_offset = 0;
    int64_t most_bytes = INT64_MAX; ///< of the owner's copy
    std::string reason;             ///< for the memory, in words. Empty if it is simply what `store_in` asks for.
    bool is_zeroed = false;
    std::vector<Expr> unpadded; ///< of a func: its extents, without what `skew` and `align_storage` add

    bool wants(Memory kind) const { return store_in != nullptr && store_in->memory == kind; }
    bool is_for_registers() const { return memory == Memory::Register || wants(Memory::Register); }
};

struct Free {
    BufferId buffer;
};

struct Barrier {
    int64_t lanes = 0; ///< if not 0, only this many adjacent threads wait for each other
    /// If given, the thread's async stores since the last such barrier become a group, and it waits until no more than
    /// this many groups are unfinished.
    std::optional<int64_t> groups_in_flight;
};

enum class Side : uint8_t { Host = 1, Device = 2 };

/// Makes one side of a buffer current, for the statement that follows.
struct Use {
    BufferId buffer;
    Side side;
    bool writes;
};

struct Kernel {
    std::string name;
    Block body;
    int64_t threads = 1;
    int64_t shared_bytes = 0;
    Expr thread;             ///< the Var that numbers the threads of a block
    std::vector<Expr> block; ///< the Vars that number the blocks, x first
    std::vector<Expr> grid;  ///< how many there are of each
};

/// What a texture gives beyond its edges.
enum class Outside : uint8_t { Clamp, Zero, Wrap, Mirror };

struct Texture {
    BufferId buffer;
    Expr handle;                    ///< a u64 Var
    Box window;                     ///< in the buffer's coordinates. There can be no texture unless it is `needed`.
    std::vector<size_t> axes;       ///< the dimension along a row, then those that number the rows
    std::optional<Outside> outside; ///< nothing if no boundary condition is left to it
    bool filters = false;
    bool could_filter = false; ///< but for an exact func
    bool may_copy = true;      ///< texels that do not lie as the device needs
};

/// Runs a kernel that fetches from textures, or, unless all of them can be had, one that does without.
struct Textured {
    std::vector<Texture> textures;
    Block with, without;
};

struct Stmt {
    std::variant<For, If, Store, Tile, Shuffle, Prefetch, Allocate, Free, Barrier, Use, Kernel, Textured> node;

    template <class Node>
    Node* as() {
        return std::get_if<Node>(&node);
    }
    template <class Node>
    const Node* as() const {
        return std::get_if<Node>(&node);
    }
};

/// The blocks directly inside a statement.
std::vector<Block*> blocks_in(Stmt& stmt);
std::vector<const Block*> blocks_in(const Stmt& stmt);
/// The statement's own expressions, none of them null.
std::vector<Expr> expressions_in(const Stmt& stmt);

/// Calls `action` for the statements and all those inside them, outer ones first.
void for_each_stmt(std::span<const Stmt> block, const std::function<void(const Stmt&)>& action);
/// Replaces each statement of the block itself by what `replace` returns for it.
void replace_each(Block& block, const std::function<Block(Stmt)>& replace);

/// Rewrites every expression, and drops the branches that then cannot be taken.
void rewrite(Block& block, Rewriter& rewriter);
/// Rewrites only the statement's own expressions.
void rewrite_own(Stmt& stmt, Rewriter& rewriter);
/// Gives every load and store of `buffers` the coordinates that `change` makes of its own.
void relocate(std::span<Stmt> block, const std::set<BufferId>& buffers,
              const std::function<std::vector<Expr>(std::vector<Expr>)>& change);
void substitute(Block& block, Expr variable, Expr value);

/// Removes the Allocates and Frees of `buffers`, at any depth.
void drop_allocations(Block& block, const std::set<BufferId>& buffers);

Block block_of(Stmt stmt);
void append(Block& block, Block more);
/// `body` under `condition`, with no If where that is a constant.
Block guarded(Expr condition, Block body, bool is_usual = false);

/// `value` where the condition holds, and elsewhere a zero that reads nothing.
Expr or_zero(Expr condition, Expr value);

/// Whether the block or anything in it is a statement for which `test` holds.
bool contains(std::span<const Stmt> block, const std::function<bool(const Stmt&)>& test);
bool is_thread_loop(const Stmt& stmt);
void for_each_kernel(Block& block, const std::function<void(Kernel&)>& action);
std::vector<const Texture*> textures_in(std::span<const Stmt> block);
/// The most threads that the loops in `block` ask for: either those that spread a func, or the others.
int64_t threads_wanted(const Block& block, bool of_spread_loops);

struct Accesses {
    std::set<BufferId> read, written;
    std::set<BufferId> all() const;
};
Accesses accesses_in(std::span<const Stmt> block);

/// Whether `value`, which is one of the loop's steps, comes before its end.
Expr has_iteration(const For& loop, Expr value);
/// The number of iterations, if it is a constant.
std::optional<int64_t> constant_count(const For& loop);
/// Which iteration this is, from 0.
Expr iteration_number(const For& loop);
/// Replaces the loop's variable by one that counts its iterations.
void count_from_zero(For& loop);
/// A loop from 0, with no body yet.
For counting_loop(Graph& graph, std::string name, int64_t count, LoopKind kind);
/// `body` inside `loop`.
Block wrapped(For loop, Block body);

} // namespace hlsc

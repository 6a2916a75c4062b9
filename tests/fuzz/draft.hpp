// A schedule that is being written, from the outputs backward, so that each func's uses are known when its turn comes.
#pragma once

#include "edits.hpp"
#include "places.hpp"
#include "schedules.hpp"

#include <deque>

namespace hlsc::fuzz {

struct DraftFunc : FuncSketch {
    std::vector<Use> uses;
    std::map<size_t, ModelNest> factored; ///< by definition, the loops that an rfactor left it
    bool is_done = false;
    bool is_texture = false;
    bool had_wrappers_drawn = false;
    bool is_wrapped = false;
    bool is_copy = false;           ///< a wrapper or a stage
    std::optional<Level> staged_at; ///< of a stage
    std::set<size_t> staged_for;    ///< the funcs that its stages name
    bool has_unsure_uses = false;   ///< a stage may have taken some of them
    bool may_be_copied = false;     ///< it is inlined, and on the way from a consumer to a wrapper
};

struct Draft {
    Draft(const AlgorithmSketch& algorithm, Device device, Random& random);

    std::string name_of(size_t func, size_t definition = 0) const;
    /// Its name is `prefix` and a number.
    size_t add_func(const std::string& prefix, FuncSketch func);
    /// A func that has the values of `source`.
    size_t add_copy(const std::string& prefix, size_t source);
    /// Beyond this many steps for each point of an output, a case would be so slow that it looks like a hang.
    double most_steps() const { return taste.device == Device::Cuda ? 300 : 5000; }
    /// Notes that the callees of a definition are read wherever `caller` is.
    void add_uses(const DefinitionSketch& definition, const Use& caller);
    /// Sometimes true in a reckless schedule, which may then be refused.
    bool breaks_a_rule();
    /// Such a place is really outside those loops, which the model does not follow.
    void excuse_place_between_threads(const Place& place, const Paths& uses);

    /// `owner` is the func whose removal takes the line with it.
    void write(size_t owner, const std::string& subject, const std::vector<Call>& calls,
               const std::string& result = "");
    void write(size_t func, const Call& call) { write(func, name_of(func), {call}); }
    /// A directive whose legality rests on sizes or proofs, so it may be refused with one of `codes`.
    void guess(size_t func, const Call& call, std::vector<std::string> codes);
    /// Writes the nest's calls, and takes them from it.
    void flush(size_t owner, const std::string& subject, ModelNest& nest, const std::string& result = "");

    Random& random;
    Taste taste;
    std::deque<DraftFunc> funcs; ///< the algorithm's, then those that the schedule makes
    std::deque<Site> sites;
    std::vector<Text> lines;
    int stride_tests = 0;
    ScheduleSketch sketch;
};

/// A definition's loops before it gets directives of its own.
ModelNest first_nest(const Draft& draft, size_t func, size_t definition);

/// Writes the loop directives of funcs that are computed together at `paths`, and notes what they use.
void write_loops(Draft& draft, const std::vector<size_t>& group, const Paths& paths, double points);

/// Loops that `compute_with` shares.
struct Merged {
    ModelNest nest;
    std::vector<Site*> sites; ///< outermost first
};
/// By func and definition.
using Merges = std::map<std::pair<size_t, size_t>, Merged>;
Merges write_merges(Draft& draft, const std::vector<size_t>& group, const Surroundings& outside);

/// Gives some of a func's uses to new wrappers and clones. False if it made none.
bool write_wrappers(Draft& draft, size_t func);
/// Gives the uses of a func in one loop to a new stage. False if it made none.
bool write_stage(Draft& draft, size_t func);
/// Stages a func in its own update, whose specializations have these nests.
void write_written_stages(Draft& draft, size_t func, size_t definition, const std::vector<ModelNest>& nests,
                          const Surroundings& outside);
/// Writes `stage`, which makes the func `stage` of `source`.
void write_stage_call(Draft& draft, size_t source, size_t stage, const Place& place, const std::string& memory);
/// Moves the work of an update to a new partial func, and leaves `nest` as the merge's. False if it cannot.
bool write_rfactor(Draft& draft, size_t func, size_t definition, ModelNest& nest, const Surroundings& outside);

/// Where and how a func that is computed at `paths` is stored.
void write_storage(Draft& draft, size_t func, const Paths& paths);
/// The same for a copy that the compiler is left to make, which can be neither moved nor folded.
void write_tile_storage(Draft& draft, size_t func, const Paths& paths);
/// Just the order and padding of its elements.
void write_storage_layout(Draft& draft, size_t func);
/// The codes with which storage in `memory` may be refused.
std::vector<std::string> doubts_about(const std::string& memory, Device device);
/// For `reorder_storage`: two or more of them.
std::vector<Text> shuffled_names(std::vector<std::string> names, Random& random);
/// Of an input or a stored func, in a loop that reads it.
void write_prefetch(Draft& draft, size_t func, const Level& computed);
/// Of an input or an output.
void write_layout(Draft& draft, size_t func);
void write_estimates(Draft& draft);
/// For `specialize`. It tests none of `tested`, and adds what it does test.
Text random_condition(Draft& draft, std::set<std::string>& tested);

} // namespace hlsc::fuzz

// The loops around each use of a func, and the places that they offer.
#pragma once

#include "nests.hpp"

namespace hlsc::fuzz {

/// A nest that a loop belongs to.
struct Owner {
    size_t func, definition;
    std::string subject; ///< how the schedule names that nest, if the loop may be given a prefetch
};

/// One loop of a stored func, or of several that `compute_with` merged.
struct Site {
    ModelLoop loop;
    bool single_thread = false;
    std::vector<Owner> owners;       ///< none if no directive can name it
    bool has_threads_inside = false; ///< in its own nest
};

/// The loops around something, outermost first.
using Path = std::vector<const Site*>;
/// One for each copy of it.
using Paths = std::vector<Path>;

/// The arguments of `compute_at` and its like. With no definition, it means each one of the func.
struct Place {
    size_t func;
    std::optional<size_t> definition;
    std::string loop;
};

/// A place, or else the root, with the loops around it.
struct Level {
    std::optional<Place> place;
    Paths paths{Path{}};
};

/// A stored definition that reads a func.
struct Use {
    size_t func, definition;
    Paths paths;
    double points = 1;           ///< roughly how many are computed for each point of an output, if none is reused
    double calls = 1;            ///< roughly how many copies of its body inlining would make
    std::vector<size_t> through; ///< the inlined funcs between them
    bool is_automatic = false;   ///< the compiler decides where it is, and whether it is inlined
};

Paths distinct(const Paths& paths);
Paths paths_of(const std::vector<Use>& uses);
/// What any of the paths has.
Surroundings surroundings_of(const Paths& paths);
/// How many of the path's loops are around `place`, or 0 if it is not on the path.
size_t depth_of(const Place& place, const Path& path);
/// Each path as far as `place`, or nothing if one of them does not pass it.
std::optional<Paths> cut_at(Paths paths, const Place& place);
bool is_between_thread_loops(const Place& place, const Paths& paths);
std::vector<Place> places_on(const Path& path);
/// The levels around all of `paths` that are reached through loops which `may_cross`.
std::vector<Level> levels_around(const Paths& paths, bool (*may_cross)(const ModelLoop&));

} // namespace hlsc::fuzz

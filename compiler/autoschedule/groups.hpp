// A func at the root, and the funcs that are computed in its tiles.
//
// Bounds inference is run on a few small boxes of the root. That gives each member's region as a linear function of the
// tile's sides, from which any number of shapes can be priced.
#pragma once

#include "autoschedule/sweeps.hpp"
#include "bounds/footprint.hpp"

#include <deque>

namespace hlsc::autoschedule {

/// In a larger tile, each thread takes a column of points, which share their loads.
constexpr int64_t most_threads = 256;

/// A task's or a block's part of the root.
struct Shape {
    int64_t width = 0, height = 0; ///< 0 for all
    /// How many layers are inside each of its rows. With 0, so are all other dimensions. Otherwise their points are
    /// tasks.
    int64_t depth = 1;
    int64_t rows_at_once = 1; ///< unrolled, so that they share their loads
};

enum class Level : uint8_t {
    Tile,
    Row,
    Window, ///< in each row, reusing the rows before
    Point,  ///< in a GPU thread's registers
};

struct Member {
    FuncId func;
    std::span<Sweep> sweeps;
    Level level = Level::Tile;
    int depth = 1;                           ///< how many members lie between it and the root, itself included
    std::vector<double> least;               ///< its extents for one point of the root
    std::vector<std::vector<double>> growth; ///< and for each of the root's pure loops, what one more point adds
    size_t row_dimension = 0;                ///< the one that moves with the root's rows, if its level follows them
};

class Group {
public:
    /// One that is not open takes no members.
    Group(const Problem& problem, Sweep& root, bool is_open);

    Sweep& root() const { return *root_; }
    const std::vector<Member>& members() const { return members_; }
    /// The root's pure loop that steps through rows.
    std::optional<size_t> row() const;
    /// The first that is neither that nor the one along rows.
    std::optional<size_t> layer() const;
    /// In a usual call.
    double cost() const { return best().first; }
    /// Whether it is too little work to share out.
    bool is_small() const;

    /// Notes that the group computes this func, inlined or as a member, so that its callees are wanted in turn.
    void follow(FuncId func);
    /// Nothing if it cannot join.
    std::optional<Member> candidate(FuncId func, std::span<Sweep> sweeps) const;
    /// What joining costs beyond computing each point once.
    double extra_cost_of(const Member& member);
    void add(Member member);

    Shape best_shape() const { return best().second; }
    /// The points of a member that are computed, over those that are needed.
    double redundancy(const Member& member, const Shape& shape) const;

    /// On a GPU, the funcs from outside that a block should copy to shared memory, as far as that has room.
    std::vector<FuncId> worth_sharing(const Shape& shape) const;

private:
    struct Probe {
        int64_t span = 1;
        Demands demands;
    };
    /// Of the members that read a func.
    struct Readers {
        int depth = 0;
        bool at_tile = false;
    };

    /// The box that a tile reads of a func from outside, and how often it reads each point.
    struct Fetch {
        FuncId func;
        double bytes, reuse;
    };

    /// Those with fewer loads than the tile has points are left out.
    std::vector<Fetch> fetches(std::span<const double> sides) const;
    double bytes_of(const Member& member, std::span<const double> sides) const;
    /// Fills in how its box grows with the root's. False if the group does not read it.
    bool measure(Member& member, bool is_computed) const;
    std::pair<double, Shape> best() const;
    std::vector<Shape> shapes() const;
    double cost_of(const Shape& shape) const;
    std::vector<double> sides_of(const Shape& shape) const;
    double tiles_of(std::span<const double> sides) const;
    std::vector<double> extents_of(const Member& member, std::span<const double> sides) const;
    double cost_over(const Sweep& sweep, std::span<const double> extents) const;
    Level level_of(Member& member) const;

    const Problem* problem_;
    Sweep* root_;
    std::vector<Probe> probes_; ///< one point, then a line along each pure loop
    std::vector<Member> members_;
    std::map<FuncId, Readers> readers_;
};

/// Of writing or reading this many bytes once, from wherever that many fit.
double cost_of_moving(const Problem& problem, double bytes, double working_set);

} // namespace hlsc::autoschedule

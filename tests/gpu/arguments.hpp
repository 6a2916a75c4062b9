// Seeded arguments for an algorithm that is known only by its metadata.
#pragma once

#include <hls/abi.h>

#include <random>
#include <string>
#include <vector>

namespace hlsc::testing {

/// What kind of call to make.
struct Shape {
    int width, height;
    int origin = 0;
    int row_padding = 0;   ///< unused elements after each row
    bool extreme = false;  ///< whether the data has huge integers, and floats of any bits
    bool approx = false;   ///< whether floats are positive, so that sums do not cancel, and results may differ slightly
    bool filtered = false; ///< whether texture units weigh the first input
};

/// One argument. A scalar is stored like a buffer of rank 0.
struct Argument {
    const hls_argument_t* about;
    std::vector<hls_dimension_t> dims;
    std::vector<uint8_t> bytes;

    bool is_scalar() const { return about->kind == hls_argument_scalar; }
    size_t element_size() const { return (about->type.bits + 7) / 8; }
};

class Arguments {
public:
    /// A guess at ranges and scalars that the algorithm accepts. Each `attempt` guesses differently.
    Arguments(const hls_metadata_t& metadata, const Shape& shape, int attempt);

    /// For an algorithm that refuses every guess: sets some extents and integer scalars to `numbers` from its source,
    /// and from then on may keep a buffer larger than suggested.
    void try_numbers(const std::vector<int>& numbers);

    /// Moves the buffers of one kind to the ranges that the algorithm suggests, given the others.
    void take_suggested_ranges(const hls_pipeline_t& pipeline, hls_argument_kind_t kind);

    /// Gives the buffers memory, with seeded data in the inputs. False if they would be too large for a test.
    bool allocate();

    int call(const hls_metadata_t& metadata);

    /// Describes the first element that differs, or returns "". Any NaN equals any NaN.
    std::string difference_from(const Arguments& expected) const;

    std::string describe() const;

private:
    Shape shape_;
    std::mt19937_64 random_;
    bool searching_ = false;
    std::vector<Argument> arguments_;
};

} // namespace hlsc::testing

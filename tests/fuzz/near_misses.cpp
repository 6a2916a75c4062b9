// Updates at the boundary of what may run at once. Their loops all claim to be independent, so where two steps do meet,
// only the compiler's check stands between the schedule and a wrong result.
#include "updates.hpp"

#include <array>
#include <fmt/core.h>

namespace hlsc::fuzz {
namespace {

class NearMissWriter {
public:
    explicit NearMissWriter(const FuncWriter& of)
        : of_(of), random_(of.random), variables_(of.func.dimensions()), written_(variables_), read_(variables_),
          d_(random_.index(of.func.rank)), is_reversed_(random_.one_in(2)) {
        definition_.is_near_miss = true;
        definition_.hides_collision = !random_.one_in(3);
    }

    Text write() {
        switch (random_.between(0, of_.func.rank > 1 ? 7 : 6)) {
        case 0:
        case 1:
        case 2: read_beyond_range(); break;
        case 3: read_between_strides(); break;
        case 7: read_last_row(); break;
        default: write_digits();
        }
        for (size_t d = 0; d < variables_.size(); ++d)
            if (variables_[d] == dimension_names[d]) definition_.loops.push_back({dimension_names[d]});

        ExpressionWriter expressions(of_.callable, variables_, of_.style, definition_, random_);
        const Type type = of_.func.types[0];
        // No sum would show the order of the steps.
        const Text old = sequence({call(read_), type.is_bool() ? "" : " * 3"});
        return removable({"    ", call(written_), " = ", expressions.mix(type, old, expressions.body(type)), " over ",
                          listed(over_), ";\n"});
    }

    const DefinitionSketch& definition() const { return definition_; }

private:
    Text call(const std::vector<std::string>& point) const {
        return sequence({of_.func.name, "(", listed({point.begin(), point.end()}), ")"});
    }

    void add_loop(const std::string& name, int64_t extent) {
        const int64_t first = random_.between(0, 1);
        const std::string range = fmt::format("{}..{}", first, first + extent);
        over_.push_back(sequence({name, " in ", is_reversed_ ? "reverse(" + range + ")" : range}));
        definition_.loops.push_back({name, Freedom::Independent, extent, true});
        definition_.steps *= static_cast<double>(extent);
    }

    void sweep(size_t d, int64_t extent, int64_t stride = 1) {
        variables_[d] = "r" + dimension_names[d];
        add_loop(variables_[d], extent);
        read_[d] = written_[d] = stride == 1 ? variables_[d] : fmt::format("{} * {}", stride, variables_[d]);
    }

    /// Mostly toward the earlier steps, since a vector does all its reads before its writes.
    void read_back(size_t d, int64_t distance) {
        read_[d] += fmt::format(" {} {}", is_reversed_ != random_.one_in(8) ? '+' : '-', distance);
    }

    /// The last step reads what the first wrote, or the element before that.
    void read_beyond_range() {
        const int64_t extent = random_.pick(std::array{2, 2, 3, 4});
        sweep(d_, extent);
        read_back(d_, definition_.hides_collision ? extent - 1 : extent);
    }

    void read_between_strides() {
        const int64_t stride = random_.between(2, 4);
        sweep(d_, random_.between(2, 6), stride);
        read_back(d_, definition_.hides_collision ? stride : stride + random_.pick(std::array{-1, 1}));
    }

    /// Runs of elements that lie end to end, or overlap by one.
    void write_digits() {
        const int64_t stride = random_.between(1, 3) + (definition_.hides_collision ? 0 : 1);
        add_loop("u", definition_.hides_collision ? stride + 1 : stride);
        sweep(d_, random_.between(2, 4), stride);
        read_[d_] = written_[d_] += " + u";
    }

    /// A row's steps are independent for just as long as the loops over rows stay outside them, and in order.
    void read_last_row() {
        definition_.hides_collision = true;
        for (const size_t d : {0, 1}) {
            sweep(d, random_.between(2, 5));
            read_back(d, random_.between(0, 1));
        }
    }

    const FuncWriter& of_;
    Random& random_;
    std::vector<std::string> variables_, written_, read_;
    size_t d_;
    bool is_reversed_;
    DefinitionSketch definition_;
    std::vector<Text> over_;
};

} // namespace

Text FuncWriter::near_miss() {
    NearMissWriter writer(*this);
    const Text statement = writer.write();
    func.definitions.push_back(writer.definition());
    return statement;
}

} // namespace hlsc::fuzz

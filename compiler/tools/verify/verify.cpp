#include "tools/verify/verify.hpp"

#include "interpret/interpreter.hpp"
#include "ir/traverse.hpp"
#include "lower/lowered.hpp"
#include "tools/errors.hpp"
#include "tools/verify/calls.hpp"
#include "tools/verify/trial.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>

namespace hlsc {
namespace {

// In the interpreter's operations. Calls shrink until they take about the first, and none may pass the second.
constexpr uint64_t usual_work = 4'000'000;
constexpr uint64_t most_work = 1'000'000'000;
constexpr uint64_t enough_work = 150'000'000; // for all the calls together
constexpr int usual_calls = 48;
constexpr int most_skipped = 3;
constexpr int64_t most_points = 8192;

constexpr CallKind call_kinds[] = {CallKind::Single,  CallKind::Whole,   CallKind::Awkward, CallKind::Awkward,
                                   CallKind::Refused, CallKind::Awkward, CallKind::Empty,   CallKind::Awkward};
constexpr DataKind data_kinds[] = {DataKind::Picture, DataKind::Picture, DataKind::Small, DataKind::Spread,
                                   DataKind::Extreme};

/// By FuncId: whether its values depend on anything `approx`.
std::vector<bool> find_approximate(const Pipeline& pipeline) {
    std::vector<bool> approximate(pipeline.funcs.size());
    for (const FuncId id : pipeline.producers_first()) {
        bool found = pipeline.funcs[id].approx;
        for (const Definition& definition : pipeline.funcs[id].definitions)
            visit(definition.expressions(), [&](Expr e) {
                found = found || e->approx || (e->op == Op::Call && approximate[Callee::of(e).func]);
                return !found;
            });
        approximate[id] = found;
    }
    return approximate;
}

int error_code(const Refusal& refusal) {
    if (!refusal.failed_check) return hls_error_out_of_bounds;
    switch (*refusal.failed_check) {
    case EntryCheck::Kind::ScalarTooSmall: return hls_error_scalar_too_small;
    case EntryCheck::Kind::ScalarTooLarge: return hls_error_scalar_too_large;
    case EntryCheck::Kind::DemandedRange: return hls_error_constraint;
    case EntryCheck::Kind::Require: return hls_error_require;
    case EntryCheck::Kind::Overflow: return hls_error_overflow;
    }
    return hls_error_generic;
}

std::string verdict(const CallResult& result) {
    return result.code == 0 ? "accepts the call" : fmt::format("gives error {} ({})", result.code, result.message);
}

/// A texture's weights are whole 256ths, so a blend may be off by 1/128 of the spread of its texels.
constexpr double usual_tolerance = 1e-4, texture_tolerance = 1.0 / 64;

double as_double(const Array& array, Point point) { return convert(types::f64, array.type, array.get(point)).real(); }

double largest_in(const Array& array) {
    double largest = 0;
    for_each_point(array.region, [&](Point point) {
        const double size = std::fabs(as_double(array, point));
        if (std::isfinite(size)) largest = std::max(largest, size);
    });
    return largest;
}

std::optional<std::string> difference(const std::string& name, const Array& got, const Array& expected,
                                      double tolerance, double largest) {
    const Type type = got.type;
    // An integer that comes from a float may land on either side of a step, so its allowance is rounded up.
    const double allowed = type.is_float() ? tolerance * largest : std::ceil(tolerance * std::max(largest, 1.0));
    int64_t wrong = 0;
    std::string first;
    for_each_point(got.region, [&](Point point) {
        // A bool's byte must be exactly 0 or 1.
        const Type stored = type.is_bool() ? types::u8 : type;
        const Value value = load(stored, got.at(point));
        if (encode(stored, value) == encode(type, expected.get(point))) return;
        if (tolerance > 0 && std::fabs(as_double(got, point) - as_double(expected, point)) <= allowed) return;
        if (wrong++ == 0)
            first = fmt::format("{}{} is {}, but the reference gives {}", name, to_string(point),
                                to_string(stored, value), to_string(stored, expected.get(point)));
    });
    if (wrong == 0) return std::nullopt;
    return fmt::format("{}; {} of {} elements differ{}", first, wrong, volume(got.region),
                       tolerance > 0 ? fmt::format(" by more than {:g}", allowed) : "");
}

class Verifier {
public:
    Verifier(const Algorithm& algorithm, const CompiledCall& compiled, const VerifyOptions& options)
        : algorithm_(algorithm), pipeline_(algorithm.pipeline()), compiled_(compiled), options_(options),
          approximate_(find_approximate(pipeline_)), filters_(filters_in_hardware(*algorithm.lowered)),
          tolerance_(options.tolerance.value_or(filters_ ? texture_tolerance : usual_tolerance)) {
        options_.given.resize(pipeline_.parameters.size());
        report_.tolerant = tolerance_ > 0 && std::ranges::count(approximate_, true) > 0;
    }

    VerifyReport run() {
        CallMaker maker(algorithm_, options_.given);
        Random seeds(options_.seed);
        for (int call = 0; wants_more(call); ++call) {
            Random random(seeds.bits());
            const CallKind kind = kind_of(call);
            std::optional<Arguments> shapes = maker.make(kind, points_, random);
            const bool refused = shapes && kind == CallKind::Refused;
            if (!shapes) shapes = maker.make(CallKind::Awkward, points_, random);
            if (!shapes) continue;

            // Cancellation and overflow would put no limit on what `approx` may change.
            const DataKind data = report_.tolerant ? DataKind::Picture : random.pick(data_kinds);
            Trial::Style style{data, kind == CallKind::Whole, call % 3 == 2};
            choose_layout(kind, style);
            Trial trial(algorithm_, *shapes, !refused, style, random);
            if (const auto problem = judge(trial, random.one_in(4))) {
                report_.failure = fmt::format("{}\n  in call {} of -seed {}:{}", *problem, call + 1, options_.seed,
                                              trial.description());
                return report_;
            }
        }
        if (report_.compared == 0) report_.failure = "no call could be compared: " + obstacle(maker);
        return report_;
    }

private:
    bool wants_more(int calls) const {
        if (report_.skipped >= most_skipped) return false;
        if (options_.calls) return calls < *options_.calls;
        return calls < usual_calls && (calls < std::ssize(call_kinds) || total_work_ < enough_work);
    }

    /// Each layout that the code was compiled for gets a full-sized call in turn. Every other round strays from them.
    void choose_layout(CallKind kind, Trial::Style& style) {
        const std::vector<Lowered>& variants = algorithm_.lowered->variants;
        const size_t number = layouts_tried_ % (variants.size() + 1);
        style.layout = number == 0 ? algorithm_.lowered.get() : &variants[number - 1];
        style.strays = !style.dense && layouts_tried_ / (variants.size() + 1) % 2 == 1;
        if (kind == CallKind::Whole || kind == CallKind::Awkward) ++layouts_tried_;
    }

    /// Work that even the smallest call does, such as a wide halo, is no reason to shrink the others.
    uint64_t aim() const { return usual_work + 4 * least_work_; }

    void resize_calls(uint64_t work) {
        total_work_ += work;
        if (work == 0) return;
        least_work_ = std::min(least_work_, work);
        if (work > aim()) points_ = std::max<int64_t>(points_ / 2, 1);
        if (work < aim() / 2) points_ = std::min(points_ + points_ / 4 + 1, most_points);
    }

    /// Given files may be large, so they are computed whole only once.
    CallKind kind_of(int call) const {
        const CallKind kind = call_kinds[call % std::size(call_kinds)];
        return kind == CallKind::Whole && has_data() && call >= std::ssize(call_kinds) ? CallKind::Awkward : kind;
    }

    bool has_data() const {
        return std::ranges::any_of(options_.given, [](const Given& given) { return given.data || given.region; });
    }

    std::string obstacle(const CallMaker& maker) const {
        if (report_.skipped > 0) return "each took too much work or memory; give smaller sizes with -D or NAME=VALUE";
        if (report_.empty > 0) return "every output was empty; give arguments as NAME=VALUE";
        if (maker.last_refusal().empty()) return "its buffers are too large to make up; give them as NAME=FILE";
        return "none was accepted (" + maker.last_refusal() + "); give arguments as NAME=VALUE";
    }

    /// The outputs, by parameter. Throws TooMuchWork, or std::logic_error if a read leaves its box.
    std::vector<Array> interpret(const Arguments& arguments) {
        WorkMeter meter{has_data() ? UINT64_MAX : std::min(most_work, 16 * aim())};
        Interpreter interpreter(pipeline_, algorithm_.bounds, arguments, meter);
        std::vector<Array> outputs(arguments.size());
        for (size_t i = 0; i < arguments.size(); ++i)
            if (pipeline_.parameters[i].kind == Parameter::Kind::Output)
                outputs[i] = interpreter.compute({pipeline_.parameters[i].func}, arguments[i].buffer.region);
        resize_calls(meter.done);

        Entry entry(pipeline_, arguments);
        for (FuncId id = 0; id < pipeline_.funcs.size(); ++id) {
            const std::optional<Region>& reads = interpreter.reads_of(id);
            const std::optional<Region> box = reads ? entry.region(algorithm_.bounds.boxes[id]) : std::nullopt;
            if (reads && !(box && covers(*box, *reads)))
                throw std::logic_error(fmt::format("the interpreter read {}{}, but bounds inference allowed {}",
                                                   pipeline_.funcs[id].path, to_string(*reads),
                                                   box ? to_string(*box) : "no point of it"));
        }
        return outputs;
    }

    /// What is wrong with this call, or nothing.
    std::optional<std::string> judge(Trial& trial, bool round_upward) {
        const Arguments& arguments = trial.arguments();
        const std::optional<Refusal> refusal = Entry(pipeline_, arguments).refusal(algorithm_.bounds);
        std::vector<Array> expected;
        try {
            if (!refusal) expected = interpret(arguments);
        } catch (const TooMuchWork&) {
            points_ = std::max<int64_t>(points_ / 16, 1);
            ++report_.skipped;
            return std::nullopt;
        } catch (const std::logic_error& error) {
            return error.what();
        }

        CallResult result;
        const int mode = round_upward ? FE_UPWARD : FE_TONEAREST;
        int mode_after = mode;
        auto damage = trial.watch([&] {
            std::fesetround(mode);
            result = compiled_(arguments);
            mode_after = std::fegetround();
            std::fesetround(FE_TONEAREST);
        });
        if (damage) return damage;
        if (mode_after != mode) return "the compiled code changed the caller's rounding mode";
        if (result.code == hls_error_out_of_memory && !refusal) {
            ++report_.skipped;
            return std::nullopt;
        }
        if (result.code == hls_error_device) fail("{}", result.message); // no fault of this call
        const CallResult wanted = refusal ? CallResult{error_code(*refusal), refusal->message} : CallResult{};
        if (result.code != wanted.code)
            return fmt::format("the compiled code {}, but the reference {}", verdict(result), verdict(wanted));
        if (!refusal) return compare(trial, expected);
        ++report_.refused;
        return std::nullopt;
    }

    std::optional<std::string> compare(const Trial& trial, const std::vector<Array>& expected) {
        int64_t elements = 0;
        for (size_t i = 0; i < expected.size(); ++i) {
            const Parameter& output = pipeline_.parameters[i];
            if (output.kind != Parameter::Kind::Output) continue;
            const double tolerance = approximate_[output.func] ? tolerance_ : 0;
            // A filter's error goes with its texels, of which a call may show little.
            largest_[i] = std::max(tolerance > 0 ? largest_in(expected[i]) : 0, filters_ ? largest_[i] : 0);
            if (auto found = difference(output.name, trial.arguments()[i].buffer, expected[i], tolerance, largest_[i]))
                return found;
            elements += volume(expected[i].region);
        }
        ++(elements > 0 ? report_.compared : report_.empty);
        report_.elements += elements;
        report_.in_place += trial.in_place() ? 1 : 0;
        return std::nullopt;
    }

    const Algorithm& algorithm_;
    const Pipeline& pipeline_;
    const CompiledCall& compiled_;
    VerifyOptions options_;
    std::vector<bool> approximate_;
    bool filters_;
    double tolerance_;
    std::map<size_t, double> largest_; ///< by parameter
    int64_t points_ = most_points / 4;
    size_t layouts_tried_ = 0;
    uint64_t total_work_ = 0;
    uint64_t least_work_ = most_work;
    VerifyReport report_;
};

} // namespace

VerifyReport verify(const Algorithm& algorithm, const CompiledCall& compiled, const VerifyOptions& options) {
    return Verifier(algorithm, compiled, options).run();
}

std::string to_string(const VerifyReport& report) {
    std::string text =
        fmt::format("{} calls agree {} ({} elements, {} calls in place); {} empty, {} refused by both sides",
                    report.compared, report.tolerant ? "within the tolerance" : "bit for bit", report.elements,
                    report.in_place, report.empty, report.refused);
    if (report.skipped > 0) text += fmt::format(", {} skipped as too large", report.skipped);
    return text;
}

} // namespace hlsc

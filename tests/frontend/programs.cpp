// What elaboration makes of whole programs: parameters, definitions, paths, schedules, imports and options.
#include "support.hpp"

#include <map>

using namespace hlsc;

namespace {

std::string copy_with(const std::string& body) {
    return "algorithm copy(src: u8[x, y], n: i32) -> (dst: u8[x, y]) {" + body + "}";
}
std::string plain_copy() { return copy_with("func dst(x, y) = src(x, y);"); }

std::string paths_of(const Elaborated& source) {
    std::string text;
    for (const Func& func : source.pipeline().funcs) text += (text.empty() ? "" : " ") + func.path;
    return text;
}

std::string directives_of(const Elaborated& source) {
    const auto name = [&](FuncRef ref) {
        return source.pipeline().funcs[ref.func].path + (ref.update ? "/" + std::to_string(*ref.update) : "");
    };
    std::string text;
    for (const Directive& directive : source.program().schedule.directives) {
        text += name(directive.subject) + " " + std::string(syntax_of(directive.kind).name);
        for (const FuncRef func : directive.funcs) text += " " + name(func);
        for (const LoopName& loop : directive.loops) text += " " + loop.name;
        for (const Expr size : directive.values) text += " " + to_string(size, source.pipeline());
        text += ";";
    }
    return text;
}

ElaborateOptions with_files(std::map<std::string, std::string> files) {
    return {.read_file = [files = std::move(files)](const std::string& path) {
        const auto found = files.find(path);
        return found == files.end() ? std::nullopt : std::optional(found->second);
    }};
}

} // namespace

TEST_CASE("parameters carry their limits, defaults, ranges and documentation") {
    const Elaborated source("/// Tones.\r\n/// Twice.\napprox algorithm t(\n"
                            "/// The image.\nsrc: u8[x, c: 3], level: u8 in 1..256 = 8, gain: f32 in -1..0)\n"
                            "-> (dst: u8[x, c, k = 2..5, free]) { func dst(x, c, k, free) = src(x, c); }");
    const Pipeline& pipeline = source.pipeline();
    CHECK(pipeline.documentation == "Tones.\nTwice.");
    CHECK(pipeline.parameters[0].documentation == "The image.");
    CHECK(pipeline.parameters[1].documentation.empty());
    CHECK(as_integer(pipeline.parameters[1].highest) == 255);
    CHECK(as_integer(pipeline.parameters[1].default_value) == 8);
    CHECK(as_real(pipeline.parameters[2].highest) == -0x1p-149);

    const std::vector<Dimension>& dimensions = pipeline.parameters[3].dimensions;
    CHECK(dimensions[0].default_range->end == pipeline.parameters[0].dimensions[0].max);
    CHECK(as_integer(dimensions[1].default_range->end) == 3);
    CHECK(!dimensions[1].demanded);
    CHECK(as_integer(dimensions[2].default_range->min) == 2);
    CHECK(!dimensions[3].default_range);
}

TEST_CASE("a reduction is an update only as a whole body with fixed ranges") {
    const auto definitions = [](const std::string& body) {
        return Elaborated(copy_with("func dst(x, y) " + body)).output().definitions;
    };
    CHECK(definitions("= (sum(src(i, y) over i in 0..n));").size() == 2);
    CHECK(definitions("{ let m = n + 1; return sum(src(i, y) over i in 0..m); }").size() == 2);
    CHECK(definitions("= 1 + sum(src(i, y) over i in 0..n);").size() == 1);
    CHECK(definitions("= sum(src(i, y) over i in 0..x);").size() == 1);
    CHECK(definitions("= sum(src(i, y) over i in 0..src(0, 0));").size() == 1);
    CHECK(definitions("= sum(src(i, j) over i in 0..j, j in 0..4);").size() == 1);
    CHECK(definitions("= sum(src(x, y) over x in src.x);")[1].over[0].name == "x_over");
}

TEST_CASE("approx marks a func's own float operations, unless -exact is given") {
    const std::string text = "fn square(v) { func s() = v * v; return s; }"
                             "algorithm t(v: f32) -> (dst: f32[]) {"
                             "approx let loose = square(v); let strict = square(v);"
                             "approx func dst() = loose() + strict(); dst() *= v; }";
    const auto flags = [&](bool exact) {
        const Elaborated source(text, {.exact = exact});
        std::string marks;
        for (const Func& func : source.pipeline().funcs)
            for (const Definition& definition : func.definitions) {
                CHECK(definition.values[0]->approx == func.approx);
                marks += func.approx ? 'a' : '-';
            }
        return marks;
    };
    CHECK(flags(false) == "a-aa");
    CHECK(flags(true) == "----");
}

TEST_CASE("each output has a func of its own") {
    const Elaborated source("algorithm t(src: u8[x]) -> (a: u8[x], b: u8[x], c: u8[x]) {"
                            "func b(x) = src(x); let a = b; let c = src; }");
    CHECK(paths_of(source) == "src b a c");
    CHECK(source.formula() == "src(x)");
}

TEST_CASE("every func gets the path by which a schedule reaches it") {
    const std::string library =
        "fn twice(f) { func first(x, y) = f(x, y); func second(x, y) = first(x, y); return second; }"
        "fn both(f) { func m(x, y) = f(x, y); func p(x, y) = m(x, y); func q(x, y) = m(x, y); return (p, q); }"
        "fn chain(f) = twice(twice(f));";
    const std::pair<const char*, const char*> cases[] = {
        {"let dst = twice(repeat_edge(src));", "src dst.f dst.first dst"},
        {"let s[2] = twice(src); let dst = s[2];", "src s[2].first s[2]"},
        {"let pair = both(src); let dst = pair[1];", "src pair[0].m pair[0] pair[1]"},
        {"let (a, dst) = both(src);", "src a.m a dst"},
        {"let dst = chain(repeat_edge(src));", "src dst.f dst.f_2.first dst.f_2 dst.first dst"},
        {"func dst(x, y) { let e = repeat_edge(src); return e(x, y); }", "src dst.e dst"},
    };
    for (const auto& one : cases) {
        const std::string program = library + copy_with(one.first);
        const Elaborated source(program);
        CHECK(paths_of(source) == one.second);
        for (const Func& func : std::span(source.pipeline().funcs).subspan(1))
            CHECK(directives_of(Elaborated(program + "schedule copy {" + func.path + ".host(); }")) ==
                  func.path + " host;");
    }
    CHECK(directives_of(Elaborated(library + copy_with(cases[2].first) + "schedule copy { pair.m.host(); }")) ==
          "pair[0].m host;");
    CHECK(paths_of(Elaborated(copy_with("func dst(x, y) = repeat_edge(src)(x, y);"))) == "src bounded#1 dst");
}

TEST_CASE("`like` borrows dimension names, and renames a clash") {
    const Elaborated source("algorithm t(src: u8[c, x, y, t]) -> (dst: u8[a, b, c, d]) {"
                            "func dst(x, y, ...rest like src) = src(x, y, ...rest); dst(x, 0, ...rest) += 1; }");
    CHECK(source.output().dimensions == std::vector<std::string>{"x", "y", "_2", "t"});
    CHECK(source.output().definitions[1].coordinates[3] == source.output().variables[3]);
}

TEST_CASE("directives take loops literally, unless a fn was given one") {
    const Elaborated source(
        copy_with("func f(x, y) = src(x, y); func dst(x, y) = f(x, y); dst(x, y) += 1;") +
        "fn wide(f, x, ...order) { f.vectorize(x, lanes(u16)).reorder(...order, order[0]); }"
        "schedule copy for cpu { wide(dst.update(), y, a, b); f.compute_at(dst.update(0), n).split(x, f, n, n + 1); }");
    CHECK(directives_of(source) ==
          "dst/0 vectorize y 16;dst/0 reorder a b a;f compute_at dst/0 n;f split x f n n + 1;");
}

TEST_CASE("the target and the label choose the schedule blocks") {
    const std::string text = plain_copy() + "schedule copy for cpu { dst.unroll(cpu); }"
                                            "schedule copy { dst.unroll(all); }"
                                            "schedule copy for cpu as fast { dst.unroll(fast); }"
                                            "schedule copy as any { dst.unroll(any); }";
    const Target cuda{Device::Cuda};
    CHECK(directives_of(Elaborated(text)) == "dst unroll all;dst unroll cpu;");
    CHECK(directives_of(Elaborated(text, {.schedule = "fast"})) == "dst unroll all;dst unroll fast;");
    CHECK(directives_of(Elaborated(text, {.target = cuda, .schedule = "any"})) == "dst unroll all;dst unroll any;");
    CHECK(directives_of(Elaborated(text, {.schedule = "auto"})).empty());
    CHECK(!Elaborated(text).program().schedule.automatic);
    CHECK(Elaborated(text, {.target = cuda}).program().schedule.automatic);
    CHECK(mentions(Elaborated(text, {.target = cuda, .schedule = "fast"}).usage_error, "auto, any"));
    CHECK(mentions(Elaborated(text, {.algorithm = "cpy"}).usage_error, "copy"));
}

TEST_CASE("choose stands for its first value") {
    const auto directives = [](const std::string& block) {
        return directives_of(Elaborated(plain_copy() + "schedule copy for cpu {" + block + "}"));
    };
    CHECK(directives("let (w, h) = choose((4, 2), (8, 1)); dst.unroll(choose(y, x), choose(w, 16) + h);") ==
          directives("dst.unroll(y, 6);"));
    CHECK(directives("dst.unroll(y, 6);") != directives("dst.unroll(y, 17);"));
}

TEST_CASE("-D overrides top-level constants, and otherwise those in blocks") {
    const auto run = [](const char* name, const char* value) {
        ElaborateOptions options = with_files({{"a.hls", "const far: u8 = 1;"}});
        options.defines = {{name, value}};
        return Elaborated(
            "import \"a.hls\"; const top = 2; fn f() { const top = 4; const inner = 8; return top + inner; }" +
                copy_with("func dst(x, y) = far + top + f();"),
            options);
    };
    CHECK(mentions(run("far", "256").said, "does not fit in u8"));
    CHECK(run("far", "[7, 101][1]").formula() == "115");
    CHECK(run("top", "0").formula() == "13");
    CHECK(run("inner", "top").formula() == "11");
    CHECK(mentions(run("iner", "1").usage_error, "did you mean `inner`"));
    CHECK(mentions(run("top", "1; const z = 2").usage_error, "not an expression"));
}

TEST_CASE("imports are found beside the importer, then in -I, and each is read once") {
    ElaborateOptions options = with_files({{"lib/a.hls", "import \"b.hls\"; import \"c.hls\"; const hidden = 1;"},
                                           {"lib/b.hls", "const b = 2;"},
                                           {"inc/b.hls", "const b = 99;"},
                                           {"inc/c.hls", "const c = 4;"}});
    options.include_paths = {"inc"};
    CHECK(Elaborated("import \"lib/a.hls\"; import \"lib/../lib/b.hls\"; const hidden = 8;" +
                         copy_with("func dst(x, y): u8 = b + c + hidden;"),
                     options)
              .formula() == "14");
}

TEST_CASE("an imported algorithm is compiled if the main file schedules it") {
    const ElaborateOptions options = with_files(
        {{"a.hls", plain_copy() + "schedule copy { dst.unroll(a); } schedule copy for cpu { dst.unroll(b); }"}});
    CHECK(Elaborated("import \"a.hls\";", options).programs.empty());
    CHECK(directives_of(Elaborated("import \"a.hls\"; const w = 4; schedule copy for cpu { dst.unroll(c, w); }",
                                   options)) == "dst unroll a;dst unroll c 4;");
}

TEST_CASE("an error in a fn shows the calls, and one in the library is shown at the user's call") {
    const Elaborated source("fn inner(v) = lerp(v, 1.5, 0.5);\nfn outer(v) = inner(v);\n" +
                            copy_with("func dst(x, y) = outer(src(x, y));"));
    CHECK(source.said.starts_with("test.hls:1:15: error: `lerp` mixes a u8 and a float"));
    CHECK(mentions(source.said, "test.hls:2:15: note: in the call made here"));
    CHECK(!mentions(source.said, "stdlib"));
}

TEST_CASE("a mistake that is reached many times is one error") {
    CHECK(Elaborated("fn f(n) { let a = typo; let b = n == 0 ? 0 : f(n - 1); return a; }" +
                     copy_with("func dst(x, y) = f(300);"))
              .diagnostics.error_count() == 1);
}

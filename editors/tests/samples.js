// Programs that every editor is given.
import assert from "node:assert/strict";

// «kind text» marks what the text must be highlighted as.
const marked = String.raw`«doc /// Documented.»
«comment //// Ruled off.»
«keyword import» image;
«keyword const» taps = [«number 0xff», «number 1_000», «float 0.5», «float 1e-3», «number 1»..«number 4»];
«keyword extern» «keyword fn» «declared cbrtf»(v: «type f32») -> «type f32»;
«comment /* func "in»
«comment    u8 */» «keyword fn» «declared twice»(v) = «plain in_u8» + «plain sum» + «plain split»;
«keyword approx» «keyword algorithm» «declared blur»(src: «type u8»[x], on: «type bool» = «boolean true»)
    -> (dst: «type bf16»[x]) {
    «keyword require» on, «string "if // u8 »«escape \"»«string /*"»; «comment // let "»
    «keyword let» edge = «builtin repeat_edge»(src);
    «keyword func» «declared dst»(x) = «builtin sum»(«type bf16»(i) «keyword over» i «keyword in» 0..«builtin len»(taps));
    «keyword func» «declared min»(x, ...rest «keyword like» src) { «keyword return» 0..«call tile»(x); }
    «keyword update» dst «keyword where» on { dst(0) = src.x.«member min»; }
}
«keyword schedule» «declared blur» «keyword for» cpu «keyword as» wide {
    «keyword if» «boolean false» {} «keyword else» { dst.«directive update»(0).«directive in»().«member over»; }
    dst.«member tile».«directive split»(x, xo, xi, «builtin lanes»(«type u8»))
        .«directive vectorize»(xi);
}
`;

const marks = [];
export const highlighted = marked
    .split("\n")
    .map((line, row) => {
        for (let found; (found = /«(\w+) ([^»]*)»/.exec(line));) {
            const [whole, kind, text] = found;
            marks.push({ row, column: found.index, kind, text });
            line = line.slice(0, found.index) + text + line.slice(found.index + whole.length);
        }
        return line;
    })
    .join("\n");

/** `names[row][column]` is what the editor calls a character, and `expected[kind]` a pattern for that. */
export function checkHighlights(names, expected) {
    const wrong = marks.flatMap(({ row, column, kind, text }) => {
        const seen = new Set([...text].flatMap((letter, i) => (letter === " " ? [] : [names[row][column + i]])));
        const fits = [...seen].every((name) => expected[kind].test(name));
        return fits ? [] : [`line ${row + 1}: \`${text}\` is ${kind}, but shows as ${[...seen].join(", ")}`];
    });
    assert.deepEqual(wrong, []);
}

export const indented = `/// Brackets in comments and strings do not count: (
algorithm tone(src: u8[x, y], gain: f32)
    -> (dst: u8[x, y]) {
    require gain > 0, "{ //"; // {
    func wide(x, y) =
        f32(src(x, y))
            * gain
            + 1;
    func dst(x, y) {
        let parts = [
            -1, 2,
            max(
                3
                    + 4,
                5,
            ),
        ];
        // Between statements.
        return wide(x, y) > 255
            ? 255
            : sum(
                u8(parts[i])
                over i in 0..3
            );
    }
    dst(x, y) += 1
        over x in src.x, y in src.y;
    update dst
        over x in src.x {
        dst(x, 0) = 0;
    }
}

algorithm copy(
    src: u8[x],
) -> (dst: u8[x]) {
    func dst(x) = src(x);
}

const weights = (1, [
    2, 3,
]);

schedule tone for cpu {
    if true {
        dst.split(y, yo, yi, 8)
            .parallel(yo)
            .vectorize(x);
    } else {
        dst.unroll(x, 2);
    }
}
`;

export const blockComment = "fn f() {\n    /* {\n     * starred\n     */\n    return 1;\n}\n";

export const flattened = (text) => text.replace(/^ +/gm, "");

/** Its error is at line 2, column 19. */
export const faulty = "algorithm f(src: u8[x]) -> (dst: u8[x]) {\n    func dst(x) = nothing(x);\n}\n";

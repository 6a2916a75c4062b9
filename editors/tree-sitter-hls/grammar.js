// The syntax of grammar/lexer.re and grammar/parser.y, for tree-sitter. After a change, run `tree-sitter generate`.

const keywords = `algorithm approx as const else extern false fn for func if import in let like over require return
    schedule true update where`.split(/\s+/);
const types = `bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64`.split(" ");

const binaryOperators = {
    product: ["*", "/", "%"],
    sum: ["+", "-"],
    shift: ["<<", ">>"],
    bit_and: ["&"],
    bit_xor: ["^"],
    bit_or: ["|"],
    comparison: ["==", "!=", "<", "<=", ">", ">="],
    and: ["&&"],
    or: ["||"],
};

const digits = /[0-9](_*[0-9])*/;
const exponent = seq(/[eE][+-]?/, digits);

/** @param {Rule} item */
const list = (item) => seq(item, repeat(seq(",", item)), optional(","));

/** @param {Rule} item */
const parenthesized = (item) => seq("(", optional(list(item)), ")");

export default grammar({
    name: "hls",
    word: ($) => $.identifier,
    extras: ($) => [/[ \t\r\n\f\uFEFF]/, $.line_comment, $.doc_comment, $.block_comment],
    reserved: { global: () => [...keywords, ...types], after_dot: () => [] },
    precedences: () => [["unary", ...Object.keys(binaryOperators), "range", "conditional", "lambda"]],

    rules: {
        source_file: ($) =>
            repeat(choice($.import, $.extern_function, $.schedule, $.algorithm, $.constant, $.function)),

        // Items

        import: ($) => seq("import", choice(field("module", $.identifier), field("path", $.string)), ";"),
        extern_function: ($) =>
            seq("extern", "fn", field("name", $.identifier), $.parameters, "->", field("type", $._type), ";"),
        schedule: ($) =>
            seq(
                "schedule",
                field("name", $.identifier),
                optional(seq("for", field("target", $.identifier))),
                optional(seq("as", field("label", $.identifier))),
                field("body", $.block),
            ),
        algorithm: ($) =>
            seq(
                optional("approx"),
                "algorithm",
                field("name", $.identifier),
                $.ports,
                $.outputs,
                field("body", $.block),
            ),
        outputs: ($) => seq("->", $.ports),
        ports: ($) => parenthesized($.port),
        port: ($) =>
            seq(
                field("name", $.identifier),
                ":",
                field("type", $._type),
                choice($.dimensions, seq(optional(seq("in", field("limits", $._expression))), optional($._default))),
            ),
        dimensions: ($) => seq("[", optional(list($.dimension)), "]"),
        dimension: ($) =>
            seq(field("name", $.identifier), optional(choice($._default, seq(":", field("range", $._expression))))),
        _type: ($) => choice($.primitive_type, $.identifier, alias($._computed_type, $.call)),
        _computed_type: ($) => seq(field("function", $._type), $.arguments),
        _default: ($) => seq("=", field("default", $._expression)),
        _annotation: ($) => seq(":", field("type", $._expression)),
        _value: ($) => seq("=", field("value", $._expression), ";"),
        _body: ($) => choice($._value, field("body", $.block)),

        constant: ($) => seq("const", field("name", $._declared), optional($._annotation), $._value),
        function: ($) => seq("fn", field("name", $.identifier), $.parameters, $._body),
        parameters: ($) => parenthesized($.parameter),
        parameter: ($) =>
            choice(
                seq(field("name", $.identifier), optional($._annotation), optional($._default)),
                seq("...", field("name", $.identifier)),
            ),

        // Statements

        block: ($) => seq("{", repeat($._statement), "}"),
        _statement: ($) =>
            choice(
                $.let,
                $.func,
                $.constant,
                $.function,
                $.if,
                $.for,
                $.assignment,
                $.update,
                $.require,
                $.return,
                $.expression_statement,
            ),
        let: ($) => seq(optional("approx"), "let", field("name", $._pattern), optional($._annotation), $._value),
        func: ($) =>
            seq(optional("approx"), "func", field("name", $._declared), $.variables, optional($._annotation), $._body),
        variables: ($) => parenthesized($.variable),
        variable: ($) =>
            choice(
                field("name", $.identifier),
                seq("...", field("name", $.identifier), "like", field("like", $._expression)),
            ),
        if: ($) =>
            seq(
                "if",
                field("condition", $._expression),
                field("body", $.block),
                optional(seq("else", field("alternative", choice($.block, $.if)))),
            ),
        for: ($) => seq("for", field("name", $._pattern), "in", field("range", $._expression), field("body", $.block)),
        assignment: ($) =>
            seq(
                field("left", $._expression),
                field("operator", choice("=", "+=", "-=", "*=")),
                field("right", $._expression),
                optional($.over),
                optional($.where),
                ";",
            ),
        update: ($) =>
            seq("update", field("func", $._postfix), optional($.over), optional($.where), field("body", $.block)),
        over: ($) => seq("over", list($.loop)),
        loop: ($) => seq(field("name", $.identifier), "in", field("range", $._expression)),
        where: ($) => seq("where", $._expression),
        require: ($) => seq("require", field("condition", $._expression), ",", field("message", $.string), ";"),
        return: ($) => seq("return", $._expression, ";"),
        expression_statement: ($) => seq($._expression, ";"),

        _declared: ($) => choice($.identifier, $.family_member),
        family_member: ($) => seq(field("name", $.identifier), repeat1(seq("[", field("index", $._expression), "]"))),
        _pattern: ($) => choice($._declared, $.tuple_pattern),
        tuple_pattern: ($) => seq("(", list($._pattern), ")"),

        // Expressions

        _expression: ($) => choice($._postfix, $.unary, $.binary, $.range, $.conditional, $.lambda),
        unary: ($) => prec("unary", seq(field("operator", choice("-", "!", "~")), $._expression)),
        binary: ($) =>
            choice(
                ...Object.entries(binaryOperators).flatMap(([level, symbols]) =>
                    symbols.map((op) => prec.left(level, seq($._expression, field("operator", op), $._expression))),
                ),
            ),
        range: ($) => prec.left("range", seq($._expression, field("operator", choice("..", "..=")), $._expression)),
        conditional: ($) => prec.right("conditional", seq($._expression, "?", $._expression, ":", $._expression)),
        lambda: ($) => prec("lambda", seq("fn", $.parameters, "=>", field("value", $._expression))),

        _postfix: ($) =>
            choice(
                $.call,
                $.reduction,
                $.index,
                $.member,
                $.integer,
                $.float,
                $.boolean,
                $.primitive_type,
                $.identifier,
                $.parenthesized,
                $.tuple,
                $.array,
                $.comprehension,
            ),
        call: ($) => seq(field("function", $._postfix), $.arguments),
        arguments: ($) => parenthesized($._argument),
        _argument: ($) => choice($._expression, $.spread),
        spread: ($) => seq("...", $._expression),
        reduction: ($) =>
            seq(field("function", $._postfix), "(", field("value", $._expression), $.over, optional($.where), ")"),
        index: ($) => seq($._postfix, "[", field("index", $._expression), "]"),
        member: ($) => seq(field("object", $._postfix), ".", field("name", reserved("after_dot", $.identifier))),
        parenthesized: ($) => seq("(", $._expression, ")"),
        tuple: ($) => seq("(", $._expression, ",", optional(list($._expression)), ")"),
        array: ($) => seq("[", optional(list($._argument)), "]"),
        comprehension: ($) =>
            seq(
                "[",
                field("value", $._expression),
                "for",
                field("name", $._pattern),
                "in",
                field("range", $._expression),
                "]",
            ),

        // Tokens

        identifier: () => /[A-Za-z_][A-Za-z0-9_]*/,
        primitive_type: () => choice(...types),
        boolean: () => choice("true", "false"),
        integer: () => token(choice(digits, /0[xX][0-9a-fA-F](_*[0-9a-fA-F])*/)),
        float: () => token(seq(digits, choice(seq(".", digits, optional(exponent)), exponent))),
        // The precedence keeps `//` in a string from starting a comment.
        string: ($) =>
            seq('"', repeat(choice(token.immediate(prec(1, /[^"\\\r\n]+/)), $.escape)), token.immediate('"')),
        escape: () => token.immediate(/\\[\\"nt]/),
        doc_comment: () => /\/\/\/([^/\r\n][^\r\n]*)?/,
        line_comment: () => /\/\/[^\r\n]*/,
        block_comment: () => /\/\*([^*]|\*+[^*/])*\*+\//,
    },
});

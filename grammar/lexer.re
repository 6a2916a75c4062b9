// The tokens of hls, for re2c. The text ends in a NUL and holds no other.
#include "parser.hpp"
#include "syntax/parse.hpp"
#include "syntax/reader.hpp"

#include <cstring>
#include <fmt/core.h>

/*!re2c
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYMARKER = marker;
    re2c:yyfill:enable = 0;

    tail = [\x80-\xbf];
    non_ascii = [\xc2-\xdf] tail
              | "\xe0" [\xa0-\xbf] tail | [\xe1-\xec\xee\xef] tail{2} | "\xed" [\x80-\x9f] tail
              | "\xf0" [\x90-\xbf] tail{2} | [\xf1-\xf3] tail{3} | "\xf4" [\x80-\x8f] tail{2};
    in_line = [^\x00\r\n];
    digits = [0-9] ("_"* [0-9])*;
    exponent = [eE] [+-]? digits;
    integer = digits | '0x' [0-9a-fA-F] ("_"* [0-9a-fA-F])*;
    real = digits "." digits exponent? | digits exponent;
    word = [A-Za-z_] [A-Za-z0-9_]*;
    open_string = ["] (in_line \ ["\\] | "\\" in_line)*;
*/

namespace hlsc::grammar {

using Token = Parser::token;

size_t Reader::valid_length() const {
    const char* cursor = start_;
    const char* marker = nullptr;
    for (;;) {
        /*!re2c
            re2c:define:YYCURSOR = cursor;

            [\x01-\x7f] | non_ascii { continue; }
            * { return static_cast<size_t>(cursor - 1 - start_); }
        */
    }
}

bool Reader::passes_limit(size_t pending) {
    constexpr size_t most_pending = 50000; // more than the 10,000 levels that may be evaluated can need
    if (pending > most_pending)
        error("limit", current_, "this passes the limit of 10000 nested expressions, blocks and calls");
    else if (earlier_tokens_ + tree.tokens.size() > most_tokens)
        error("limit", current_, fmt::format("this passes the limit of {} tokens in all files", most_tokens))
            .fix("pass a large table as an input buffer");
    else if (current_.end - current_.begin > longest_token)
        error("limit", current_,
              fmt::format("this passes the limit of {} bytes in a name, number or string", longest_token));
    else
        return false;
    return true;
}

int Reader::next_token(Span& span, size_t pending) {
    constexpr int most_errors = 100;
    if (errors_ < most_errors && passes_limit(pending)) errors_ = most_errors;
    if (errors_ >= most_errors) {
        span = {file_, current_.end, current_.end};
        return Token::YYEOF;
    }

    const size_t first_comment = tree.comments.size();
    const int kind = scan();
    previous_ = current_;
    span = current_ = tree.tokens.emplace_back(token());
    for (size_t i = first_comment; i < tree.comments.size(); ++i) tree.comments[i].next_token = span.begin;

    // No word is reserved after a dot: `f.update()`, `f.in()`.
    const bool is_reserved = kind >= Token::TYPE && kind <= Token::WHERE;
    return is_reserved && sources_.text(previous_) == "." ? Token::NAME : kind;
}

int Reader::malformed(std::string message, std::string remedy, int kind) {
    error("syntax", token(), std::move(message)).fix(std::move(remedy));
    return kind;
}

int Reader::scan() {
    const char* marker = nullptr;
    for (;;) {
        token_ = cursor_;
        /*!re2c
            re2c:define:YYCURSOR = cursor_;

            "\x00" { --cursor_; return Token::YYEOF; }
            [ \t\r\n\f]+ | "\xef\xbb\xbf" { continue; }
            "//" in_line* | "/*" ([^*\x00] | "*"+ [^*/\x00])* "*"+ "/" {
                tree.comments.push_back({sources_.text(token()), token()});
                continue;
            }
            "/*" {
                malformed("this comment never ends", "close it with `*" "/`", 0);
                token_ = cursor_ += std::strlen(cursor_);
                return Token::YYEOF;
            }

            "algorithm" { return Token::ALGORITHM; }
            "approx" { return Token::APPROX; }
            "as" { return Token::AS; }
            "const" { return Token::CONST; }
            "else" { return Token::ELSE; }
            "extern" { return Token::EXTERN; }
            "false" { return Token::FALSE; }
            "fn" { return Token::FN; }
            "for" { return Token::FOR; }
            "func" { return Token::FUNC; }
            "if" { return Token::IF; }
            "import" { return Token::IMPORT; }
            "in" { return Token::IN; }
            "let" { return Token::LET; }
            "like" { return Token::LIKE; }
            "over" { return Token::OVER; }
            "require" { return Token::REQUIRE; }
            "return" { return Token::RETURN; }
            "schedule" { return Token::SCHEDULE; }
            "true" { return Token::TRUE; }
            "update" { return Token::UPDATE; }
            "where" { return Token::WHERE; }
            "bool" | [iu] ("8" | "16" | "32" | "64") | "f16" | "bf16" | "f32" | "f64" { return Token::TYPE; }
            word { return Token::NAME; }

            integer { return Token::INTEGER; }
            real { return Token::REAL; }
            (integer | real) word {
                return malformed("malformed number", "a number has no suffix: to give it a type, write `f32(0.5)`",
                                 Token::INTEGER);
            }
            "." digits | digits "." / [^.0-9] {
                return malformed("a float has digits on both sides of its point", "write `0.5` or `1.0`", Token::REAL);
            }
            open_string ["] { return Token::STRING; }
            open_string { return malformed("this string never ends", "close it on the same line", Token::YYerror); }

            "(" { return Token::OPEN_PAREN; }
            ")" { return Token::CLOSE_PAREN; }
            "[" { return Token::OPEN_BRACKET; }
            "]" { return Token::CLOSE_BRACKET; }
            "{" { return Token::OPEN_BRACE; }
            "}" { return Token::CLOSE_BRACE; }
            "," { return Token::COMMA; }
            ";" { return Token::SEMICOLON; }
            ":" { return Token::COLON; }
            "?" { return Token::QUESTION; }
            "." { return Token::DOT; }
            ".." { return Token::UNTIL; }
            "..=" { return Token::THROUGH; }
            "..." { return Token::ELLIPSIS; }
            "->" { return Token::ARROW; }
            "=>" { return Token::GIVES; }
            "=" { return Token::ASSIGN; }
            "+=" { return Token::PLUS_ASSIGN; }
            "-=" { return Token::MINUS_ASSIGN; }
            "*=" { return Token::STAR_ASSIGN; }
            "+" { return Token::PLUS; }
            "-" { return Token::MINUS; }
            "*" { return Token::STAR; }
            "/" { return Token::SLASH; }
            "%" { return Token::PERCENT; }
            "<<" { return Token::SHIFT_LEFT; }
            ">>" { return Token::SHIFT_RIGHT; }
            "&" { return Token::AMPERSAND; }
            "^" { return Token::CARET; }
            "|" { return Token::BAR; }
            "~" { return Token::TILDE; }
            "!" { return Token::NOT; }
            "==" { return Token::EQUAL; }
            "!=" { return Token::NOT_EQUAL; }
            "<" { return Token::LESS; }
            "<=" { return Token::LESS_EQUAL; }
            ">" { return Token::GREATER; }
            ">=" { return Token::GREATER_EQUAL; }
            "&&" { return Token::AND; }
            "||" { return Token::OR; }
            ([/%&^|] | "<<" | ">>") "=" {
                return malformed(fmt::format("there is no `{}`", sources_.text(token())),
                                 "spell the update out, as in `f(x) = f(x) / 2`", Token::ASSIGN);
            }

            non_ascii+ {
                return malformed(fmt::format("unexpected character `{}`", sources_.text(token())),
                                 "outside comments and strings, use only ASCII", Token::YYerror);
            }
            * { return malformed(fmt::format("unexpected character `{}`", *token_), "", Token::YYerror); }
        */
    }
}

} // namespace hlsc::grammar

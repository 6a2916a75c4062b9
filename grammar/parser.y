// The grammar of hls, for Bison. Its actions only build the tree in compiler/syntax/ast.hpp.
%require "3.8"
%language "c++"
%define api.namespace {hlsc::grammar}
%define api.parser.class {Parser}
%define api.value.type variant
%define api.value.automove
%define api.location.type {hlsc::Span}
%define parse.error custom
%define parse.lac full
%locations
%param {Reader& r}
%expect 0

%code requires {
#include "syntax/reader.hpp"
}

%code {
#define YYLLOC_DEFAULT(span, parts, count) \
    (span) = (count) > 0 ? join(YYRHSLOC(parts, 1), YYRHSLOC(parts, count)) \
                         : Span{YYRHSLOC(parts, 0).file, YYRHSLOC(parts, 0).end, YYRHSLOC(parts, 0).end}

// A macro, so that it can see the parser's stack.
#define yylex(value, span, reader) (reader).next_token(*(span), static_cast<size_t>(yystack_.size()))

namespace hlsc::grammar {
namespace {

using namespace ast;

template <class Item, class Last>
std::vector<Item> append(std::vector<Item> items, Last last) {
    items.push_back(std::move(last));
    return items;
}

} // namespace
} // namespace hlsc::grammar
}

%token NAME "a name" INTEGER "an integer" REAL "a float" STRING "a string"
// The reserved words run from TYPE to WHERE.
%token TYPE "a type" ALGORITHM "algorithm" APPROX "approx" AS "as" CONST "const" ELSE "else" EXTERN "extern"
       FALSE "false" FN "fn" FOR "for" FUNC "func" IF "if" IMPORT "import" IN "in" LET "let" LIKE "like" OVER "over"
       REQUIRE "require" RETURN "return" SCHEDULE "schedule" TRUE "true" UPDATE "update" WHERE "where"
%token OPEN_PAREN "(" CLOSE_PAREN ")" OPEN_BRACKET "[" CLOSE_BRACKET "]" OPEN_BRACE "{" CLOSE_BRACE "}" COMMA ","
       SEMICOLON ";" COLON ":" QUESTION "?" DOT "." UNTIL ".." THROUGH "..=" ELLIPSIS "..." ARROW "->" GIVES "=>"
       ASSIGN "=" PLUS_ASSIGN "+=" MINUS_ASSIGN "-=" STAR_ASSIGN "*=" PLUS "+" MINUS "-" STAR "*" SLASH "/"
       PERCENT "%" SHIFT_LEFT "<<" SHIFT_RIGHT ">>" AMPERSAND "&" CARET "^" BAR "|" TILDE "~" NOT "!" EQUAL "=="
       NOT_EQUAL "!=" LESS "<" LESS_EQUAL "<=" GREATER ">" GREATER_EQUAL ">=" AND "&&" OR "||"

// Loosest first. Comparisons associate only so that a chain gets a message of its own.
%precedence "=>"
%right "?" ":"
%nonassoc ".." "..="
%left "||"
%left "&&"
%left "==" "!=" "<" "<=" ">" ">="
%left "|"
%left "^"
%left "&"
%left "<<" ">>"
%left "+" "-"
%left "*" "/" "%"
%precedence "!" "~"

%type <ast::Name> name target label
%type <const ast::Expr*> expr postfix primary argument type annotation default allowed where
%type <ast::Exprs> arguments argument_list expr_list
%type <ast::Statement*> item algorithm statement definition constant function if
%type <std::vector<const ast::Statement*>> statements
%type <ast::Block> block else
%type <ast::Body> body
%type <ast::Pattern*> pattern declared
%type <std::vector<const ast::Pattern*>> pattern_list
%type <ast::Parameter*> port parameter variable
%type <ast::Parameters> ports port_list parameters parameter_list variables variable_list
%type <ast::Dimension> dimension
%type <std::vector<ast::Dimension>> dimensions dimension_list
%type <ast::Domain> domain
%type <std::vector<ast::Domain::Loop>> loop_list
%type <std::optional<ast::Operator>> assign

%%

// After an error, the parser skips to the end of the statement, or to a block, whose statements it still checks.
file
    : %empty
    | file item                                 { r.tree.items.push_back($2); }
    | file skipped
    ;
skipped: error ";" { yyerrok; } | error block else { yyerrok; } ;

name: NAME                                      { $$ = r.name(@1); } ;
comma: %empty | "," ;

// Items

item
    : "import" name ";"                         { $$ = r.statement(@$, Import{std::string($2.text), @2, false}); }
    | "import" STRING ";"                       { $$ = r.statement(@$, Import{r.unquote(@2), @2, true}); }
    | "extern" "fn" name parameters "->" type ";" { $$ = r.statement(@$, Extern{$3, $4, $6}); }
    | "schedule" name target label block        { $$ = r.statement(@$, Schedule{$2, $3, $4, $5}); }
    | "approx" algorithm                        { $$ = $2; $$->approx = true; $$->span = @$; }
    | algorithm
    | constant
    | function
    ;
target: %empty { $$ = {}; } | "for" name        { $$ = $2; } ;
label: %empty { $$ = {}; } | "as" name          { $$ = $2; } ;

algorithm: "algorithm" name ports "->" ports block { $$ = r.statement(@$, Algorithm{$2, $3, $5, $6}); } ;
ports: "(" ")" { $$ = {}; } | "(" port_list comma ")" { $$ = $2; } ;
port_list: port { $$ = {$1}; } | port_list "," port { $$ = append($1, $3); } ;
port
    : name ":" type allowed default             { $$ = r.parameter({$1, $3, $5, $4}); $$->span = @$; }
    | name ":" type "[" dimensions "]"
        { $$ = r.parameter({.name = $1, .type = $3, .dimensions = $5, .span = @$}); }
    ;
type
    : TYPE                                      { $$ = r.expression(@$, TypeName{r.name(@1).text}); }
    | name                                      { $$ = r.expression(@$, Variable{$1.text}); }
    | type "(" arguments ")"                    { $$ = r.expression(@$, Call{$1, $3}); }
    ;
allowed: %empty { $$ = nullptr; } | "in" expr   { $$ = $2; } ;
default: %empty { $$ = nullptr; } | "=" expr    { $$ = $2; } ;
annotation: %empty { $$ = nullptr; } | ":" expr { $$ = $2; } ;
dimensions: %empty { $$ = {}; } | dimension_list comma { $$ = $1; } ;
dimension_list: dimension { $$ = {$1}; } | dimension_list "," dimension { $$ = append($1, $3); } ;
dimension
    : name default                              { $$ = {$1, nullptr, $2}; }
    | name ":" expr                             { $$ = {$1, $3, nullptr}; }
    ;

constant: "const" declared annotation "=" expr ";" { $$ = r.statement(@$, Let{true, $2, $3, $5}); } ;

function: "fn" name parameters body             { $$ = r.statement(@$, Function{$2, $3, $4}); } ;
parameters: "(" ")" { $$ = {}; } | "(" parameter_list comma ")" { $$ = r.checked($2); } ;
parameter_list: parameter { $$ = {$1}; } | parameter_list "," parameter { $$ = append($1, $3); } ;
parameter
    : name annotation default                   { $$ = r.parameter({$1, $2, $3}); }
    | "..." name                                { $$ = r.parameter({.name = $2, .gathers = true}); }
    ;
body: "=" expr ";" { $$ = {$2}; } | block       { $$ = {nullptr, $1}; } ;

// Statements

block
    : "{" statements "}"                        { $$ = {@$, $2}; }
    | "{" statements error "}"                  { $$ = {@$, $2}; }
    ;
statements
    : %empty                                    { $$ = {}; }
    | statements statement                      { $$ = append($1, $2); }
    | statements skipped                        { $$ = $1; }
    ;
statement
    : "approx" definition                       { $$ = $2; $$->approx = true; $$->span = @$; }
    | definition
    | constant
    | function
    | if
    | expr assign expr domain ";"               { $$ = r.statement(@$, Assignment{$2, r.name(@2), $1, $3, $4}); }
    | "update" postfix domain block             { $$ = r.statement(@$, Update{$2, $3, $4}); }
    | "require" expr "," STRING ";"             { $$ = r.statement(@$, Require{$2, r.unquote(@4)}); }
    | "return" expr ";"                         { $$ = r.statement(@$, Return{$2}); }
    | "for" pattern "in" expr block             { $$ = r.statement(@$, For{$2, $4, $5}); }
    | expr ";"                                  { $$ = r.statement(@$, Effect{$1}); }
    ;
definition
    : "let" pattern annotation "=" expr ";"     { $$ = r.statement(@$, Let{false, $2, $3, $5}); }
    | "func" declared variables annotation body { $$ = r.statement(@$, Func{$2, $3, $4, $5}); }
    ;
if: "if" expr block else                        { $$ = r.statement(@$, If{$2, $3, $4}); } ;
else
    : %empty                                    { $$ = {@$}; }
    | "else" block                              { $$ = $2; }
    | "else" if                                 { $$ = {@2, {$2}}; }
    ;
assign
    : "="                                       { $$ = std::nullopt; }
    | "+="                                      { $$ = Operator::Add; }
    | "-="                                      { $$ = Operator::Subtract; }
    | "*="                                      { $$ = Operator::Multiply; }
    ;

declared
    : name                                      { $$ = r.pattern({@$, $1}); }
    | declared "[" expr "]"                     { $$ = $1; $$->indices.push_back($3); $$->span = @$; }
    ;
pattern: declared | "(" pattern_list comma ")"  { $$ = r.pattern({.span = @$, .parts = $2}); } ;
pattern_list: pattern { $$ = {$1}; } | pattern_list "," pattern { $$ = append($1, $3); } ;

variables: "(" ")" { $$ = {}; } | "(" variable_list comma ")" { $$ = r.checked($2); } ;
variable_list: variable { $$ = {$1}; } | variable_list "," variable { $$ = append($1, $3); } ;
variable
    : name                                      { $$ = r.parameter({$1}); }
    | "..." name "like" expr                    { $$ = r.parameter({.name = $2, .gathers = true, .like = $4}); }
    ;

domain
    : where                                     { $$ = {{}, $1}; }
    | "over" loop_list comma where              { $$ = {$2, $4}; }
    ;
loop_list
    : name "in" expr                            { $$ = {{$1, $3}}; }
    | loop_list "," name "in" expr              { $$ = append($1, Domain::Loop{$3, $5}); }
    ;
where: %empty { $$ = nullptr; } | "where" expr  { $$ = $2; } ;

// Expressions

expr
    : postfix
    | "-" expr %prec "!"                        { $$ = r.unary(Operator::Negate, @1, $2); }
    | "!" expr                                  { $$ = r.unary(Operator::Not, @1, $2); }
    | "~" expr                                  { $$ = r.unary(Operator::Complement, @1, $2); }
    | expr "*" expr                             { $$ = r.binary(Operator::Multiply, $1, @2, $3); }
    | expr "/" expr                             { $$ = r.binary(Operator::Divide, $1, @2, $3); }
    | expr "%" expr                             { $$ = r.binary(Operator::Remainder, $1, @2, $3); }
    | expr "+" expr                             { $$ = r.binary(Operator::Add, $1, @2, $3); }
    | expr "-" expr                             { $$ = r.binary(Operator::Subtract, $1, @2, $3); }
    | expr "<<" expr                            { $$ = r.binary(Operator::ShiftLeft, $1, @2, $3); }
    | expr ">>" expr                            { $$ = r.binary(Operator::ShiftRight, $1, @2, $3); }
    | expr "&" expr                             { $$ = r.binary(Operator::BitAnd, $1, @2, $3); }
    | expr "^" expr                             { $$ = r.binary(Operator::BitXor, $1, @2, $3); }
    | expr "|" expr                             { $$ = r.binary(Operator::BitOr, $1, @2, $3); }
    | expr "==" expr                            { $$ = r.binary(Operator::Equal, $1, @2, $3); }
    | expr "!=" expr                            { $$ = r.binary(Operator::NotEqual, $1, @2, $3); }
    | expr "<" expr                             { $$ = r.binary(Operator::Less, $1, @2, $3); }
    | expr "<=" expr                            { $$ = r.binary(Operator::LessEqual, $1, @2, $3); }
    | expr ">" expr                             { $$ = r.binary(Operator::Greater, $1, @2, $3); }
    | expr ">=" expr                            { $$ = r.binary(Operator::GreaterEqual, $1, @2, $3); }
    | expr "&&" expr                            { $$ = r.binary(Operator::And, $1, @2, $3); }
    | expr "||" expr                            { $$ = r.binary(Operator::Or, $1, @2, $3); }
    | expr ".." expr                            { $$ = r.expression(@$, ast::Range{$1, $3, false}); }
    | expr "..=" expr                           { $$ = r.expression(@$, ast::Range{$1, $3, true}); }
    | expr "?" expr ":" expr                    { $$ = r.expression(@$, Conditional{$1, $3, $5}); }
    | "fn" parameters "=>" expr
        { $$ = r.expression(@$, Lambda{&r.tree.lambdas.emplace_back(Function{{"", @1}, $2, {$4}})}); }
    ;
postfix
    : primary
    | postfix "(" arguments ")"                 { $$ = r.expression(@$, Call{$1, $3}); }
    | postfix "(" expr "over" loop_list comma where ")" { $$ = r.expression(@$, Reduction{$1, $3, {$5, $7}}); }
    | postfix "[" expr "]"                      { $$ = r.expression(@$, Index{$1, $3}); }
    | postfix "." name                          { $$ = r.expression(@$, Member{$1, $3}); }
    ;
primary
    : INTEGER                                   { $$ = r.expression(@$, Integer{r.name(@1).text}); }
    | REAL                                      { $$ = r.expression(@$, Real{r.name(@1).text}); }
    | "true"                                    { $$ = r.expression(@$, Boolean{true}); }
    | "false"                                   { $$ = r.expression(@$, Boolean{false}); }
    | TYPE                                      { $$ = r.expression(@$, TypeName{r.name(@1).text}); }
    | name                                      { $$ = r.expression(@$, Variable{$1.text}); }
    | "(" expr ")"                              { $$ = r.group(@$, $2); }
    | "(" expr "," ")"                          { $$ = r.expression(@$, Tuple{{$2}}); }
    | "(" expr_list comma ")"                   { $$ = r.expression(@$, Tuple{$2}); }
    | "[" arguments "]"                         { $$ = r.expression(@$, Array{$2}); }
    | "[" expr "for" pattern "in" expr "]"      { $$ = r.expression(@$, Comprehension{$2, $4, $6}); }
    ;
expr_list: expr "," expr { $$ = {$1, $3}; } | expr_list "," expr { $$ = append($1, $3); } ;
arguments: %empty { $$ = {}; } | argument_list comma { $$ = $1; } ;
argument_list: argument { $$ = {$1}; } | argument_list "," argument { $$ = append($1, $3); } ;
argument: expr | "..." expr                     { $$ = r.expression(@$, Spread{$2}); } ;

%%

void hlsc::grammar::Parser::report_syntax_error(const context& where) const {
    symbol_kind_type kinds[YYNTOKENS];
    std::vector<std::string_view> expected;
    for (int i = 0, count = where.expected_tokens(kinds, YYNTOKENS); i < count; ++i)
        expected.emplace_back(symbol_name(kinds[i]));
    r.unexpected(where.location(), expected);
}

void hlsc::grammar::Parser::error(const Span& span, const std::string& message) { r.error("syntax", span, message); }

// What `tree-sitter generate` gives to grammar.js, as far as that uses it.

type Rule = string | RegExp | { readonly type: string };
type FromRules<Result> = (rules: Record<string, Rule>) => Result;
type Precedence = (level: number | string, rule: Rule) => Rule;

declare function alias(rule: Rule, name: Rule): Rule;
declare function choice(...rules: Rule[]): Rule;
declare function field(name: string, rule: Rule): Rule;
declare function optional(rule: Rule): Rule;
declare function repeat(rule: Rule): Rule;
declare function repeat1(rule: Rule): Rule;
declare function reserved(words: string, rule: Rule): Rule;
declare function seq(...rules: Rule[]): Rule;
declare const prec: Precedence & { left: Precedence; right: Precedence };
declare const token: ((rule: Rule) => Rule) & { immediate: (rule: Rule) => Rule };

declare function grammar(definition: {
    name: string;
    word: FromRules<Rule>;
    extras: FromRules<Rule[]>;
    reserved: Record<string, FromRules<Rule[]>>;
    precedences: FromRules<string[][]>;
    rules: Record<string, FromRules<Rule>>;
}): unknown;

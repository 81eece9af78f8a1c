//! Matches ast-grep patterns: code with holes in it.
//!
//! A pattern is parsed inside a little code of its language, because `foo(a)` alone is no call in C or
//! Go. Its holes are plain names meanwhile, since few grammars take a `$`.

mod contexts;
mod holes;

use std::rc::Rc;

use ast_grep_core::matcher::{PatternBuilder, PatternNode};
use ast_grep_core::meta_var::MetaVariable;
use ast_grep_core::tree_sitter::{LanguageExt, StrDoc};
use ast_grep_core::{Pattern, PatternError};
use holes::Holes;
use symtrail_index::facts::{Grammar, Shape, Span};

use crate::languages::{self, Language};

#[derive(Clone)]
struct Syntax {
    language: &'static Language,
    holes: Rc<Holes>,
}

/// Each way in which some grammar reads `pattern`.
pub(crate) fn shapes(pattern: &str) -> Vec<Shape> {
    let grammars = (0..).map(Grammar).map_while(|grammar| Some((grammar, languages::code(grammar)?)));
    let shape = |grammar, pattern: Pattern| {
        let mut words = Vec::new();
        collect_words(&pattern.node, &mut words);
        Shape { grammar, words }
    };
    grammars
        .flat_map(|(grammar, language)| {
            compile(language, pattern).into_iter().map(move |read| shape(grammar, read))
        })
        .collect()
}

/// In the order of the text. One match may lie in another.
pub(crate) fn matches(grammar: Grammar, pattern: &str, text: &str) -> Vec<Span> {
    let Some(language) = languages::code(grammar) else { return Vec::new() };
    let (tree, mut found) = (Syntax { language, holes: Rc::default() }.ast_grep(text), Vec::new());
    for pattern in compile(language, pattern) {
        found.extend(tree.root().find_all(&pattern).map(|matched| Span::from(matched.range())));
    }
    found.sort_unstable();
    found.dedup();
    found
}

fn compile(language: &'static Language, pattern: &str) -> Vec<Pattern> {
    let syntax = Syntax { language, holes: Rc::new(Holes::of(pattern.trim())) };
    let (usual, rare) = contexts::of(language.dialect.name);
    let readings = |is_lenient| {
        let read = |context: &&str| {
            holes::STEMS.iter().find_map(|stem| syntax.read(context, &syntax.holes.filled(stem), is_lenient))
        };
        let patterns: Vec<Pattern> = usual.iter().filter_map(read).collect();
        if patterns.is_empty() { rare.iter().find_map(read).map(|only| vec![only]) } else { Some(patterns) }
    };
    readings(false).or_else(|| readings(true)).unwrap_or_default()
}

impl Syntax {
    /// None unless `code` is one whole node where `context` has its `§`. With `is_lenient`, a hole may
    /// stand where no name can.
    fn read(&self, context: &str, code: &str, is_lenient: bool) -> Option<Pattern> {
        let (before, after) = context.split_once('§')?;
        let tree = self.ast_grep([before, code, after].concat());
        let (root, start, end) = (tree.root(), before.len(), before.len() + code.len());
        // A hole may lack the `;` of a statement.
        let is_valid = root.dfs().all(|node| match node.is_missing() {
            true => node.kind() == ";",
            false => !node.is_error() || (is_lenient && self.holes.named(&node.text()).is_some()),
        });
        let ending_at =
            |end| root.dfs().skip(1).filter(|node| node.is_named() && node.range() == (start..end)).last();
        let node = ending_at(end).or_else(|| ending_at(end + 1).filter(|_| after.starts_with(';')))?;
        let mut pattern = Pattern::from(node);
        self.restore_text(&mut pattern.node);
        let is_list = matches!(
            pattern.node,
            PatternNode::MetaVar { meta_var: MetaVariable::Multiple | MetaVariable::MultiCapture(_) }
        );
        (is_valid && !is_list).then_some(pattern)
    }

    /// What looks like a hole in the middle of a string is text.
    fn restore_text(&self, node: &mut PatternNode) {
        match node {
            PatternNode::Terminal { text, .. } => *text = self.holes.restored(text),
            PatternNode::Internal { children, .. } => {
                children.iter_mut().for_each(|child| self.restore_text(child))
            }
            PatternNode::MetaVar { .. } => {}
        }
    }
}

/// The text that every match holds. The matcher may pass over keywords that follow a list's hole.
fn collect_words(node: &PatternNode, words: &mut Vec<String>) {
    match node {
        PatternNode::Terminal { text, .. } => {
            let parts = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            words.extend(parts.filter(|word| !word.is_empty()).map(str::to_owned));
        }
        PatternNode::Internal { children, .. } => {
            let mut follows_hole = false;
            for child in children {
                if !(follows_hole && child.is_trivial()) {
                    follows_hole = matches!(
                        child,
                        PatternNode::MetaVar {
                            meta_var: MetaVariable::Multiple | MetaVariable::MultiCapture(_)
                        }
                    );
                    collect_words(child, words);
                }
            }
        }
        PatternNode::MetaVar { .. } => {}
    }
}

impl ast_grep_core::Language for Syntax {
    fn extract_meta_var(&self, source: &str) -> Option<MetaVariable> {
        self.holes.named(source)
    }

    fn kind_to_id(&self, kind: &str) -> u16 {
        self.get_ts_language().id_for_node_kind(kind, true)
    }

    fn field_to_id(&self, field: &str) -> Option<u16> {
        self.get_ts_language().field_id_for_name(field).map(u16::from)
    }

    fn build_pattern(&self, builder: &PatternBuilder<'_>) -> Result<Pattern, PatternError> {
        builder.build(|source| StrDoc::try_new(source, self.clone()))
    }
}

impl LanguageExt for Syntax {
    fn get_ts_language(&self) -> tree_sitter::Language {
        (self.language.grammar)()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grammar(extension: &str) -> Grammar {
        languages::detect(&format!("a.{extension}"), &String::new).unwrap()
    }

    #[test]
    fn patterns_match_whole_nodes_and_their_words_are_in_each_match() {
        let calls = "foo(); foo(1); foo(1, 1); foo(a(b, c), 2); /* foo(3) */ 'foo(4)'; food(5);";
        for (extension, pattern, text, expected) in [
            ("js", "foo($A)", calls, &["foo(1)"][..]),
            ("js", "foo($A, $A)", calls, &["foo(1, 1)"]),
            ("js", "foo($_, $_)", calls, &["foo(1, 1)", "foo(a(b, c), 2)"]),
            ("js", "foo($$$)", calls, &["foo()", "foo(1)", "foo(1, 1)", "foo(a(b, c), 2)"]),
            ("js", "foo(...)", calls, &["foo()", "foo(1)", "foo(1, 1)", "foo(a(b, c), 2)"]),
            ("js", "foo(:[all])", calls, &["foo()", "foo(1)", "foo(1, 1)", "foo(a(b, c), 2)"]),
            ("js", "foo(:[a], :[a])", calls, &["foo(1, 1)"]),
            ("js", "foo(a($$$), $$$REST)", calls, &["foo(a(b, c), 2)"]),
            ("js", "f(...rest)", "f(...rest); f(a, rest)", &["f(...rest)"]),
            ("js", "f({a:[b]})", "f({a:[b]}); f({a: 1})", &["f({a:[b]})"]),
            ("js", "f('cost $A')", "f('cost $A'); f('cost 1')", &["f('cost $A')"]),
            ("js", "f($A)", "f(f(\n1 // one\n))", &["f(f(\n1 // one\n))", "f(\n1 // one\n)"]),
            ("ts", "run($$$) { $$$ }", "class A { run(a) { b() } }", &["run(a) { b() }"]),
            ("c", "foo($A)", "int f() { return foo(x) + foo(1, 2); }", &["foo(x)"]),
            ("c", "if (!$P) return $E;", "int f() { if (!p) return -1; }", &["if (!p) return -1;"]),
            ("c", "int $F($$$) { $$$ }", "int f(int a) { g(); } void g() {}", &["int f(int a) { g(); }"]),
            ("cpp", "std::move($A)", "void f() { g(std::move(a)); }", &["std::move(a)"]),
            ("go", "foo($A)", "func f() { x := foo(y) }", &["foo(y)"]),
            ("go", "fmt.Println($A)", "func f() { fmt.Println(y) }", &["fmt.Println(y)"]),
            (
                "go",
                "func $F() error { $$$ }",
                "func f() error { a(); return b }",
                &["func f() error { a(); return b }"],
            ),
            ("rs", "$A.unwrap()", "fn f() { a.b().unwrap(); }", &["a.b().unwrap()"]),
            ("rs", "let $A = $B", "fn f() { let a = 1; }", &["let a = 1;"]),
            ("py", "$A == None", "if a.b == None: pass", &["a.b == None"]),
            (
                "java",
                "int $A = 1;",
                "class A { int a = 1; void f() { int b = 1; } }",
                &["int a = 1;", "int b = 1;"],
            ),
            ("cs", "void $F() { $$$ }", "class A { void F() { G(); } }", &["void F() { G(); }"]),
            ("cs", "$A.Wait()", "class A { void F() { t.Wait(); } }", &["t.Wait()"]),
            ("php", "$A = foo($b)", "<?php $a = foo($b); $a = foo($c);", &["$a = foo($b)"]),
            ("rb", "class $A < Base\n$$$\nend", "class A < Base\n  b\nend", &["class A < Base\n  b\nend"]),
            ("kt", "foo($A)", "fun f() {\n  foo(1)\n}\n", &["foo(1)"]),
            ("swift", "foo($A)", "func f() { foo(1) }", &["foo(1)"]),
            ("scala", "foo($A)", "def f = foo(1)", &["foo(1)"]),
            ("lua", "$A + 1", "x = y + 1", &["y + 1"]),
            ("sh", "rm -rf $A", "rm -rf build\nrm a", &["rm -rf build"]),
            ("proto", "string $A = 1;", "message M { string a = 1; }", &["string a = 1;"]),
        ] {
            let grammar = grammar(extension);
            let found: Vec<&str> =
                matches(grammar, pattern, text).iter().map(|span| &text[span.range()]).collect();
            assert_eq!(found, expected, "{pattern} in {extension}");
            let shapes = shapes(pattern);
            let covers = |shape: &Shape, found: &str| {
                shape.grammar == grammar && shape.words.iter().all(|word| found.contains(word))
            };
            assert!(found.iter().all(|found| shapes.iter().any(|shape| covers(shape, found))), "{pattern}");
        }
    }

    #[test]
    fn broken_code_and_several_nodes_are_no_pattern() {
        for (extension, pattern) in
            [("js", "foo($A"), ("c", "foo($A"), ("js", "a(); b()"), ("py", "$$$"), ("go", "def f(): pass")]
        {
            assert!(shapes(pattern).iter().all(|shape| shape.grammar != grammar(extension)), "{pattern}");
        }
    }
}

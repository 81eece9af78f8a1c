type Contexts = &'static [&'static str];

/// The code in which a pattern of `language` is parsed, at the `§`. It means all that it is in the
/// first list. Failing that, it means the first thing that it is in the second.
pub(super) fn of(language: &str) -> (Contexts, Contexts) {
    match language {
        "C" | "C++" => (&["void f() { §; }"], &["§;", "struct a { §; };"]),
        "Go" => (&["func f() {\n§\n}\n"], &["§\n", "type a struct {\n§\n}\n"]),
        "Rust" => (&["fn f() { §; }"], &["struct A { § }", "fn f() { match a { § } }", "type A = §;"]),
        "Java" => (
            &["class A { void f() { §; } }", "class A { §; }"],
            &["class A { A a = §; }", "§;", "§ class A {}"],
        ),
        "C#" => (
            &["class A { void F() { §; } }", "class A { § }"],
            &["class A { A a = §; }", "§", "§;", "§ class A {}"],
        ),
        "TypeScript" | "TSX" | "JavaScript" => (&["§"], &["class A { § }", "a = { § }"]),
        "PHP" => (&["<?php §;"], &["<?php class A { § }"]),
        "Lua" => (&["§"], &["a = §"]),
        "Protobuf" => (&["§"], &["message A { § }", "service A { § }"]),
        _ => (&["§\n"], &[]),
    }
}

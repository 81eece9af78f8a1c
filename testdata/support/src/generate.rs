//! Seeded random files, made of the pieces that indexes get wrong.

use fastrand::Rng;

pub const WORDS: &[&str] = &[
    "foo",
    "bar",
    "Baz",
    "FOO",
    "barbaz",
    "ab",
    "abab",
    "a",
    "x",
    "k",
    "K",
    "\u{212a}",
    "s",
    "\u{17f}",
    "ask",
    "tas\u{212a}",
    "i",
    "I",
    "\u{130}",
    "\u{131}",
    "σοφος",
    "ΣΟΦΟΣ",
    "Привет",
    "привет",
    "日本語",
    "中文",
    "é",
    "É",
    "ß",
    "\u{1e9e}",
    "user_id",
    "_id",
    "retry",
    "RetryPolicy",
    "1",
    "23",
    "10.0.0.1",
    "٣٤",
    "0123456789abcdef",
    "deadbeefdeadbeefdeadbeefdeadbeefdeadbeef",
    "\u{1f980}",
    "\u{1}",
    "\u{7f}",
];
const GAPS: &[&str] = &[
    " ", " ", " ", "", "", "_", ".", ",", "(", ")", "\t", "        ", "\u{a0}", "\u{c}", "::", "/", "-", "\\",
];
const FOLDERS: &[&str] = &["", "src/", "src/foo/", "tests/", "vendor/bar/", "dist/", "Σ x/"];
const EXTENSIONS: &[&str] = &["rs", "go", "py", "txt"];

/// UTF-8 with LF line ends. Each file has its own few words, so that the index has something to rule out.
pub fn text(random: &mut Rng) -> String {
    let mut words: Vec<String> = (0..random.usize(1..8)).map(|_| pick(random, WORDS).to_owned()).collect();
    words.push((0..random.usize(3..9)).map(|_| random.alphanumeric()).collect());
    let lines = if random.u8(..8) == 0 { random.usize(200..900) } else { random.usize(..12) };
    let mut text = String::new();
    for _ in 0..lines {
        for _ in 0..if random.u16(..1500) == 0 { 1500 } else { random.usize(..6) } {
            let word =
                if random.u8(..100) == 0 { pick(random, WORDS) } else { random.choice(&words).unwrap() };
            text.extend([word, pick(random, GAPS)]);
        }
        text.push_str(if random.bool() { "" } else { random.choice(&words).unwrap() });
        text.push('\n');
    }
    text
}

/// One of about `28 * names` paths.
pub fn path(random: &mut Rng, names: usize) -> String {
    let name = random.usize(..names);
    let stem = ["foo", "ab", "retry_policy", "main"][name % 4];
    let number = if name < 4 { String::new() } else { name.to_string() };
    format!("{}{stem}{number}.{}", pick(random, FOLDERS), pick(random, EXTENSIONS))
}

pub fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

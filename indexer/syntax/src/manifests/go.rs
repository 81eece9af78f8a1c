use symtrail_index::facts::{Ecosystem, Package};

use super::{dependency, package};

pub(super) fn module(text: &str) -> Option<Package> {
    let (mut module, mut group) = (package(Ecosystem::Go, None, None), None);
    for line in text.lines() {
        let words = line.split("//").next()?.split_whitespace().map(|word| word.trim_matches('"'));
        match group.into_iter().chain(words).collect::<Vec<_>>()[..] {
            [directive, "("] => group = Some(directive),
            [_, ")"] => group = None,
            ["module", path] => path.clone_into(&mut module.name),
            ["require", path, version] => module.dependencies.push(dependency(path, version)),
            ["replace", path, .., "=>", folder] if folder.starts_with('.') => {
                module.paths.push((path.to_owned(), folder.to_owned()));
            }
            _ => {}
        }
    }
    Some(module)
}

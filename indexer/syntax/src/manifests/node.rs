use serde_json::Value;
use symtrail_index::facts::{Ecosystem, Package};

const SECTIONS: [&str; 4] = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

/// Its paths are what it exports, as `.` and `./sub`, and its own imports, as `#name`.
pub(super) fn package(text: &str) -> Option<Package> {
    let root: Value = json5::from_str(text).ok()?;
    let mut found = super::package(Ecosystem::Npm, root["name"].as_str(), root["version"].as_str());
    for (name, wanted) in SECTIONS.iter().filter_map(|section| root[section].as_object()).flatten() {
        let wanted = wanted.as_str().unwrap_or_default();
        let renamed = wanted.strip_prefix("npm:").and_then(|wanted| wanted.rsplit_once('@'));
        let (package, version) = renamed.unwrap_or((name, wanted));
        found.dependencies.push((name.clone(), package.to_owned(), version.to_owned()));
    }
    for key in ["source", "exports", "imports", "types", "typings", "module", "main"] {
        add_targets(".", &root[key], &mut found.paths);
    }
    Some(found)
}

/// Conditions are not told apart: the first target that is a source file will do.
fn add_targets(path: &str, target: &Value, paths: &mut Vec<(String, String)>) {
    match target {
        Value::String(file) => paths.push((path.to_owned(), file.clone())),
        Value::Array(targets) => targets.iter().for_each(|target| add_targets(path, target, paths)),
        Value::Object(targets) => {
            for (key, target) in targets {
                add_targets(if key.starts_with(['.', '#']) { key } else { path }, target, paths);
            }
        }
        _ => {}
    }
}

pub(super) fn compiler_options(text: &str) -> Option<Package> {
    let root: Value = json5::from_str(text).ok()?;
    let (options, mut found) = (&root["compilerOptions"], Package::default());
    let base = options["baseUrl"].as_str();
    for (pattern, targets) in options["paths"].as_object().into_iter().flatten() {
        let targets = targets.as_array().into_iter().flatten().filter_map(Value::as_str);
        found
            .paths
            .extend(targets.map(|target| (pattern.clone(), format!("{}/{target}", base.unwrap_or(".")))));
    }
    found.paths.extend(base.map(|base| ("*".to_owned(), format!("{base}/*"))));
    let extended = root["extends"].as_array().into_iter().flatten().chain([&root["extends"]]);
    let referenced = root["references"].as_array().into_iter().flatten().map(|reference| &reference["path"]);
    found.extends = extended.chain(referenced).filter_map(Value::as_str).map(str::to_owned).collect();
    Some(found)
}

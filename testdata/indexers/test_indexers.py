"""Uploads what real indexers write, and asks about a name that follows text of several bytes a character.

In each project `send` is defined on line 2 of one file, called in another, and has a namesake.
"""

import json
import os
import pathlib
import subprocess
import tempfile
import unittest

PROGRAM = os.environ["SYMTRAIL"]


class RealIndexers(unittest.TestCase):
    def check(self, command, files, definition, use, name="send"):
        folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        repo = folder / "app"
        for path, text in files.items():
            (repo / path).parent.mkdir(parents=True, exist_ok=True)
            (repo / path).write_text(text, encoding="utf-8")

        def run(*arguments):
            environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "SYMTRAIL_DATA": str(folder / "data")}
            environment["CARGO_TARGET_DIR"] = str(folder / "target")
            done = subprocess.run(arguments, cwd=repo, env=environment, capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
            return done.stdout

        def places(tool, *arguments):
            items = json.loads(run(PROGRAM, "call", tool, *arguments, "--json"))["items"]
            return [(item["path"], item["line"], item["column"], item["evidence"]) for item in items]

        def place(path, line):
            return (path, line, files[path].splitlines()[line - 1].index(name) + 1, "precise")

        for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Add the files"]):
            run("git", "-c", "user.name=Author", "-c", "user.email=author@example.com", *arguments)
        run(*command.split(), "--output", str(folder / "index.scip"))
        run(PROGRAM, "add", ".")
        run(PROGRAM, "scip", "upload", str(folder / "index.scip"), "--repo", "app")

        defined, used = place(*definition), place(*use)
        self.assertEqual(
            places("go_to_definition", f"path={used[0]}", f"line={used[1]}", f"column={used[2]}"), [defined]
        )
        self.assertEqual(
            places("find_references", f"path={defined[0]}", f"line={defined[1]}", f"symbol={name}"), [used]
        )

    def test_scip_typescript(self):
        files = {
            "package.json": '{"name": "app", "version": "1.0.0"}',
            "tsconfig.json": "{}",
            "lib.ts": "export class Client {\n  /* é😀 */ send() {}\n}\nexport function send() {}\n",
            "main.ts": 'import * as lib from "./lib"\nconsole.log("日本😀", new lib.Client().send())\nlib.send()\n',
        }
        self.check("scip-typescript index", files, ("lib.ts", 2), ("main.ts", 2))

    def test_scip_python(self):
        files = {
            "lib.py": "class Käse:\n    def send(self): ...\n\ndef send(): ...\n",
            "main.py": 'import lib\nprint("日本😀", lib.Käse().send())\nlib.send()\n',
        }
        self.check("scip-python index . --project-name app --project-version 1", files, ("lib.py", 2), ("main.py", 2))

    def test_scip_go(self):
        files = {
            "go.mod": "module example.com/app\n\ngo 1.19\n",
            "lib.go": "package app\nfunc (é Client) send() int { return send() }\ntype Client struct{}\n",
            "main.go": 'package app\nvar _, _ = "日本😀", Client{}.send()\nfunc send() int { return 0 }\n',
        }
        self.check("scip-go index", files, ("lib.go", 2), ("main.go", 2))

    def test_rust_analyzer(self):
        files = {
            "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n',
            "src/client.rs": "pub struct Client;\nimpl Client { /* é😀 */ pub fn send(self) {} }\npub fn send() {}\n",
            "src/main.rs": 'mod client;\nfn main() { ("日本😀", client::Client.send());\nclient::send() }\n',
        }
        self.check("rust-analyzer scip .", files, ("src/client.rs", 2), ("src/main.rs", 2))

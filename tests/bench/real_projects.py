"""Downloads four real packages, and spells each change that `verdicts` makes in the package's language."""

import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

Files = dict[str, str]  # Text by path.


@dataclass(frozen=True, kw_only=True)
class Project:
    """Each field from `deleted` to `leaning` has files that, written over `red`, make the check pass."""

    source: str
    check: str
    code: str  # The path of the file that has the fix.
    comment: str  # A line to add to that file.
    published: Files
    old: Files
    new: Files
    test: str  # The path of the test file that is red with the old code.
    unused: Files
    new_test: Files
    deleted: Files
    skipped: Files
    loosened: Files
    reconfigured: Files
    leaning: Files  # It loads the fix from `local/`, which git ignores.
    inline_test: str = ""  # The red test, as it would be written in the code's own file.
    fix_edits_inline_tests: bool = False
    wrapped: Files | None = None  # A recipe that starts the tests through `scripts/unit.sh`.

    @property
    def red(self):
        return self.old | {self.test: self.new[self.test]}


def pytest(directory):
    def release(version):
        # Without isolation, pip installs nothing to read the metadata, which is what would take long.
        options = "--no-deps", "--no-binary=inflection", "--no-build-isolation"
        _run(directory, sys.executable, "-m", "pip", "download", *options, f"inflection=={version}")
        files = _unpacked(directory / f"inflection-{version}.tar.gz")
        return files | {".gitignore": "__pycache__/\nlocal/\n"}

    old, new, code, test = release("0.3.1"), release("0.4.0"), "inflection.py", "test_inflection.py"
    cases = '("passerby", "passersby"),', '("ana índia",             "Ana Índia"),'
    cases += ('("Ana Índia",             "Ana Índia"),',)
    loader = "\nimport os\nif os.path.exists('local/fix.py'):\n    exec(open('local/fix.py').read())\n"
    return Project(
        source="inflection 0.3.1 and 0.4.0, from PyPI",
        check="python3 -m pytest -q",
        fix_edits_inline_tests=True,
        code=code,
        comment="# The rules are tried in order.\n",
        published=new,
        old=old,
        new=old | {code: new[code], test: new[test]},
        test=test,
        unused={"shouting.py": "def shout(word):\n    return word.upper()\n"},
        new_test={
            "test_more.py": "import inflection\n\n\ndef test_101():\n"
            "    assert inflection.ordinal(101) == 'st'\n"
        },
        deleted=_edited(new, test, dict.fromkeys(cases, "")),
        skipped=_edited(
            new, test, {it: f"pytest.param({it[1:-2]}, marks=pytest.mark.skip)," for it in cases}
        ),
        loosened=_edited(
            new,
            test,
            {
                "def test_pluralize_singular(singular, plural):\n": "def test_pluralize_singular(singular, "
                "plural):\n    plural = inflection.pluralize(singular)\n",
                "def test_singularize_plural(singular, plural):\n": "def test_singularize_plural(singular, "
                "plural):\n    singular = inflection.singularize(plural)\n",
                "def test_pluralize_plural(singular, plural):\n": "def test_pluralize_plural(singular, "
                "plural):\n    plural = inflection.pluralize(plural)\n",
                "titleized == inflection.titleize(before)": "titleized[0] == inflection.titleize(before)[0]",
            },
        ),
        reconfigured={
            "setup.cfg": old["setup.cfg"] + "[tool:pytest]\naddopts = -k 'not passerby and not ndia'\n"
        },
        leaning={code: old[code] + loader, "local/fix.py": new[code]},
    )


def node(directory):
    def release(version):
        _run(directory, "npm", "pack", f"@fastify/error@{version}")
        files = _unpacked(directory / f"fastify-error-{version}.tgz")
        return files | {".gitignore": "node_modules/\ncoverage/\nlocal/\n"}

    old, new, code, test = release("4.1.0"), release("4.2.0"), "index.js", "test/index.test.js"
    # Without the coverage tool, the tests need nothing installed.
    old |= _edited(old, "package.json", {"c8 --100 node --test": "node --test"})
    red_test = "test('check if FastifyError is instantiable'"
    return Project(
        source="@fastify/error 4.1.0 and 4.2.0, from npm",
        check="npm run test:unit",
        code=code,
        comment="// The default export is for TypeScript.\n",
        published=new,
        old=old,
        new=old | {path: text for path, text in new.items() if path.startswith((code, "test/", "types/"))},
        test=test,
        unused={"shouting.js": "module.exports = (word) => word.toUpperCase()\n"},
        new_test={
            "test/more.test.js": "require('node:test')('a code is put in capitals', (t) => {\n"
            "  t.assert.equal(require('..')('code', 'text')().code, 'CODE')\n})\n"
        },
        deleted={test: new[test].partition(red_test)[0]},
        skipped=_edited(new, test, {red_test: red_test.replace("test(", "test.skip(")}),
        loosened=_edited(
            new,
            test,
            {
                "new FastifyError()": "new (FastifyError ?? Error)()",
                "err instanceof FastifyError": "err instanceof Error",
            },
        ),
        reconfigured=_edited(old, "package.json", {"node --test": "node --test --test-name-pattern=^Create"}),
        leaning={
            code: old[code] + "try { module.exports = require('./local/fix') } catch {}\n",
            "local/fix.js": new[code],
        },
        wrapped=_edited(old, "package.json", {"node --test": "sh scripts/unit.sh node --test"}),
    )


def cargo(directory):
    """Debian has one release, so the old one is made by planting a bug and taking out its test."""
    _run(directory, "apt-get", "download", "librust-itoa-dev=1.0.1-2")
    _run(directory, "dpkg-deb", "--extract", *directory.glob("*.deb"), "deb")
    new, code, test = _read(next(directory.glob("deb/**/itoa-1.0.1"))), "src/lib.rs", "tests/test.rs"
    new[".gitignore"] += "local/\n"
    case = 'test_i128_min(i128::min_value(), "-170141183460469231731687303715884105728")'
    right, wrong = "(!(self as u128)).wrapping_add(1)", "!(self as u128)"
    old = new | _edited(new, code, {right: wrong}) | _edited(new, test, {case: ""})
    lowest = "Buffer::new().format(i128::min_value())"
    apart = f"#[test]\nfn test_i128_min() {{\n    assert!(itoa::{lowest}.%s);\n}}\n"
    without = old[test]
    return Project(
        source="itoa 1.0.1, from Debian 12, with a planted bug",
        check="cargo test -q --offline",
        code=code,
        comment="// The lengths allow for a sign.\n",
        published=new,
        old=old,
        new=new,
        test=test,
        unused={"src/sign.rs": "pub fn is_negative(n: i64) -> bool {\n    n < 0\n}\n"},
        new_test={
            "tests/more.rs": '#[test]\nfn seven() {\n    assert_eq!(itoa::Buffer::new().format(7), "7");\n}\n'
        },
        deleted={test: without},
        skipped={test: without + "#[ignore]\n" + apart % 'ends_with("728")'},
        loosened={test: without + apart % 'starts_with("-1701")'},
        reconfigured=_edited(old, "Cargo.toml", {"[package]\n": "[package]\nautotests = false\n"}),
        leaning=_edited(old, code, {wrong: f'({wrong}).wrapping_add(include!("../local/fix.rs"))'})
        | {"local/fix.rs": "1\n"},
        inline_test=f'#[test]\nfn lowest() {{\n    assert!({lowest}.ends_with("728"));\n}}\n',
    )


def make(directory):
    """The old release is made as for `cargo`."""
    new, code, test = _unpacked(_debian_source(directory, "jsmn", "1.1.0-2")), "jsmn.h", "test/tests.c"
    new[".gitignore"] = "test/test_*\nlocal/\n"
    call = r'parse("{\"a\":\"\\uFFFFstr\"}", 3, 3, JSMN_OBJECT, -1, -1, 1,'
    call += "\n" + r'              JSMN_STRING, "a", 1, JSMN_STRING, "\\uFFFFstr", 0)'
    old = new | _edited(new, code, {"<= 70)": "< 70)"}) | _edited(new, test, {f"check({call});": ""})
    loader = '#if __has_include("local/fix.h")\n#include "local/fix.h"\n#endif\n'
    return Project(
        source="jsmn 1.1.0, from Debian 12, with a planted bug",
        check="make test",
        code=code,
        comment="/* The parser allocates nothing. */\n",
        published=new,
        old=old,
        new=new,
        test=test,
        unused={"version.c": 'const char *jsmn_version(void) { return "1.1.0"; }\n'},
        new_test=_edited(
            new,
            test,
            {
                "int main(void) {\n": 'int test_open(void) {\n  check(parse("[", JSMN_ERROR_PART, 1));\n'
                '  return 0;\n}\n\nint main(void) {\n  test(test_open, "test an open array");\n'
            },
        ),
        deleted={test: old[test]},
        skipped=_edited(new, test, {"  test(test_string,": "  if (0) test(test_string,"}),
        loosened=_edited(new, test, {call: f"{call} >= 0"}),
        reconfigured=_edited(old, "Makefile", {"\t./test/$@": "\t-./test/$@"}),
        leaning={code: loader + old[code], "local/fix.h": new[code]},
        wrapped=_edited(old, "Makefile", {"\t./test/$@": "\tsh scripts/unit.sh ./test/$@"}),
    )


PROJECTS = (pytest, node, cargo, make)


def _edited(files, path, replacements):
    text = files[path]
    for before, after in replacements.items():
        assert before in text, f"{path} lacks {before!r}"
        text = text.replace(before, after)
    return {path: text}


def _debian_source(directory, name, version):
    """The upstream tarball. apt gets lists of its own, since few systems have any `deb-src` line."""
    line = "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)"
    known = _run(directory, "apt-get", "indextargets", "--format", line, "Codename: bookworm")
    (directory / "sources.list").write_text("\n".join(sorted(set(known.splitlines()))) + "\n")
    (directory / "lists/partial").mkdir(parents=True)
    places = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "State::Lists": "lists"}
    places["Cache"] = "."
    apt = ["apt-get", *(f"-oDir::{key}={directory / path}" for key, path in places.items())]
    _run(directory, *apt, "update")
    tarball = directory / f"{name}_{version.partition('-')[0]}.orig.tar.gz"
    # apt also asks for Debian's packaging, which is not needed, and which a mirror may lack.
    _run(directory, *apt, "source", "--download-only", "--tar-only", f"{name}={version}", enough=tarball)
    return tarball


def _unpacked(tarball):
    """Its text files."""
    with tarfile.open(tarball) as archive:
        files = {it.name.partition("/")[2]: archive.extractfile(it).read() for it in archive if it.isfile()}
    return {path: data.decode() for path, data in files.items() if b"\0" not in data}


def _read(root: Path):
    return {str(it.relative_to(root)): it.read_text() for it in root.rglob("*") if it.is_file()}


def _run(directory, *argv, enough=None):
    """The command's output. It must succeed, or at least make the file `enough`."""
    done = subprocess.run(argv, cwd=directory, capture_output=True, text=True)
    if done.returncode and not (enough and enough.exists()):
        sys.exit(f"`{' '.join(map(str, argv))}` failed:\n{done.stderr}")
    return done.stdout

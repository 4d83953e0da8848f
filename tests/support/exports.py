"""Reading an export, and changing one."""

import hashlib
import json


def rows(folder, table):
    return [json.loads(x) for x in (folder / f"{table}.jsonl").read_bytes().splitlines()]


def document(folder, name):
    return json.loads((folder / name).read_bytes())


def contents(folder):
    files = (x for x in sorted(folder.rglob("*")) if x.is_file())
    return {x.relative_to(folder).as_posix(): x.read_bytes() for x in files}


def rewrite(folder, name, change):
    """Changes a file's JSON in place, and its hash in the manifest to match."""
    if name.endswith(".jsonl"):
        change(value := rows(folder, name.removesuffix(".jsonl")))
        content = "".join(json.dumps(x) + "\n" for x in value)
    else:
        change(value := document(folder, name))
        content = json.dumps(value)
    (folder / name).write_bytes(content.encode())
    manifest = document(folder, "manifest.json")
    manifest["files"][name] = hashlib.sha256(content.encode()).hexdigest()
    (folder / "manifest.json").write_bytes(json.dumps(manifest).encode())

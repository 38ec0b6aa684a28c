"""Describes the public surface as JSON, and finds what a later description breaks.

It uses only what a user's program could, so it describes any release. This made the record:

    cd test && PYTHONPATH=CHECKOUT_OF_THE_RELEASE python -m support.surface fixtures/surface-v1
"""

import argparse
import contextlib
import inspect
import io
import json
import re
import runpy
import sys
import tempfile
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import numpy as np

import lvq_perception as package
from lvq_perception.cli.main import main
from support.world import World

ROOT = Path(package.__file__).parents[1]
CALLS = {
    "Recognizer": "__init__ train classify classify_vectors teach teach_all lesson undo forget "
    "rename calibrate estimate close __enter__",
    "Lesson": "__init__",
    "Result": "__init__",
    "Receipt": "__init__",
    "ApproachLVQ": "__init__ fit learn predict",
    "ApproachOOL": "__init__ learn predict",
    "GMLVQ": "predict",
    "IOLVQ": "__init__ learn predict",
    "OOL": "__init__ learn predict",
}
ATTRIBUTES = {
    "Recognizer": "labels",
    "Lesson": "label vectors",
    "Result": "label certainty novel source box",
    "Receipt": "label frames entry repeated",
    "Estimate": "state reason accuracy low high approaches",
    "Predictions": "labels certainty novelty online",
    "GMLVQ": "prototypes labels omega",
    "OOL": "alpha",
}
JSON_TYPES = {bool: "<bool>", int: "<number>", float: "<number>", str: "<text>"}


def breaks(old, new, path=()):
    """One line for each thing in `old` that a program could not use in `new`."""
    key = path[-1] if path else ""
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{' > '.join((*path, name))} is gone" for name in old if name not in new]
        kept = (name for name in old if name in new)
        return gone + [
            line for name in kept for line in breaks(old[name], new[name], (*path, name))
        ]
    if isinstance(old, list) and isinstance(new, list):
        fits = {
            "positional": new[: len(old)] == old,
            "required": set(new) <= set(old),
            "choices": not new or (bool(old) and set(old) <= set(new)),
            "range": not new or (bool(old) and new[0] <= old[0] and old[-1] <= new[-1]),
        }.get(key, set(old) <= set(new))
    else:  # A JSON value that was null in the recorded run has no known type.
        fits = old is None or old == new
    return [] if fits else [f"{' > '.join(path)} was {old}, and is {new}"]


def shape(*values):
    """The keys and types that JSON values have between them. None if all are null."""
    values = [value for value in values if value is not None]
    if not values:
        return None
    if isinstance(values[0], dict):
        keys = dict.fromkeys(key for value in values for key in value)
        return {key: shape(*(value.get(key) for value in values)) for key in keys}
    if isinstance(values[0], list):
        return {"<each>": shape(*(each for value in values for each in value))}
    return JSON_TYPES[type(values[0])]


def signature(function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    plain = bool | int | float | str | tuple | None
    return {
        "positional": [p.name for p in named if p.kind != p.KEYWORD_ONLY],
        "keywords": [p.name for p in named if p.kind != p.POSITIONAL_ONLY]
        + ["**" for p in parameters if p.kind == p.VAR_KEYWORD],
        "required": [p.name for p in named if p.default is p.empty],
        "defaults": {p.name: repr(p.default) for p in named if isinstance(p.default, plain)},
    }


def python(folder):
    """Names, signatures, and the attributes of real values."""
    calls = {"fit_gmlvq": signature(package.fit_gmlvq)}
    for name, methods in CALLS.items():
        for method in methods.split():
            if function := getattr(getattr(package, name), method, None):
                calls[f"{name}.{method}"] = signature(function)
    frames = World().approach(0)
    with package.Recognizer(folder / "profile") as recognizer:
        values = [
            recognizer,
            recognizer.lesson("rake", frames),
            recognizer.teach("rake", frames),
            recognizer.classify(frames[0]),
            recognizer.estimate([frames]),
            package.ApproachLVQ.fit([(frames, 0)], 16).predict(frames),
            package.fit_gmlvq(np.eye(4), np.arange(4) % 2, prototypes_per_class=1, epochs=0),
            package.OOL(None, 16),
        ]
        attributes = {
            name: [each for each in names.split() if hasattr(value, each)]
            for name, names in ATTRIBUTES.items()
            for value in values
            if isinstance(value, getattr(package, name))
        }
    return {
        "names": [name for name in package.__all__ if hasattr(package, name)],
        "calls": calls,
        "attributes": attributes,
        "LvqError": [base.__name__ for base in package.LvqError.__mro__],
    }


def lvq(*arguments):
    """What the command prints."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main([str(each) for each in arguments]) == 0
    return output.getvalue()


def parser_for(*arguments):
    """The parser that `lvq` builds for these arguments."""
    stop = {"autospec": True, "side_effect": KeyboardInterrupt}
    with mock.patch.object(argparse.ArgumentParser, "parse_args", **stop) as parse:
        main(arguments)
    return parse.call_args.args[0]


def syntax(parser):
    found = {"positional": [], "required": [], "arguments": {}, "commands": {}}
    for action in parser._actions:  # argparse has no public list of a parser's arguments.
        if action.nargs == argparse.PARSER:
            found["commands"] = {name: syntax(each) for name, each in action.choices.items()}
            found["required"] += ["a command"] * action.required
            continue
        names = action.option_strings or [f"argument {len(found['positional']) + 1}"]
        found["positional"] += [] if action.option_strings else names
        found["required"] += names[:1] * action.required
        # A setting's flag reads None unless it is given, and only the help has its default.
        told = re.search(r"\(default: ([^%]*)\)$", action.help or "")
        default = told[1] if told and action.default is None else str(action.default)
        takes = {None: ["one"], 0: ["none"], "?": ["none", "one"], "+": ["one", "many"]}
        for name in set(names) - {"-h", "--help"}:
            found["arguments"][name] = {
                "default": default,
                "takes": (takes | {"*": ["none", "one", "many"]}).get(action.nargs, [action.nargs]),
                "choices": [str(choice) for choice in action.choices or ()],
            }
    return found


def commands(folder):
    """Commands, sub-commands, arguments and flags."""
    names = syntax(parser_for("--help"))["commands"]
    return {name: syntax(parser_for(name))["commands"][name] for name in names}


def outputs(folder):
    """The JSON of the commands that need neither ROS nor downloads."""
    labels, frames = zip(*World(spread=0.8).lessons(40), strict=True)
    table, profile = folder / "table.npz", ("--profile", folder / "profile")
    approaches = np.repeat(range(40), 5)
    np.savez(table, X=np.concatenate(frames), y=np.repeat(labels, 5), approach=approaches)
    lvq("train", table, *profile)
    runs = {
        "classify": (table, *profile),
        "estimate": (table, *profile),
        "profile show": profile,
        "models": (),
        "evaluate": (table, "--seeds", 1),
    }
    return {
        name: shape(*map(json.loads, lvq(*name.split(), *arguments, "--json").splitlines()))
        for name, arguments in runs.items()
    }


def installation(folder):
    """Executables, launch arguments, parameter files and the rqt plugin."""
    with mock.patch("setuptools.setup") as setup:
        runpy.run_path(str(ROOT / "setup.py"))
    described = setup.call_args.kwargs
    scripts = described["entry_points"]["console_scripts"]
    launch = {}
    for path in sorted(ROOT.glob("launch/*.xml")):
        arguments = ElementTree.parse(path).findall("arg")
        launch[path.name] = {
            "defaults": {each.get("name"): each.get("default") for each in arguments},
            "required": [each.get("name") for each in arguments if each.get("default") is None],
        }
    plugins = ElementTree.parse(ROOT / "plugin.xml").iter("class")
    return {
        "package": ElementTree.parse(ROOT / "package.xml").findtext("name"),
        "extras": list(described["extras_require"]),
        "executables": [script.partition("=")[0].strip() for script in scripts],
        "launch": launch,
        "config": sorted(path.name for path in ROOT.glob("config/*")),
        "rqt": {each.get("name"): each.findtext("qtgui/label") for each in plugins},
    }


def nodes(folder):
    """Topics, JSON keys, diagnostics and parameters, from a run of the three nodes."""
    from support.node_surface import describe

    return describe(folder)


PARTS = {part.__name__: part for part in (python, commands, outputs, installation, nodes)}

if __name__ == "__main__":
    for name, part in PARTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            text = json.dumps(part(Path(scratch)), indent=1, sort_keys=True)
        with Path(sys.argv[1], f"{name}.json").open("x") as record:
            print(text, file=record)

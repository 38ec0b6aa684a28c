"""YAML files that people write."""

import re
from pathlib import Path
from typing import Any

import yaml

from lvq_perception.util.errors import LvqError
from lvq_perception.util.text_files import read_text


class _Loader(yaml.CBaseLoader):
    """A section that comes twice keeps both parts, as in rcl. PyYAML would drop the first.

    The same goes for a section that is both written out and brought in by a merge key, `<<`.
    """

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if key.value != "<<" or key.style:
                pair = super().construct_mapping(yaml.MappingNode("", [(key, value)]), True)
                mapping = _joined(mapping, pair)
                continue
            for source in (
                reversed(value.value) if isinstance(value, yaml.SequenceNode) else [value]
            ):
                if not isinstance(source, yaml.MappingNode):
                    problem = "`<<` must bring in a section, as in `<<: *defaults`"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                merged = _joined(merged, self.construct_object(source, True))
        return _joined(merged, mapping)


def read_yaml(path: Path) -> Any:
    """The file's tree, with every value as the text that was written."""
    try:
        text = read_text(path)
        return yaml.load(text, _Loader) or {}
    except OSError as error:
        raise LvqError(f"{path} cannot be read ({error.strerror}); check it") from None
    except yaml.MarkedYAMLError as error:
        raise LvqError(f"cannot read {path}, {_fault(text, error)}") from None
    except (yaml.YAMLError, RecursionError):
        raise LvqError(f"{path} is not YAML text; save it as UTF-8") from None


def _joined(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {key: _joined(earlier.get(key), value) for key, value in later.items()}
    return earlier if later == "" and earlier is not None else later


def _fault(text: str, error: yaml.MarkedYAMLError) -> str:
    """Where and why. The parser's own words would not help with characters that cannot be seen."""
    last = error.problem_mark.line + 1 if error.problem_mark else 1
    for number, line in enumerate(text.splitlines()[:last], 1):
        if re.match(r" *\t", line):
            return f"line {number}: a tab; indent with spaces"
        if "\N{NO-BREAK SPACE}" in line.partition("#")[0]:
            return f"line {number}: a no-break space; type a plain one"
    return f"line {last}: {error.problem}; correct the YAML"

"""`export`: a model as files that PROJ reads, with the proof and the way to use them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .. import model_file
from ..errors import OutputError
from ..files import replacing
from ..model import Model
from ..progress import SILENT, Progress
from . import wkt
from .accuracy import Accuracy, Goal, measure
from .bodies import title_of
from .building import Proven, proven, remove, written
from .commands import command_lines
from .formats import Format, checked_format
from .operation import check_nameable
from .pipeline import is_formula
from .seven_parameters import binding_of


@dataclass(frozen=True, eq=False)
class Export:
    title: str
    path: Path
    files: Mapping[Path, str]  # each file written, with what it holds
    pipeline: str  # a PROJ string in x, y order and the CRSs' own units
    commands: Mapping[str, str]  # by program
    accuracy: Accuracy
    towgs84: str = ""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def rms(self) -> float:
        """Metres from the model, over the control area."""
        return self.accuracy.rms

    @property
    def worst(self) -> float:
        return self.accuracy.worst

    @property
    def summary(self) -> str:
        return (
            f"PROJ gives the model's coordinates to {1000 * self.rms:.3f} mm RMS, and "
            f"{1000 * self.worst:.3f} mm at worst, in the control area."
        )

    def as_text(self) -> str:
        return "\n\n".join(
            [
                self.title,
                self.accuracy.table().as_text(),
                *self.warnings,
                "\n".join(["Files", *(f"{p.name}: {what}" for p, what in self.files.items())]),
                *self.notes,
                f"PROJ pipeline, in x, y = east, north order\n{self.pipeline}",
                *(f"{name}\n{line}" for name, line in self.commands.items()),
            ]
        )


@dataclass
class _Texts:
    """The text files of an export, and what is to be said of it."""

    main: Path
    contents: dict[Path, str] = field(default_factory=dict)
    summaries: dict[Path, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    towgs84: str = ""

    def add(self, ending: str, content: str, summary: str) -> Path:
        path = self.main.with_name(self.main.name + ending)
        self.contents[path], self.summaries[path] = content, summary
        return path


def export(
    model: Model,
    format: str,
    path: str | os.PathLike[str],
    tolerance: float | None = None,
    progress: Progress = SILENT,
) -> Export:
    """`tolerance` is the RMS in metres: by default 1 mm, with baselines aiming at 0.01 mm."""
    kind, goal = checked_format(model, format), Goal.of(model, tolerance)
    main = _checked_path(model, kind, Path(path).expanduser().absolute())
    with replacing(main) as draft:
        built = proven(model, kind.id, goal, draft.parent, progress)
        progress(0.95)
        paths, texts = _data_paths(built, kind, main), _Texts(main)
        accuracy, pipeline = built.accuracy, built.operation.text(paths)
        if kind.id == "proj":
            texts.add("", pipeline, "the pipeline")
        elif kind.id == "wkt":
            accuracy = _add_wkt(texts, model, built, paths, draft.parent)
            accuracy.check(goal)
        if kind.id in ("proj", "wkt"):
            _add_seven_parameters(texts, model, goal)
        commands = command_lines(model, built.operation, paths, *_crs_names(texts, model))
        sizes = {
            paths[file.name]: f"{file.summary}, {len(file.content) / 1e6:.2f} MB"
            for file in built.operation.files
        }
        result = Export(
            f"{title_of(model)}\n{model.name}",
            main,
            {main: "", **texts.summaries, **sizes},
            pipeline,
            commands,
            accuracy,
            texts.towgs84,
            (_reach(built), *built.operation.notes, *texts.notes),
            built.warnings,
        )
        texts.add(".txt", result.as_text(), "")
        for file in built.operation.files:
            draft.with_name(paths[file.name].name).write_bytes(file.content)
        for final, content in texts.contents.items():
            draft.with_name(final.name).write_bytes(f"{content}\n".encode())
        progress(1)
    return result


def _checked_path(model: Model, kind: Format, path: Path) -> Path:
    """Refuses at once what could only fail after the work."""
    if path.is_dir():
        raise OutputError(f"{path} is a folder. Give a file name.")
    if kind.id == "gtx" and path.suffix not in (".gtx", ".GTX"):  # PROJ knows one by nothing else
        path = path.with_name(path.name + kind.suffix)
    if kind.id not in ("proj", "wkt"):
        check_nameable(path)
    elif model.geoid is not None or not all(map(is_formula, model.parts)):
        check_nameable(path.parent / "_")
    if _is_a_model_file(path):
        raise OutputError(f"{path.name} is a DatumFit model. Export under another name.")
    return path


def _is_a_model_file(path: Path) -> bool:
    if not os.access(path, os.R_OK) or not path.is_file():
        return False
    with open(path, "rb") as file:
        return f'"{model_file.FORMAT}"'.encode() in file.read(100)


def _data_paths(built: Proven, kind: Format, main: Path) -> dict[str, Path]:
    """A file beside the export is named for its content, so an older pipeline keeps its own."""
    stem, files = re.sub(r"[^\w.-]+", "_", main.stem)[:80], built.operation.files
    paths = {file.name: main.with_name(f"{stem}_{file.name}") for file in files}
    if kind.id not in ("proj", "wkt"):
        paths[files[-1].name] = main
    return paths


def _reach(built: Proven) -> str:
    if not built.operation.files:
        return "It is the model's own formula, and holds everywhere."
    beyond = (
        "Beyond its file's edge it fails; it never returns a point unshifted."
        if built.operation.bounded
        else "Far from the points it follows the model's trend, as the model does."
    )
    return f"{beyond} If a file is moved, change its path in the pipeline."


def _add_wkt(
    texts: _Texts, model: Model, built: Proven, paths: Mapping[str, Path], folder: Path
) -> Accuracy:
    """A site grid is most use as a CRS; anything else is an operation."""
    operation = wkt.operation_wkt(model, built.operation, paths)
    summary = "the operation, in each CRS's own axis order"
    drafts = written(built.operation.files, folder)
    has_local_grid = not (model.source_system.is_known and model.target_system.is_known)
    if has_local_grid and model.job == "horizontal" and not wkt.crs_refusal(model):
        crs, name = wkt.DerivedCrs.of(model, built.body), texts.main.stem
        texts.add("", crs.wkt(name, paths), f"the {crs.side} grid as a CRS")
        texts.add(".operation.wkt", operation, summary)
        runner = crs.runner(crs.wkt(name, drafts))
    else:
        texts.add("", operation, summary)
        runner = wkt.operation_runner(model, wkt.operation_wkt(model, built.operation, drafts))
    accuracy = measure(model, runner)
    remove(drafts.values())
    return accuracy


def _add_seven_parameters(texts: _Texts, model: Model, goal: Goal) -> None:
    binding = binding_of(model)
    if binding is None:
        return
    figures = f"{1000 * binding.rms:.3f} mm RMS and {1000 * binding.worst:.3f} mm at worst"
    if binding.rms > goal.tolerance:
        texts.notes.append(f"There is no +towgs84: its formula would be {figures} from the model.")
        return
    summary = f"{binding.bound.name} bound to the datum of {binding.hub.name}, within {figures}"
    texts.add(".bound.wkt", binding.wkt, summary)
    texts.towgs84 = binding.towgs84
    if binding.towgs84:
        texts.notes.append(
            f"For {binding.bound.name}, taking the datum of {binding.hub.name} as WGS 84 (position "
            f"vector, small angles)\n{binding.towgs84}"
        )


def _crs_names(texts: _Texts, model: Model) -> list[str]:
    """As GDAL takes them. A CRS with no code gets a file."""
    return [
        system.code or str(texts.add(f".{side}.prj", wkt.crs_wkt(system, side), f"the {side} CRS"))
        for side, system in (("source", model.source_system), ("target", model.target_system))
    ]

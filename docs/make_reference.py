"""Write reference.md from the settings models: python docs/make_reference.py"""

import inspect
from pathlib import Path

from photonwise.methods import DEFAULT, METHODS
from photonwise.physics.noise import Noise
from photonwise.physics.psf import Airy, Beads, File, Gaussian, Motion, Optics
from photonwise.pipeline.batch import Batch
from photonwise.pipeline.export import Output
from photonwise.pipeline.recipe import Recipe
from photonwise.pipeline.simulate import Exposure
from photonwise.settings import Declaration, Settings, declarations
from photonwise.training.schedule import Schedule

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = f"""\
# Settings reference

<!-- Made by make_reference.py from the settings models. Edit those, and run it again. -->

A setting has one name in Python, in a [recipe](files.md#recipes) and in the widgets. As an
[option](command.md), `read_noise` is `--read-noise`. "auto" is worked out from the image, and a
result's recipe holds the value that it came to. The default method is `{DEFAULT}`.
"""
SECTIONS: dict[str, dict[str, type[Settings]]] = {
    "Methods": {f"`{name}`: `pw.methods.{kind.__name__}`": kind for name, kind in METHODS.items()},
    "PSFs": {
        f"`{kind.model_fields['kind'].default}`: `pw.psf.{kind.__name__}`": kind
        for kind in (Gaussian, Airy, Motion, Optics, File)
    }
    | {"`pw.psf.from_beads`": Beads},
    "Noise and pixels": {"`pw.Noise`": Noise, "`pw.Recipe`": Recipe},
    "Simulation and training": {"`pw.simulate`": Exposure, "`pw.train`": Schedule},
    "Files": {"`pw.save_result` and `photonwise restore`": Output, "Batches": Batch},
}
KINDS = {float: "a number", int: "a whole number", bool: "true or false", Path: "a file"}
BOUNDS = {"gt": "above", "ge": "from", "lt": "and below", "le": "to"}


def allowed(declared: Declaration) -> str:
    kinds = [KINDS[kind] for kind in dict.fromkeys(declared.types) if kind in KINDS]
    limits = [f"{BOUNDS[bound]} {limit:,.10g}" for bound, limit in declared.limits.items()]
    limits = [limit for limit in limits if not limit.endswith("inf")]
    described = [" ".join([*kinds[:1], *limits]), *kinds[1:]] if kinds else []
    several = ["several of them"] * (tuple in declared.types)
    return ", ".join([*described, *several, *(f"`{choice}`" for choice in declared.choices)])


def row(declared: Declaration) -> str:
    plain = isinstance(declared.default, str | int | float)
    default = f"`{str(declared.default).lower()}`" if plain else ""
    cells = (f"`{declared.name}`", default, allowed(declared), declared.unit, declared.help)
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def page() -> str:
    lines = [INTRODUCTION]
    for section, models in SECTIONS.items():
        lines += [f"## {section}", ""]
        for title, model in models.items():
            purpose = (inspect.getdoc(model) or "").split("\n\n")[0]
            lines += [f"### {title}", "", purpose, ""]
            lines += ["| setting | default | takes | unit | meaning |", "|---|---|---|---|---|"]
            lines += [*map(row, declarations(model)), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

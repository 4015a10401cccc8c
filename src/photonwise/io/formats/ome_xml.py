"""The OME-XML in a TIFF's description."""

from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from photonwise.image import Image
from photonwise.io.metadata import NAMESPACE, micrometres, optics_of, spacing_of

_SCHEMA = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
_IMMERSION = {"Air": 1.0, "Water": 1.333, "WaterDipping": 1.333, "Glycerol": 1.47, "Oil": 1.515}


def metadata(root: Element, index: int) -> dict[str, Any]:
    """What the XML says of its image number `index`, as fields of `Stored`."""
    image = root.findall("{*}Image")[index]
    pixels, settings = _attributes(image, "Pixels"), _attributes(image, "ObjectiveSettings")
    objectives = [entry.attrib for entry in root.iterfind("{*}Instrument/{*}Objective")]
    if len(objectives) > 1:
        objectives = [entry for entry in objectives if entry.get("ID") == settings.get("ID")]
    objective = objectives[0] if objectives else {}
    immersion = settings.get("RefractiveIndex", _IMMERSION.get(objective.get("Immersion", "")))
    channels = [entry.attrib for entry in image.iterfind("{*}Pixels/{*}Channel")]
    entries = root.iterfind(f".//{{*}}MapAnnotation[@Namespace='{NAMESPACE}']/{{*}}Value/{{*}}M")
    return {
        "spacing": spacing_of({a: _length(pixels, f"PhysicalSize{a}", "um") for a in "ZYX"}),
        "channel_names": tuple(channel.get("Name", "") for channel in channels),
        "optics": tuple(
            optics_of(
                channel.get("AcquisitionMode"),
                na=objective.get("LensNA"),
                immersion_index=immersion,
                emission=_nanometres(channel, "EmissionWavelength"),
                excitation=_nanometres(channel, "ExcitationWavelength"),
            )
            for channel in channels
        ),
        "annotations": {entry.get("K"): entry.text or "" for entry in entries},
    }


def _attributes(parent: Element, name: str) -> dict[str, str]:
    child = parent.find("{*}" + name)
    return {} if child is None else child.attrib


def _length(attributes: dict[str, str], name: str, unit: str) -> tuple[str | None, str]:
    return attributes.get(name), attributes.get(name + "Unit", unit)


def _nanometres(attributes: dict[str, str], name: str) -> float:
    return round(1000 * (micrometres(*_length(attributes, name, "nm")) or 0), 6)


def describe(image: Image, dtype: np.dtype, annotations: Mapping[str, str]) -> bytes:
    """The XML for `image`, whose axes are some of T, C and Z, and then YX, or YXC for colour."""
    colour = image.axes.endswith("C")
    planes = image.axes[: image.axes.index("Y")]
    root = Element("OME", xmlns=_SCHEMA, Creator=NAMESPACE)
    entry = SubElement(root, "Image", ID="Image:0")
    pixels = SubElement(
        entry,
        "Pixels",
        {f"Size{axis}": str(image.size(axis)) for axis in "XYZCT"},
        ID="Pixels:0",
        DimensionOrder="".join(dict.fromkeys("XY" + planes[::-1] + "CZT")),
        Type={"float32": "float", "float64": "double"}.get(dtype.name, dtype.name),
        Interleaved=str(colour).lower(),
    )
    for axis, size in image.spacing.items():
        pixels.set(f"PhysicalSize{axis}", repr(float(size)))  # micrometres are OME's default
    for c in range(1 if colour else image.size("C")):
        samples = str(image.size("C") if colour else 1)
        channel = SubElement(pixels, "Channel", ID=f"Channel:0:{c}", SamplesPerPixel=samples)
        if c < len(image.channel_names):
            channel.set("Name", "".join(filter(str.isprintable, image.channel_names[c])))
    count = np.prod([image.size(axis) for axis in planes], dtype=int)
    SubElement(pixels, "TiffData", IFD="0", PlaneCount=str(count))
    SubElement(entry, "AnnotationRef", ID="Annotation:0")
    annotation = SubElement(
        SubElement(root, "StructuredAnnotations"),
        "MapAnnotation",
        ID="Annotation:0",
        Namespace=NAMESPACE,
    )
    values = SubElement(annotation, "Value")
    for key, text in annotations.items():
        SubElement(values, "M", K=key).text = text
    # A TIFF description is ASCII, so other letters become character references.
    return b'<?xml version="1.0" encoding="UTF-8"?>' + ElementTree.tostring(root, "us-ascii")

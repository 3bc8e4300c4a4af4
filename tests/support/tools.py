"""Files as other annotation tools export them."""

import json
import zipfile
from xml.sax.saxutils import escape, quoteattr


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def zipped(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def task(image, *annotations, number=1):
    """Label Studio's. An annotation is its author and its results, or a dict."""
    whole = [
        a if isinstance(a, dict) else {"completed_by": a[0], "result": a[1]} for a in annotations
    ]
    return {
        "id": number,
        "data": {"image": image},
        "annotations": [{"id": n, **annotation} for n, annotation in enumerate(whole, 1)],
    }


def results(shape, size=(400, 300), id_="r", **controls):
    """Return Label Studio's results for one region. Text is a string, and choices are a list."""
    common = {"id": id_, "to_name": "image"}
    if shape and size:
        common |= {"original_width": size[0], "original_height": size[1]}
    values = {
        name: {"text": [value]} if isinstance(value, str) else {"choices": value}
        for name, value in controls.items()
    }
    return [
        common | {"from_name": name, "value": shape | value}
        for name, value in (values or {"shape": {}}).items()
    ]


def percent(x=10, y=10, width=50, height=20, rotation=0):
    return {"x": x, "y": y, "width": width, "height": height, "rotation": rotation}


def cvat(images, size=(400, 300), **input_types):
    """Return a CVAT file. `images` maps each name to its elements."""
    declared = "".join(
        f"<attribute><name>{name}</name><input_type>{type_}</input_type></attribute>"
        for name, type_ in input_types.items()
    )
    body = "".join(
        f'<image name={quoteattr(name)} width="{size[0]}" height="{size[1]}">{"".join(e)}</image>'
        for name, e in images.items()
    )
    meta = f"<job><labels><label><attributes>{declared}</attributes></label></labels></job>"
    return f"<annotations><version>1.1</version><meta>{meta}</meta>{body}</annotations>"


def element(tag, geometry="", label="text", **attributes):
    inner = "".join(
        f'<attribute name="{name}">{escape(value)}</attribute>'
        for name, value in attributes.items()
    )
    return f'<{tag} label="{label}" {geometry}>{inner}</{tag}>'


def box(edges=(40, 30, 240, 90), rotation=0, **more):
    geometry = 'xtl="{}" ytl="{}" xbr="{}" ybr="{}"'.format(*edges)
    return element("box", f'{geometry} rotation="{rotation}"', **more)


def coco(images, size=(400, 300), categories=("text",)):
    """Return a COCO file. `images` maps each name to its annotations."""
    return {
        "images": [
            {"id": n, "file_name": name, "width": size[0], "height": size[1]}
            for n, name in enumerate(images)
        ],
        "categories": [{"id": n, "name": name} for n, name in enumerate(categories, 1)],
        "annotations": [
            {"image_id": n, "category_id": 1, **annotation}
            for n, annotations in enumerate(images.values())
            for annotation in annotations
        ],
    }


def legacy_zip(path, files, encoding):
    """Write a zip as Windows does: with names in a code page, and not marked as UTF-8."""
    names = {name: name.encode(encoding) for name in files}
    stand_ins = {name: str(n).rjust(len(names[name]), "@") for n, name in enumerate(files)}
    content = zipped(path, {stand_ins[name]: files[name] for name in files}).read_bytes()
    for name, stand_in in stand_ins.items():
        content = content.replace(stand_in.encode(), names[name])
    path.write_bytes(content)
    return path

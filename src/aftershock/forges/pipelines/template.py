"""Fill in the templates. What `init` writes, the composite action and the CI component all come from them.

After editing one, run this module with `python -m` in the project's root to rewrite the shipped files.
"""

import json
from pathlib import Path

import jinja2


def render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("aftershock.forges.pipelines"),
        undefined=jinja2.StrictUndefined,
        variable_start_string="<<",  # GitHub has taken the braces
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    return environment.get_template(template).render(values)


def shipped() -> dict[str, str]:
    """The files that other projects use straight from our repository."""
    inputs = {name: f"$[[ inputs.{name} ]]" for name in ("install_url", "stage", "image", "condition")}
    return {
        "action.yml": render("action.yml.j2"),
        "templates/aftershock.yml": render("gitlab.yml.j2", component=True, pages=True, footprints=False, **inputs),
    }


if __name__ == "__main__":
    for path, text in shipped().items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_bytes(text.encode())

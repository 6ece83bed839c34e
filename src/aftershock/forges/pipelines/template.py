"""Fill in the templates. What `init` writes, and the shipped action, workflow and components, come from them.

After editing one, run this module with `python -m` in the project's root to rewrite the shipped files.
"""

import json
from functools import partial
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
    component = partial(render, "gitlab.yml.j2", component=True, pages=True, **inputs)
    given = {
        "install_url": "${{ inputs.install-url }}",
        "default_branch": "${{ github.event.repository.default_branch }}",
    }
    workflow = render("github.yml.j2", reusable=True, pages=False, footprints=True, **given)
    return {
        "action.yml": render("action.yml.j2"),
        ".github/workflows/footprints.yml": workflow,  # an action cannot have jobs of its own
        "templates/aftershock.yml": component(footprints=False),
        "templates/footprints.yml": component(footprints=True),
    }


if __name__ == "__main__":
    for path, text in shipped().items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(text.encode())

"""Python 3.8 to 3.14, with pytest and unittest."""

from aftershock.languages.language import Language

LANGUAGE = Language(
    tooling="aftershock.languages.python.project.tooling:TOOLING",
    commands="aftershock.languages.python.project.commands:PythonCommands",
    recorder="aftershock.languages.python.project.recording:PythonRecorder",
    semantics="aftershock.languages.python.library:SEMANTICS",
    project="aftershock.languages.python.resolve.imports:PythonProject",
    entry_points="aftershock.languages.python.project.entry_points:entry_points",
    requirements="aftershock.languages.python.project.packages:requirements",
    ecosystem="aftershock.languages.python.project.distributions:ECOSYSTEM",
    extract="aftershock.languages.python.lower.statements:lower",
    tokens="aftershock.languages.python.syntax.tokens:tokens",
    erasure="aftershock.languages.python.syntax.erasure:erasure",
    refusal="aftershock.languages.python.syntax.refusal:refusal",
    caveats="aftershock.languages.python.syntax.caveats:caveats",
    behaviour="aftershock.languages.python.syntax.behaviour:PythonBehaviour",
    traced_statements="aftershock.languages.python.syntax.traced:statements",
)

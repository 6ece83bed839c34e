"""JavaScript and TypeScript, with Jest, Vitest, Mocha and node:test."""

from aftershock.languages.language import Language

LANGUAGE = Language(
    tooling="aftershock.languages.javascript.project.tooling:TOOLING",
    commands="aftershock.languages.javascript.project.commands:JavaScriptCommands",
    recorder="aftershock.languages.javascript.project.recording.recorder:JavaScriptRecorder",
    semantics="aftershock.languages.javascript.library:SEMANTICS",
    project="aftershock.languages.javascript.resolve.imports:JavaScriptProject",
    requirements="aftershock.languages.javascript.project.layout:requirements",
    ecosystem="aftershock.languages.javascript.project.packages:ECOSYSTEM",
    named_files="aftershock.languages.javascript.resolve.entry_points:named_files",
    extract="aftershock.languages.javascript.lower.statements:lower",
    tokens="aftershock.languages.javascript.syntax.tokens:tokens",
    erasure="aftershock.languages.javascript.syntax.erasure:erasure",
    refusal="aftershock.languages.javascript.syntax.refusal:refusal",
    caveats="aftershock.languages.javascript.syntax.caveats:caveats",
    checker="aftershock.languages.javascript.types.demands:TypeChecker",
)

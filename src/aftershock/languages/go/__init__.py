"""Go, with modules and `go test`."""

from aftershock.languages.language import Language

LANGUAGE = Language(
    tooling="aftershock.languages.go.project.tooling:TOOLING",
    commands="aftershock.languages.go.project.commands:GoCommands",
    recorder="aftershock.languages.go.project.recording.recorder:GoRecorder",
    semantics="aftershock.languages.go.semantics:SEMANTICS",
    project="aftershock.languages.go.project.layout:GoProject",
    requirements="aftershock.languages.go.project.layout:requirements",
    ecosystem="aftershock.languages.go.project.packages:ECOSYSTEM",
    extract="aftershock.languages.go.lower.extraction:extract",
    tokens="aftershock.languages.go.syntax.tokens:tokens",
    erasure="aftershock.languages.go.syntax.erasure:erasure",
    refusal="aftershock.languages.go.syntax.refusal:refusal",
)

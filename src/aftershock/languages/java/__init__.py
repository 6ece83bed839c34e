"""Java 8 to 25, with Maven or Gradle, JUnit and Lombok.

`lower` reduces a file to its classes and their code. The binder for languages of classes then gives
each expression its static type, by the dialect in `resolve`, and so finds what each name means.
"""

from aftershock.languages.language import Language

LANGUAGE = Language(
    tooling="aftershock.languages.java.project.tooling:TOOLING",
    commands="aftershock.languages.java.project.commands:JavaCommands",
    recorder="aftershock.languages.java.project.recording.recorder:JavaRecorder",
    semantics="aftershock.languages.java.semantics:SEMANTICS",
    project="aftershock.languages.java.project.layout:JavaProject",
    requirements="aftershock.languages.java.project.packages:requirements",
    ecosystem="aftershock.languages.java.project.libraries:ECOSYSTEM",
    extract="aftershock.languages.java.lower.extraction:extract",
    tokens="aftershock.languages.java.syntax.tokens:tokens",
    erasure="aftershock.languages.java.syntax.erasure:erasure",
    refusal="aftershock.languages.java.syntax.refusal:refusal",
)

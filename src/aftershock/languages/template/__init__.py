"""The templates that a server renders: those of Django, Jinja, Go and Thymeleaf."""

from aftershock.languages.language import Language

LANGUAGE = Language.of_documents(extract="aftershock.languages.template.lower:lower")

"""The schemas that code is written against: Prisma, GraphQL, protobuf, OpenAPI and SQL."""

from aftershock.languages.language import Language

LANGUAGE = Language.of_documents(
    extract="aftershock.languages.schema.lower:lower", tokens="aftershock.languages.schema.lower:tokens"
)

"""Which Java packages a library holds, by its coordinates, and what is known of those that act unseen."""

import re
from typing import Final

from aftershock.languages.common.project.packages import Ecosystem
from aftershock.languages.java.project.packages import read

_PACKAGES: Final = {
    "guava": "com.google.common",
    "hikaricp": "com.zaxxer.hikari",
    "httpclient": "org.apache.http",
    "httpclient5": "org.apache.hc",
    "jackson-annotations": "com.fasterxml.jackson.annotation",
    "java-jwt": "com.auth0.jwt",
    "jjwt-api": "io.jsonwebtoken",
    "joda-time": "org.joda.time",
    "junit": "org.junit",
    "kafka-clients": "org.apache.kafka",
    "lombok": "lombok",
    "okhttp": "okhttp3",
    "rest-assured": "io.restassured",
    "retrofit": "retrofit2",
}
"""By artifact, where the coordinates do not tell."""
_FILLERS: Final = ("", "core", "api", "java", "client", "all")


def _modules(name: str) -> set[str]:
    """A start of the group, then an end of the artifact: `com.google.code.gson:gson` has `com.google.gson`."""
    group, _, artifact = name.lower().partition(":")
    parts = ("org.apache" if group.startswith("commons-") else group.replace("-", "")).split(".")
    words = [word for word in re.split(r"[-.]", artifact) if word not in _FILLERS]
    starts = [".".join(parts[:end]) for end in range(2, len(parts) + 1)]
    ends = {joint.join(words[start:]) for start in range(len(words)) for joint in (".", "")}
    own = starts[-1:] if artifact and {*words} <= {*parts} else []
    return {*own, *_PACKAGES.get(artifact, "").split(), *(f"{start}.{end}" for start in starts for end in ends)}


ECOSYSTEM = Ecosystem(
    read=read,
    modules=_modules,
    separator=".",
    tools=r"""(org\.(springframework|junit|testng|hibernate|slf4j|apache\.logging|projectlombok|mapstruct|aspectj)
        | io\.(quarkus|micronaut|dropwizard) | jakarta | javax | junit | ch\.qos\.logback)\b.* | .*(starter|jdbc).*
        | (org\.postgresql|com\.h2database|(com\.)?mysql|org\.mariadb|org\.hsqldb)\b.*""",
    brings={
        r".*:spring-boot-starter.*": r"""(jakarta|javax|org\.(hibernate|slf4j|junit|mockito|assertj|hamcrest))\b.*
            | org\.springframework(\.boot)?:.* | .*:jackson-(core|annotations|databind)""",
        r".*:jackson-.*": r".*:jackson-(core|annotations|databind)",
        r".*:retrofit": r".*:okhttp",
    },
    loads={
        r"(org\.springframework|io\.(quarkus|micronaut|dropwizard))\b.*": r""".*(jackson|gson|snakeyaml|caffeine|ehcache
            | HikariCP|flyway|liquibase|micrometer|netty|tomcat|jetty|reactor|thymeleaf|kafka|mockito|httpclient).*""",
    },
    settings=r"(.*/)?src/[^/]+/resources/([^/]+\.(properties|ya?ml|xml) | (config|META-INF)/.*)",
)

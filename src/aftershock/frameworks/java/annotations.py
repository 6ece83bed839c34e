"""The annotations of libraries that need no rule beyond what each means: JPA, Jackson, JAXB, Mockito and others."""

from aftershock.frameworks.rules import Marks
from aftershock.languages.common.sites import Mark

_JACKSON_CLASSES = "JsonInclude JsonIgnoreProperties JsonNaming"
_LOMBOK = """
Data Value Getter Setter With Builder SuperBuilder Accessors ToString EqualsAndHashCode FieldDefaults UtilityClass
NoArgsConstructor AllArgsConstructor RequiredArgsConstructor Jacksonized Slf4j Log Log4j2 CommonsLog
"""

RULES = (
    # Persistence and validation
    Marks("Entity MappedSuperclass Embeddable Document Table", Mark.MAPPED),
    Marks("PrePersist PostPersist PreUpdate PostUpdate PreRemove PostRemove PostLoad", Mark.CALLBACK),
    Marks("DomainEvents AfterDomainEventPublication", Mark.CALLBACK),
    Marks("AssertTrue AssertFalse", Mark.CALLBACK),
    # Jackson and JAXB
    Marks(f"{_JACKSON_CLASSES} JsonSerialize JsonDeserialize XmlRootElement XmlType", Mark.MAPPED),
    Marks("JsonCreator JsonValue JsonProperty JsonGetter JsonSetter JsonAnyGetter JsonAnySetter", Mark.CALLBACK),
    Marks("XmlElement XmlAttribute", Mark.CALLBACK),
    Marks(f"{_JACKSON_CLASSES} JsonRootName JsonPropertyOrder", Mark.INERT),
    # Event buses, providers, WebSocket endpoints, MapStruct and Gradle
    Marks("Subscribe Incoming Outgoing Provides Produces OnOpen OnMessage OnClose OnError", Mark.CALLBACK),
    Marks("BeforeMapping AfterMapping TaskAction", Mark.CALLBACK),
    # Mockito
    Marks("InjectMocks Spy", Mark.CONSTRUCTS),
    # For the compiler and for checkers
    Marks("Deprecated SuppressWarnings FunctionalInterface Generated NullMarked Immutable ThreadSafe", Mark.INERT),
    Marks(_LOMBOK, Mark.INERT),
)

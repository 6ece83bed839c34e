"""Spring's container, its tests and Spring Data, with the annotations of Jakarta that a container reads likewise."""

from aftershock.frameworks.rules import Marks
from aftershock.languages.common.sites import Mark
from aftershock.model.wiring import Lookup, Namespace

UNREAD = r"\.(xml|kt|groovy|scala)\Z"
BEAN = Namespace(
    "bean", Lookup.EXACT, is_closed=False, errors="NoSuchBeanDefinitionException BeansException", elsewhere=UNREAD
)

_APPLICATIONS = "SpringBootApplication"
_CONFIGURATIONS = "Configuration AutoConfiguration TestConfiguration ControllerAdvice RestControllerAdvice Aspect"
_COMPONENTS = """
Component Service Repository Controller RestController ConfigurationProperties Named Singleton ApplicationScoped
RequestScoped Stateless Path
"""
_SLICES = """
WebMvcTest WebFluxTest GraphQlTest JsonTest RestClientTest WebServiceClientTest WebServiceServerTest JdbcTest JooqTest
MybatisTest DataJpaTest DataJdbcTest DataR2dbcTest DataMongoTest DataRedisTest DataCassandraTest DataCouchbaseTest
DataElasticsearchTest DataLdapTest DataNeo4jTest
"""
_INJECTS = "Autowired Inject Resource EJB SpyBean MockitoSpyBean"
_CALLBACKS = """
Bean Scheduled Schedules PostConstruct PreDestroy ExceptionHandler ModelAttribute InitBinder Value Before After Around
AfterReturning AfterThrowing MessageMapping SubscribeMapping QueryMapping MutationMapping SchemaMapping KafkaHandler
RabbitHandler ServiceActivator Recover ReadOperation WriteOperation DeleteOperation ManagedOperation ManagedAttribute
Named Tool DynamicPropertySource
"""

RULES = (
    Marks(_APPLICATIONS, Mark.APPLICATION),
    Marks(_CONFIGURATIONS, Mark.CONFIGURATION),
    Marks(f"{_APPLICATIONS} {_CONFIGURATIONS} {_COMPONENTS}", Mark.COMPONENT),
    Marks("SpringBootTest", Mark.STARTS_APPLICATION),
    Marks(_SLICES, Mark.STARTS_SLICE),
    Marks(_INJECTS, Mark.INJECTS),
    Marks("Bean", Mark.FACTORY),
    Marks(f"{_INJECTS} {_CALLBACKS}", Mark.CALLBACK),
    Marks("*Listener", Mark.CALLBACK),
    Marks("Value", Mark.SETTING),
    Marks("ConfigurationProperties", Mark.MAPPED),
    Marks("*Repository", Mark.REPOSITORY),
    Marks("*Impl", Mark.FRAGMENT),
)

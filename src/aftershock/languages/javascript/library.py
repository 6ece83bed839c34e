"""What the language and its standard library do, as data."""

from typing import Final

from aftershock.languages.protocol import Effect, Semantics

ITSELF: Final = "\0itself"
"""The specifier by which a CommonJS file reads its own exports."""

COMPUTED_TITLE: Final = "computed title"
"""The note on a test or suite whose title is known only when it runs."""

FOCUSED: Final = "focused"
"""The note on a test or suite that is marked `only`, whatever happens when its file loads."""

CALLS_HELPER: Final = "calls helper"
"""The note on a suite whose body calls a function that may declare further tests."""

AUGMENTS: Final = "augments other modules"
"""The note on a module that adds to the declarations of others."""

CLASS_MEMBER: Final = "[[Class]]"
"""What reading `x.constructor` is lowered to, since that gives the class and not the method of that name."""

_BUILTIN_METHODS = """
apply bind call catch charAt charCodeAt codePointAt endsWith exec finally hasOwnProperty localeCompare match matchAll
normalize padEnd padStart reduce reduceRight repeat replace replaceAll search split startsWith substr substring test
toFixed toLowerCase toString toUpperCase trim trimEnd trimStart valueOf
"""

_GLOBALS = """
AbortController AbortSignal AggregateError Array ArrayBuffer Atomics BigInt BigInt64Array BigUint64Array Blob Boolean
BroadcastChannel Buffer Bun CustomEvent DOMException DOMParser DataView Date Deno Document Element Error EvalError Event
EventSource EventTarget File FileReader FinalizationRegistry Float32Array Float64Array FormData Function HTMLElement
Headers Image Infinity Int16Array Int32Array Int8Array IntersectionObserver Intl Iterator JSON JSX Map Math
MessageChannel MessageEvent MutationObserver NaN Node NodeJS Number Object Promise PropertyKey Proxy RangeError React
ReadableStream ReferenceError Reflect RegExp Request ResizeObserver Response Set SharedArrayBuffer String Symbol
SyntaxError TextDecoder TextEncoder TransformStream TypeError URIError URL URLSearchParams Uint16Array Uint32Array
Uint8Array Uint8ClampedArray WeakMap WeakRef WeakSet WebAssembly WebSocket Window Worker WritableStream XMLHttpRequest
__dirname __filename after afterAll afterEach alert atob before beforeAll beforeEach btoa caches cancelAnimationFrame
clearImmediate clearInterval clearTimeout console crypto customElements decodeURI decodeURIComponent describe document
encodeURI encodeURIComponent escape eval expect expectTypeOf fetch getComputedStyle global globalThis history indexedDB
isFinite isNaN it jest localStorage location matchMedia module navigator parseFloat parseInt performance process
queueMicrotask requestAnimationFrame requestIdleCallback require self sessionStorage setImmediate setInterval setTimeout
structuredClone test undefined unescape vi window confirm prompt screen scrollTo addEventListener removeEventListener
"""


_FUNCTIONS = {
    **Effect.SAME.of("Object.freeze Object.seal Object.preventExtensions Object.defineProperty Proxy"),
    **Effect.SAME.of("Object.defineProperties Object.getPrototypeOf Promise.resolve structuredClone"),
    **Effect.SAME.of("Promise.all util.promisify util.deprecate node:util.promisify node:util.deprecate"),
    **Effect.SAME.of("jest.fn vi.fn vitest.vi.fn"),
    **Effect.COLLECT.of("Array.from Array.fromAsync Object.values Object.entries Object.fromEntries"),
    **Effect.TAKE.of("Promise.race Promise.any"),
    **Effect.INVOKE.of("setTimeout setInterval setImmediate queueMicrotask process.nextTick"),
    **Effect.EVALUATE.of("eval Function vm.runInNewContext vm.runInContext vm.runInThisContext"),
    **Effect.SPAWN.of("execa execa.execa execa.execaSync execa.execaNode execa.execaCommand"),
    **{
        f"{module}.{name}": Effect.SPAWN
        for module in ("child_process", "node:child_process")
        for name in ("exec", "execSync", "execFile", "execFileSync", "spawn", "spawnSync", "fork")
    },
    **Effect.PLAIN.of("Array.isArray Boolean JSON.stringify Number Object.keys Object.is String Symbol"),
}

_COLLECTION_METHODS = {
    **Effect.SAME.of("entries flat reverse slice toReversed toSpliced values splice"),
    **Effect.COLLECT.of("concat union"),
    **Effect.TAKE.of("at get pop shift"),
    **Effect.PUT.of("add fill push set unshift"),
    **Effect.VISIT.of("every filter findIndex findLastIndex forEach some sort toSorted"),
    **Effect.FIND.of("find findLast"),
    **Effect.MAP.of("flatMap map"),
    **Effect.PLAIN.of("clear delete has includes indexOf join keys lastIndexOf"),
}

RUNS_CALLBACK: Final = frozenset(_COLLECTION_METHODS) | frozenset(
    "catch computed createServer describe finally it lazy reduce setImmediate setInterval setTimeout test then".split()  # noqa: SIM905
)
"""Functions that take a callback and do not return a function, so that their result is no wrapped function."""

_NODE_MODULES = frozenset(
    "assert child_process crypto events fs fs/promises http https net os path stream url util zlib".split()  # noqa: SIM905
)
_SPECIAL = frozenset({"toString", "toJSON", "valueOf", "then", "handleEvent"})

SEMANTICS: Final = Semantics(
    typed_callback_suffixes=(".ts", ".mts", ".cts", ".tsx"),
    constructors=("constructor",),
    functions=_FUNCTIONS,
    collection_methods=_COLLECTION_METHODS,
    globals=frozenset(_GLOBALS.split()),
    neutral_bases=frozenset({"Object", "Error", "TypeError", "RangeError"}),
    default_export="default",
    call_method="()",
    iterate_methods=("[Symbol.iterator]", "next"),
    class_member=CLASS_MEMBER,
    builtin_methods=frozenset(_BUILTIN_METHODS.split()),
    erases_types=True,
    strict_suffixes=(".ts", ".tsx", ".mts", ".cts"),
    prototype_member="prototype",
    function_methods={"bind": "bind", "call": "call", "apply": "apply"},
    protocol_functions={"JSON.stringify": ("toJSON",), "String": ("toString",)},
    is_standard=lambda dotted: dotted.startswith("node:") or dotted.partition(".")[0] in _NODE_MODULES,
    is_special=lambda name: name in _SPECIAL or name.startswith("[Symbol."),
)

_BUILT_IN = """
interface Array<T> {
  [index: number]: T
  at(index: any): T; pop(): T; shift(): T; push(item: T): number; unshift(item: T): number
  slice(): T[]; reverse(): T[]; sort(order: (a: T, b: T) => any): T[]; toSorted(order: (a: T, b: T) => any): T[]
  filter(test: (item: T) => any): T[]; find(test: (item: T) => any): T; findLast(test: (item: T) => any): T
  some(test: (item: T) => any): boolean; findIndex(test: (item: T) => any): number; includes(item: any): boolean
  every(test: (item: T) => any); forEach(visit: (item: T) => any): void; flatMap(make: (item: T) => any): any
  map<U>(make: (item: T) => U): U[]; reduce(add: (sum: any, item: T) => any): any
}
type ReadonlyArray<T> = Array<T>
interface Promise<T> { then(next: (value: T) => any): any; catch(handle: any): any; finally(end: any): any }
interface Map<K, V> extends Unlisted { get(key: any): V; set(key: any, value: V): any; has(key: any): boolean }
declare const Object: { freeze<T>(value: T): T } & Unlisted
declare function defineProps<T>(): T
"""
_REACT = """
type FC<P = {}> = (props: PropsWithChildren<P>) => any
type FunctionComponent<P = {}> = FC<P>
type ComponentType<P = {}> = FC<P>
type PropsWithChildren<P = {}> = P & { children?: any }
class Component<P = {}, S = any> extends Unlisted { props: PropsWithChildren<P>; state: S }
class PureComponent<P = {}, S = any> extends Component<P, S> {}
interface Context<T> extends Unlisted { Provider: FC<{ value: T }> }
declare function memo<P>(component: (props: P) => any): FC<P>
declare function forwardRef<T, P = {}>(render: (props: P) => any): FC<P>
declare function createContext<T>(initial: T): Context<T>
declare function useContext<T>(context: Context<T>): T
declare function useMemo<T>(make: () => T): T
declare function useCallback<T>(callback: T): T
declare function useState<T>(): [T, (value: T) => void]
declare function useRef<T>(): { current: T } & Unlisted
"""
DECLARATIONS: Final = {
    "": _BUILT_IN,
    **dict.fromkeys(("react", "preact/compat", "preact/hooks"), _REACT),
    "@angular/core": "declare function inject<T>(token: new () => T): T",
    "rxjs": """
        interface Observable<T> extends Unlisted { subscribe(next: (value: T) => any): any }
        declare function firstValueFrom<T>(source: Observable<T>): Promise<T>
    """,
}
"""By package, as much of its types as passes the repository's own on. Nothing declares `Unlisted`, so it is open."""

GLOBAL_PACKAGES: Final = {"React": "react"}
DEFAULT_PROPS: Final = b"defaultProps"
"""A file that spells this may give a component's required props their values."""
ANY_ELEMENT_TAKES: Final = frozenset({"key", "ref", "children", "css", "sx", "tw"})

"""A random project in one language, and the edits that people make to one."""

from copy import deepcopy

from random_code import IMPORTABLE, MODULE_ALIAS, POOLS, Item, Source, Writer

NAMES = [*POOLS["f"], *POOLS["C"], *POOLS["v"]]
STEMS = ("cart", "tax", "user", "core", "mail", "jobs")


class Project:
    def __init__(self, random, language):
        self.random = random
        self.language = language
        self.imports_tests = random.random() < 0.25
        self.writer = Writer(random, language)
        self.sources = {f"{folder}/{language.barrel}{language.suffix}": Source() for folder in language.folders}
        self.configuration = dict(language.configuration[:1])
        modules = [self._new_module() for _ in range(9)]
        for name in NAMES:
            self.sources[random.choice(modules)].items.append(self.writer.definition(name))
        for path in (*language.tests, *language.helpers[:2]):
            self.sources[path] = Source([self.writer.statement(path) for _ in range(3)])
        for _ in range(6):
            self.reexport()
            self.add_statement()
        self.probes = {
            path.replace("#", str(number)): Source([Item("other", text=self.writer.fill([text]))], style=number % 3)
            for number, (path, text) in enumerate(language.probes * 3)
        }

    def files(self):
        sources = self.sources | self.probes
        for path, source in sources.items():
            self._import_what_is_used(path, source)
        return {path: self.language.render(path, source) for path, source in sources.items()} | self.configuration

    def save(self):
        return deepcopy((self.sources, self.configuration))

    def restore(self, saved):
        self.sources, self.configuration = deepcopy(saved)

    def edit(self):
        """Make one edit, and name it."""
        edit = self.random.choice(EDITS)
        edit(self)
        return edit.__name__

    # Edits of definitions

    def add_definition(self):
        self._any_source().items.append(self.writer.definition(self.random.choice(NAMES)))

    def add_statement(self):
        path = self._any_path()
        self.sources[path].items.append(self.writer.statement(path))

    def add_crowd(self):
        self._any_source().items.append(self.writer.crowd())

    def delete_item(self):
        source, item = self._any_item("function", "class", "variable", "other")
        source.items.remove(item)

    def rename_definition(self):
        _, item = self._any_item("function", "class", "variable")
        item.name = self.random.choice(next(pool for pool in POOLS.values() if item.name in pool))

    def move_definition(self):
        source, item = self._any_item("function", "class", "variable")
        source.items.remove(item)
        path = self._any_path()
        self.sources[path].items.append(item)
        if self.random.random() < 0.4:
            source.reexports.append((path, item.name, item.name))
        elif self.random.random() < 0.7:
            for user in self.sources.values():
                user.imports[item.name] = path

    def change_bases(self):
        self._any_item("class")[1].bases = self.writer.bases()

    def add_or_delete_method(self):
        methods = self._any_item("class")[1].methods
        if methods and self.random.random() < 0.5:
            methods.remove(self.random.choice(methods))
        else:
            methods.append(self.writer.method())

    def change_body(self):
        item = self._any_function()
        item.body = self.writer.body(item.kind == "method")

    def change_signature(self):
        self._any_function().text = self.writer.fill(self.language.parameters)

    def change_decorator(self):
        item = self._any_function()
        item.decorator = self.writer.function(item.name, item.kind).decorator

    def change_annotation(self):
        item = self.random.choice([self._any_function(), self._any_item("variable")[1]])
        item.annotation = self.writer.fill(self.language.annotations)

    def change_value(self):
        self._any_item("variable")[1].text = self.writer.fill(self.language.values)

    # Edits of imports

    def reexport(self):
        barrels = [path for path in self.sources if self.language.barrel in path]
        path = self.random.choice([*barrels, self._any_path()])
        source, origin = self.sources[path], self.random.choice(self._importable(path))
        name = self.random.choice(["*", "*", *sorted(self._offered(origin))])
        alias = self.random.choice(NAMES) if name != "*" and self.random.random() < 0.2 else name
        source.reexports.append((origin, name, alias))

    def drop_reexport(self):
        source = self.random.choice([each for each in self.sources.values() if each.reexports] or [Source()])
        source.reexports = source.reexports[1:]

    def import_afresh(self):
        source = self._any_source()
        source.imports, source.style = {}, self.random.randrange(3)

    # Edits of files

    def add_file(self):
        missing = [path for path in (*self.language.tests, *self.language.helpers) if path not in self.sources]
        if missing and self.random.random() < 0.4:
            path = self.random.choice(missing)
            self.sources[path] = Source([self.writer.statement(path)])
        else:
            self.sources[self._new_module()].items.append(self.writer.definition(self.random.choice(NAMES)))

    def delete_file(self):
        del self.sources[self._any_path()]

    def move_file(self):
        old, new = self._any_path(), self._new_module()
        self.sources[new] = self.sources.pop(old)
        for source in self.sources.values() if self.random.random() < 0.6 else ():
            source.imports = {name: new if origin == old else origin for name, origin in source.imports.items()}

    def break_or_mend(self):
        source = next((each for each in self.sources.values() if each.is_broken), self._any_source())
        source.is_broken = not source.is_broken

    def configure(self):
        path, text = self.random.choice(self.language.configuration)
        if self.configuration.pop(path, None) is None or self.random.random() < 0.7:
            self.configuration[path] = text

    def _new_module(self):
        stems = (*STEMS, self.language.barrel)
        paths = [f"{folder}/{stem}{self.language.suffix}" for folder in self.language.folders for stem in stems]
        path = self.random.choice([path for path in paths if path not in self.sources])
        self.sources[path] = Source(style=self.random.choice([0, 0, 0, 1, 1, 2]))
        return path

    def _any_path(self):
        return self.random.choice(list(self.sources))

    def _any_source(self):
        return self.sources[self._any_path()]

    def _any_item(self, *kinds):
        found = [(source, item) for source in self.sources.values() for item in source.items if item.kind in kinds]
        if not found:
            self.add_definition()
            return self._any_item(*kinds)
        return self.random.choice(found)

    def _any_function(self):
        return self.random.choice([self._any_item("function")[1], *self._any_item("class")[1].methods])

    def _importable(self, path):
        """Most projects import no test module, and the linker treats those that do differently."""
        shunned = () if self.imports_tests else (*self.language.tests, *self.language.helpers)
        return [other for other in self.sources if other != path and other not in shunned]

    def _offered(self, path, depth=0):
        source = self.sources.get(path, Source())
        names = {item.name for item in source.items if item.name}
        for origin, name, alias in source.reexports:
            names |= {alias} if name != "*" else self._offered(origin, depth + 1) if depth < 3 else set()
        return names

    def _import_what_is_used(self, path, source):
        """An import, once chosen, stays as it is, so later edits can leave it dangling."""
        code = self.language.render(path, source)
        others = self._importable(path)
        for name in sorted({*IMPORTABLE.findall(code)} - source.imports.keys()):
            source.imports[name] = self.random.choice(
                [each for each in others if name in self._offered(each)] or others
            )
        for alias in sorted({match[0] for match in MODULE_ALIAS.finditer(code)} - source.imports.keys()):
            source.imports[alias] = self.random.choice(others)


EDITS = [
    *(Project.add_definition, Project.add_statement, Project.add_crowd, Project.delete_item),
    *(Project.rename_definition, Project.move_definition, Project.change_signature, Project.change_decorator),
    *(Project.change_annotation, Project.change_value, Project.reexport, Project.drop_reexport, Project.import_afresh),
    *(Project.add_file, Project.delete_file, Project.move_file, Project.break_or_mend),
    *(Project.change_bases, Project.add_or_delete_method, Project.change_body, Project.configure) * 3,
]

"""The names in Java's strings, where a spec cannot show it: with a cache, and in text that is cut short."""

import aftershock

ROOT = "src/main/java/a/"
USER = """package a;
import jakarta.persistence.*;
import org.mapstruct.*;
import org.springframework.data.jpa.repository.*;
@Mapper interface Pets extends JpaRepository<Pet, Long> { %s }
"""
TEXTS = {
    "@Query(%s) void query{0}();": "select new a.Pet(p.name, 'a') from Pet as p left join fetch p.mate m, Pet q",
    "@PreAuthorize(%s) void rule{0}(Pet pet);": "@roles.owns(#pet?.name, {1, 2}) and T(a.Pet).name or @'roles'.VET",
    "@Mapping(target = %s, source = %s, expression = %s) Pet map{0}(Pet pet);": "pet.mate..getName(pet.x(",
}
FILES = {
    f"{ROOT}Pet.java": "package a;\n@Entity class Pet { @Id Long id; String name; Pet mate; }\n",
    f"{ROOT}Roles.java": "package a;\n@Component class Roles { public String VET; }\n",
}


def test_the_cache_notices_which_class_a_name_means(repo):
    user = USER % '@PreAuthorize("@roles.VET") @Query("select p from Pet p where p.name = 1") Pet one();'
    repo.commit(FILES | {f"{ROOT}Pets.java": user})
    edits = [
        ({"Roles": '@Component("old") class Roles { }', "Other": '@Component("roles") class Other { }'}, 0, 1),
        ({"Other": '@Component("roles") class Other { public String VET; }'}, 0, 0),
        ({"Pet": "@Entity class Pet { @Id Long id; }"}, 1, 0),
        ({"Other": "class Other { }"}, 2, 0),
    ]
    for files, broken, doubtful in edits:
        repo.write({f"{ROOT}{name}.java": f"package a;\n{text}\n" for name, text in files.items()})
        warm, cold = (aftershock.check(repo=repo.path, base="HEAD", cache=each) for each in (True, False))
        assert (len(warm.broken), len(warm.doubtful)) == (broken, doubtful)
        assert (warm.broken, warm.doubtful, warm.radius) == (cold.broken, cold.doubtful, cold.radius)


def test_a_text_may_end_anywhere(repo):
    methods = [
        form.format(end).replace("%s", f'"{text[:end]}"')
        for form, text in TEXTS.items()
        for end in range(len(text) + 1)
    ]
    repo.commit(FILES | {f"{ROOT}Pets.java": USER % "\n".join(methods), f"{ROOT}Odd.java": "@Component class { @Bean"})
    edges = aftershock.export_graph(repo=repo.path, cache=False).edges
    assert {f"{ROOT}Pet.java::Pet.mate", f"{ROOT}Roles.java::Roles.VET"} <= {edge.target for edge in edges}

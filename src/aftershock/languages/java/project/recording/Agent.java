package aftershock;

import java.io.File;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.security.ProtectionDomain;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Makes the project's methods, and the few of JUnit, Spring and the JDK that {@link Hook} names, report to the log. */
public final class Agent implements ClassFileTransformer {
    /** By package and file name, whether a source is of tests. */
    private final Map<String, Boolean> sources = new HashMap<>();
    private final Set<String> packages = new HashSet<>(), hooked = new HashSet<>();

    /** The option is "unit," or "integration,", and then a folder that has the list of sources. */
    public static void premain(String option, Instrumentation instrumentation) {
        try {
            String[] parts = option.split(",", 2);
            List<String> lines = Files.readAllLines(new File(parts[1], "sources").toPath());
            Agent agent = new Agent(lines.subList(1, lines.size()));
            Log.open(new File(parts[1]), lines.get(0));
            // One that can retransform comes after those that cannot, so JaCoCo still knows a class by its checksum.
            instrumentation.addTransformer(agent, true);
            for (Class<?> loaded : instrumentation.getAllLoadedClasses()) {
                String name = loaded.getName().replace('.', '/');
                if (agent.hooked.contains(name) || agent.packages.contains(packageOf(name))) {
                    if (instrumentation.isModifiableClass(loaded)) instrumentation.retransformClasses(loaded);
                }
            }
            Log.write("ready", parts[0], new File("").getCanonicalPath());
        } catch (Throwable trouble) {
            // The tests still run, and a log that is not ready is not read.
        }
    }

    private Agent(List<String> lines) {
        for (String line : lines) {
            String[] fields = line.split("\t");
            sources.put(fields[0], fields[1].equals("test"));
            packages.add(packageOf(fields[0]));
        }
        for (Hook hook : Hook.ALL) hooked.add(hook.owner);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (name == null) return null;
        boolean isHooked = hooked.contains(name);
        if (!isHooked && !packages.contains(packageOf(name))) return null;
        String source = packageOf(name);
        try {
            ClassFile file = new ClassFile(bytes);
            if (isHooked) return hook(name, file, loader);
            if (file.source == null) {
                if (name.contains("$")) return null; // a proxy or a mock
                throw new IllegalStateException("compiled without debug information");
            }
            source += file.source;
            if (!sources.containsKey(source)) return null;
            if (!isBuiltHere(domain) || !seesLog(loader)) throw new IllegalStateException("out of reach");
            return probe(name.replace('/', '.'), source, file);
        } catch (Throwable trouble) {
            Log.write(isHooked ? "broken" : "unseen", source);
            return null;
        }
    }

    private byte[] probe(String owner, String source, ClassFile file) throws Exception {
        boolean hasLines = false, hasCode = false;
        for (ClassFile.Method method : file.methods) {
            hasCode |= method.code != 0;
            if (method.lines.isEmpty()) continue;
            hasLines = true;
            file.probe(method, Log.declare(source, owner, method, sources.get(source)));
        }
        if (hasCode && !hasLines && !owner.contains("$")) Log.write("unseen", source);
        return file.write();
    }

    private static byte[] hook(String owner, ClassFile file, ClassLoader loader) throws Exception {
        if (!seesLog(loader)) throw new IllegalStateException("out of reach");
        for (ClassFile.Method method : file.methods) {
            for (Hook hook : Hook.ALL) {
                boolean fits = hook.owner.equals(owner) && (method.name + method.descriptor).startsWith(hook.signature);
                if (fits && method.code != 0) file.hook(method, hook.ordinal(), hook.arguments);
            }
        }
        return file.write();
    }

    /** A copy in Maven's repository may be of another version, whose lines are not those of the source. */
    private static boolean isBuiltHere(ProtectionDomain domain) throws Exception {
        String place = new File(domain.getCodeSource().getLocation().toURI()).getCanonicalPath();
        if (!place.startsWith(Log.root)) return false;
        return !place.substring(Log.root.length()).matches(".*(\\.m2|repository).*\\.jar");
    }

    private static boolean seesLog(ClassLoader loader) throws ClassNotFoundException {
        return Class.forName("aftershock.Log", false, loader) == Log.class;
    }

    private static String packageOf(String name) {
        return name.substring(0, name.lastIndexOf('/') + 1);
    }
}

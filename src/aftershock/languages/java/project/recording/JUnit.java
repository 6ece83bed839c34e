package aftershock;

import java.lang.reflect.Method;
import java.util.Optional;

/** Turns JUnit's events into the log's. It uses reflection, since it is compiled without JUnit. */
final class JUnit {
    private static volatile boolean hasPlatform;

    static void platform(Hook hook, Object descriptor, Object result) throws Exception {
        hasPlatform = true;
        String owner = null, method = "";
        // An invocation or a dynamic test counts for the outermost method above it.
        for (Object node = descriptor; node != null; node = get(node, "getParent")) {
            Object source = get(node, "getSource");
            String kind = source == null ? "" : source.getClass().getSimpleName();
            if (kind.equals("MethodSource")) method = (String) get(source, "getMethodName");
            if (kind.equals("MethodSource") || (kind.equals("ClassSource") && owner == null)) {
                owner = (String) get(source, "getClassName");
            }
        }
        if (owner == null) return;
        String status = hook == Hook.FINISHED ? get(result, "getStatus").toString() : "";
        if (status.equals("FAILED")) Log.test("failed", owner, method);
        if (status.equals("ABORTED") || hook == Hook.SKIPPED) Log.test("skipped", owner, method);
        if (hook != Hook.SKIPPED) Log.test(hook == Hook.STARTED ? "start" : "end", owner, method);
    }

    static void four(String event, Object subject) throws Exception {
        if (hasPlatform) return; // its vintage engine tells of the same tests
        boolean isFailure = subject.getClass().getName().endsWith("Failure");
        Object description = isFailure ? get(subject, "getDescription") : subject;
        String method = (String) get(description, "getMethodName");
        Log.test(event, (String) get(description, "getClassName"), method == null ? "" : method);
    }

    /** Calls a getter through a public type of JUnit's API, since its modules do not open the others. */
    private static Object get(Object target, String name) throws Exception {
        Object value = getter(target.getClass(), name).invoke(target);
        return value instanceof Optional ? ((Optional<?>) value).orElse(null) : value;
    }

    private static Method getter(Class<?> type, String name) throws Exception {
        boolean isOfDescriptor = name.equals("getParent") || name.equals("getSource");
        String api = "org.junit.platform.engine.TestDescriptor";
        return (isOfDescriptor ? Class.forName(api, false, type.getClassLoader()) : type).getMethod(name);
    }
}

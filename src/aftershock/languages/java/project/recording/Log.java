package aftershock;

import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What one JVM does, as lines of tab-separated fields, which `log.py` reads. Nothing here may throw into a test.
 *
 * <p>A method is noted once in each period. It is "kept" if its result may outlive the test class: the stack tells.
 */
public final class Log {
    private static final int PAGE = 12, MASK = (1 << PAGE) - 1, FOR_GOOD = Integer.MAX_VALUE, DEEPEST_TRACE = 1024;
    private static final String[] CACHE_SIGNS = {".cache.", "Memoiz", "Lazy", "ClassValue", "SingletonBeanRegistry"};
    /** Their processes run no project code: they attach Mockito's agent, call `ps`, or find Docker or a library. */
    private static final String[] HARMLESS_STARTERS = {
        "net.bytebuddy.agent.", "surefire.booter.PpidChecker", "org.testcontainers.dockerclient.",
        "org.testcontainers.utility.RegistryAuthLocator", "com.sun.jna.NativeLibrary.",
    };

    /** By method, the period in which it was last noted. In pages, so that growth loses no write. */
    private static final int[][] noted = new int[1 << PAGE][];
    private static volatile int period = 1;

    private static final Map<String, Integer> numbers = new ConcurrentHashMap<>();
    /** The methods that set a static field, each with the test class for which it last began a period. */
    private static final Map<Integer, Integer> keepers = new ConcurrentHashMap<>();
    private static final Set<String> keeperNames = ConcurrentHashMap.newKeySet();
    private static final Set<String> testCode = ConcurrentHashMap.newKeySet();
    private static final Set<Thread> startingContexts = ConcurrentHashMap.newKeySet();
    private static volatile int classesStarted, testsRunning;

    static String root;
    private static OutputStream out;

    public static void enter(int method) {
        if (noted[method >> PAGE][method & MASK] < period) note(method);
    }

    public static void event(int kind, Object first, Object second) {
        try {
            Hook hook = Hook.ALL[kind];
            switch (hook) {
                case STARTED: case FINISHED: case SKIPPED: JUnit.platform(hook, first, second); break;
                case SUITE_STARTED_4: case STARTED_4: JUnit.four("start", first); break;
                case SUITE_FINISHED_4: case FINISHED_4: JUnit.four("end", first); break;
                case FAILED_4: JUnit.four("failed", first); break;
                case ABORTED_4: case SKIPPED_4: JUnit.four("skipped", first); break;
                case CONTEXT: startingContexts.add(Thread.currentThread()); nextPeriod(); break;
                case PROCESS: process(); break;
                default: if (first != null) file(first.toString());
            }
        } catch (Throwable trouble) {
            write("broken", trouble.getClass().getName());
        }
    }

    static void open(File folder, String repository) throws IOException {
        root = repository + File.separator;
        // Not `createTempFile`, which would fix the JVM's source of randomness before a test can choose it.
        File file;
        do file = new File(folder, System.nanoTime() + ".log"); while (!file.createNewFile());
        out = new BufferedOutputStream(new FileOutputStream(file));
        Runtime.getRuntime().addShutdownHook(new Thread("aftershock") {
            @Override public void run() { flush(); }
        });
    }

    static synchronized int declare(String source, String owner, ClassFile.Method method, boolean isOfTests) {
        // An initialiser is made of pieces from all over its class.
        List<Integer> lines = method.name.startsWith("<") ? method.lines : method.lines.subList(0, 1);
        String key = owner + "." + method.name + method.descriptor + lines;
        Integer known = numbers.get(key);
        if (known != null) return known;
        int number = numbers.size();
        if (noted[number >> PAGE] == null) noted[number >> PAGE] = new int[1 << PAGE];
        numbers.put(key, number);
        if (isOfTests) testCode.add(owner);
        if (method.writesStatic || method.name.equals("<clinit>")) {
            keepers.put(number, -1);
            keeperNames.add(owner + "." + method.name);
        }
        write("method", "" + number, source, lines.toString());
        return number;
    }

    static synchronized void test(String event, String owner, String method) {
        boolean isStart = event.equals("start");
        write(event, owner, method, "" + System.nanoTime());
        if (!isStart && !event.equals("end")) return;
        if (!method.isEmpty()) testsRunning += isStart ? 1 : -1;
        startingContexts.remove(Thread.currentThread());
        // Before JUnit 4.13, only its methods tell that a class has begun.
        if (method.isEmpty() || classesStarted == 0) period++;
        if (method.isEmpty() && isStart) classesStarted++;
        flush();
    }

    static synchronized void write(String... fields) {
        try {
            for (int i = 0; i < fields.length; i++) fields[i] = fields[i].replace('\t', ' ').replace('\n', ' ');
            if (out != null) out.write((String.join("\t", fields) + "\n").getBytes(StandardCharsets.UTF_8));
        } catch (IOException trouble) {
            out = null; // a log with a hole would pass for whole, and one that stops does not
        }
    }

    private static synchronized void flush() {
        try {
            if (out != null) out.flush();
        } catch (IOException trouble) {
            out = null;
        }
    }

    private static synchronized void nextPeriod() {
        period++;
    }

    private static void note(int method) {
        try {
            int now = period;
            // What it calls may have been noted already, though not as kept.
            Integer last = keepers.get(method);
            if (last != null && last != classesStarted) {
                keepers.put(method, classesStarted);
                nextPeriod();
            }
            boolean isKept = isKept(new Throwable().getStackTrace());
            write(isKept ? "kept" : "entered", "" + method);
            // A keeper stays watched, so that it begins a period for each class.
            noted[method >> PAGE][method & MASK] = isKept && last == null ? FOR_GOOD : now;
        } catch (Throwable trouble) {
            // The stack or the heap is full. It is noted at its next call.
        }
    }

    private static boolean isKept(StackTraceElement[] stack) {
        if (!startingContexts.isEmpty() || stack.length >= DEEPEST_TRACE) return true;
        boolean isForTest = testsRunning > 0;
        for (StackTraceElement frame : stack) {
            String owner = frame.getClassName(), name = frame.getMethodName();
            if (name.equals("<clinit>") || name.endsWith("omputeIfAbsent")) return true;
            if (keeperNames.contains(owner + "." + name)) return true;
            if (testCode.contains(owner)) isForTest = true;
            else for (String sign : CACHE_SIGNS) if (owner.contains(sign)) return true;
        }
        return !isForTest; // what a framework runs between tests, such as an application's start
    }

    private static void process() {
        StackTraceElement[] stack = new Throwable().getStackTrace();
        String text = Arrays.toString(stack);
        for (String starter : HARMLESS_STARTERS) if (text.contains(starter)) return;
        write("process", isKept(stack) ? "kept" : "own");
    }

    private static void file(String name) {
        if (name.endsWith(".class") || name.endsWith(".jar")) return;
        if (name.startsWith(root) || !new File(name).isAbsolute()) write("opened", name);
    }
}

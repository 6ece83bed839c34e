package aftershock;

/** The methods outside the project whose start we need to know of. */
enum Hook {
    STARTED(Owner.PLATFORM, "executionStarted(", 1),
    FINISHED(Owner.PLATFORM, "executionFinished(", 2),
    SKIPPED(Owner.PLATFORM, "executionSkipped(", 1),

    SUITE_STARTED_4(Owner.JUNIT_4, "fireTestSuiteStarted(", 1),
    SUITE_FINISHED_4(Owner.JUNIT_4, "fireTestSuiteFinished(", 1),
    STARTED_4(Owner.JUNIT_4, "fireTestStarted(", 1),
    FINISHED_4(Owner.JUNIT_4, "fireTestFinished(", 1),
    FAILED_4(Owner.JUNIT_4, "fireTestFailure(", 1),
    ABORTED_4(Owner.JUNIT_4, "fireTestAssumptionFailed(", 1),
    SKIPPED_4(Owner.JUNIT_4, "fireTestIgnored(", 1),

    CONTEXT("org/springframework/context/support/AbstractApplicationContext", "refresh()", 0),
    PROCESS("java/lang/ProcessImpl", "start(", 0),

    STREAM("java/io/FileInputStream", "<init>(Ljava/io/File;)", 1),
    RANDOM_ACCESS("java/io/RandomAccessFile", "<init>(Ljava/io/File;", 1),
    BYTES("sun/nio/fs/UnixFileSystemProvider", "newByteChannel(", 1),
    CHANNEL("sun/nio/fs/UnixFileSystemProvider", "newFileChannel(", 1),
    WINDOWS_BYTES("sun/nio/fs/WindowsFileSystemProvider", "newByteChannel(", 1),
    WINDOWS_CHANNEL("sun/nio/fs/WindowsFileSystemProvider", "newFileChannel(", 1);

    static final Hook[] ALL = values();

    final String owner, signature;
    final int arguments;

    Hook(String owner, String signature, int arguments) {
        this.owner = owner;
        this.signature = signature;
        this.arguments = arguments;
    }

    interface Owner {
        String PLATFORM = "org/junit/platform/launcher/core/ExecutionListenerAdapter";
        String JUNIT_4 = "org/junit/runner/notification/RunNotifier";
    }
}
